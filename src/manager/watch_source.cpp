#include "manager/watch_source.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/log.h"
#include "base/units.h"

namespace strait {
namespace {

using namespace std::chrono_literals;

constexpr Duration kInterval = 2s;
constexpr int kIntervalsBetweenListings = 2;
constexpr uint64_t kFirstRetentionWarning = uint64_t{8} << 30;

class SourceWatch {
 public:
  explicit SourceWatch(const WatchContext& context) : context_(context), seen_(context.known) {}

  void run(const std::stop_token& stop) {
    const auto source = context_.open_source(stop);
    for (int round = 0;; ++round) {
      report(source->retention());
      if (round % kIntervalsBetweenListings == 0) report_new_tables(source->catalog());
      system_clock().sleep(kInterval, stop);
    }
  }

 private:
  void report(const LogRetention& log) {
    if (context_.on_retention) context_.on_retention(log);
    const bool near_limit = log.headroom_bytes && *log.headroom_bytes < log.retained_bytes;
    if (!std::exchange(was_near_limit_, near_limit) && near_limit) {
      log::warn(
          fmt::format("the source keeps {} of log for Strait, and will discard it after {} "
                      "more; every table would then need a reload",
                      format_size(log.retained_bytes), format_size(*log.headroom_bytes)));
    } else if (log.retained_bytes >= next_warning_) {
      log::warn(fmt::format("the source keeps {} of log for Strait; watch its disk",
                            format_size(log.retained_bytes)));
      next_warning_ = 2 * log.retained_bytes;
    }
  }

  void report_new_tables(Catalog& catalog) {
    const bool first_listing = seen_.empty();
    for (const TableEntry& table : catalog.list_tables()) {
      if (seen_.insert(table.id).second && !first_listing && !table.why_not_capturable &&
          context_.selects(table.name)) {
        context_.on_new_table(table.name);
      }
    }
  }

  const WatchContext& context_;
  std::set<TableId> seen_;
  bool was_near_limit_ = false;
  uint64_t next_warning_ = kFirstRetentionWarning;
};

}  // namespace

void watch_source(const WatchContext& context, const std::stop_token& stop) {
  SourceWatch watch(context);
  for (;;) {
    try {
      watch.run(stop);
    } catch (const Error&) {
      system_clock().sleep(kInterval, stop);  // Capture reports the source's faults.
    }
  }
}

}  // namespace strait
