#include "base/failpoint.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string>
#include <vector>

#include "base/log.h"

namespace strait {
namespace {

struct Armed {
  Armed() {
    const char* setting = std::getenv("STRAIT_FAILPOINT");
    if (setting == nullptr) return;
    const std::vector<std::string> parts = absl::StrSplit(setting, ':');
    name = parts[0];
    if (int count = 0; parts.size() > 1 && absl::SimpleAtoi(parts[1], &count)) visits_left = count;
    if (parts.size() > 2 && parts[2] == "pause") signal = SIGSTOP;
  }

  std::string name;
  std::atomic<int64_t> visits_left = 1;
  int signal = SIGKILL;
};

}  // namespace

void failpoint(std::string_view name) {
  static Armed armed;
  if (name != armed.name || --armed.visits_left != 0) return;
  log::warn("reached failpoint " + armed.name);
  std::raise(armed.signal);
}

}  // namespace strait
