#include "connectors/mysql/source/position.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace strait::mysql {
namespace {

const std::string kUuid = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

TEST(Position, SortsInLogOrderAcrossLongNumbersAndOffsets) {
  std::vector<Position> positions;
  for (const LogPoint& point :
       std::vector<LogPoint>{{.file = "b.999999", .offset = 4},
                             {.file = "b.999999", .offset = 4, .step = 2},
                             {.file = "b.999999", .offset = uint64_t{5} << 30},
                             {.file = "b.1000000", .offset = 4}}) {
    positions.push_back(point.position());
    EXPECT_EQ(LogPoint::parse(positions.back()).offset, point.offset);
  }
  EXPECT_TRUE(std::ranges::is_sorted(positions));
}

TEST(Position, RereadsAFileWhoseOffsetTheProtocolCannotName) {
  const ResumePoint resume{{.file = "b.000001", .offset = uint64_t{5} << 30}};
  EXPECT_EQ(resume.reading_start().offset, kFirstEventOffset);
}

TEST(GtidSet, KeepsHolesTagsAndDomains) {
  const GtidSet set = GtidSet::parse(kUuid + ":1-3:7:tag:1-5");
  EXPECT_EQ(set.count(), 9);
  EXPECT_EQ(GtidSet::decode(set.encode()).text(), set.text());
  EXPECT_TRUE(set.contains(GtidSet::parse(kUuid + ":tag:4")));
  EXPECT_FALSE(set.contains(GtidSet::parse(kUuid + ":4")));
  EXPECT_FALSE(GtidSet::parse("0-1-9").contains(GtidSet::parse("0-1-5,7-1-1")));
}

}  // namespace
}  // namespace strait::mysql
