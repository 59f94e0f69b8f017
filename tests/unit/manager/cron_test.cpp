#include "manager/verification/cron.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace strait::verification {
namespace {

std::string next_after(const char* schedule, const char* time) {
  setenv("TZ", "Europe/Paris", 1);
  tzset();
  return format_local_time(Cron(schedule, "").next(parse_local_time(time).value()), "%F %R");
}

TEST(Cron, FindsTheNextTime) {
  // 2024-03-01 is a Friday.
  EXPECT_EQ(next_after("30 2 * * *", "2024-03-01 02:30"), "2024-03-02 02:30");
  EXPECT_EQ(next_after("*/20 9-17 * * MON-fri", "2024-03-01 17:40"), "2024-03-04 09:00");
  EXPECT_EQ(next_after("5,50 * * * 7", "2024-03-01 00:00"), "2024-03-03 00:05");
  EXPECT_EQ(next_after("0 0 15 * tue", "2024-03-01 00:00"), "2024-03-05 00:00");
  EXPECT_EQ(next_after("0 0 29 feb *", "2024-03-01 00:00"), "2028-02-29 00:00");
  EXPECT_EQ(next_after(" @Monthly ", "2024-03-01 00:00"), "2024-04-01 00:00");
  EXPECT_EQ(next_after("@every 15m", "2024-03-01 00:07"), "2024-03-01 00:15");
}

TEST(Cron, RunsOnceOnADayWhenTheClocksChange) {
  EXPECT_EQ(next_after("30 2 * * *", "2024-03-31 00:00"), "2024-03-31 03:00");
  const Cron nightly("30 2 * * *", "");
  const UnixMicros first = nightly.next(parse_local_time("2024-10-27 00:00").value());
  EXPECT_EQ(format_local_time(nightly.next(first), "%F %R"), "2024-10-28 02:30");
}

TEST(Cron, RefusesWhatIsMalformed) {
  for (const char* schedule :
       {"", "* * * *", "* * * * * *", "*/0 * * * *", "5-1 * * * *", "1,, * * * *", "-1 * * * *",
        "* * 0 * *", "* * * 13 *", "@every 0s", "@every often"})
    EXPECT_THROW(Cron(schedule, ""), Error) << schedule;
}

}  // namespace
}  // namespace strait::verification
