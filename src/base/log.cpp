#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <mutex>

namespace strait::log {
namespace {

constexpr size_t kFileSize = size_t{16} << 20;
constexpr size_t kRotatedFiles = 4;
constexpr std::chrono::seconds kPipedProgressInterval{5};

struct Outputs {
  std::mutex mutex;
  const bool terminal = isatty(STDERR_FILENO) != 0;
  std::unique_ptr<spdlog::logger> file;
  std::chrono::steady_clock::time_point last_progress;

  void print(std::string_view prefix, std::string_view text, std::string_view end) const {
    const std::string line = fmt::format("{}{}{}{}", terminal ? "\r\x1b[K" : "", prefix, text, end);
    std::fwrite(line.data(), 1, line.size(), stderr);
  }
};

Outputs& outputs() {
  static Outputs instance;
  return instance;
}

void write(spdlog::level::level_enum level, std::string_view prefix, std::string_view message) {
  Outputs& to = outputs();
  const std::lock_guard lock(to.mutex);
  to.print(prefix, message, "\n");
  if (to.file) to.file->log(level, message);
}

}  // namespace

void info(std::string_view message) { write(spdlog::level::info, "", message); }
void warn(std::string_view message) { write(spdlog::level::warn, "warning: ", message); }
void error(std::string_view message) { write(spdlog::level::err, "error: ", message); }

void progress(std::string_view line) {
  Outputs& to = outputs();
  const std::lock_guard lock(to.mutex);
  if (to.terminal) {
    // A line that wraps cannot be replaced.
    winsize size{};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1) {
      line = line.substr(0, size.ws_col - 1U);
    }
    to.print("", line, "");
    return;
  }
  const auto now = std::chrono::steady_clock::now();
  if (now - to.last_progress < kPipedProgressInterval) return;
  to.last_progress = now;
  to.print("", line, "\n");
}

void clear_progress() {
  const std::lock_guard lock(outputs().mutex);
  outputs().print("", "", "");
}

void attach_file(const std::string& path) {
  auto file = std::make_unique<spdlog::logger>(
      "strait",
      std::make_shared<spdlog::sinks::rotating_file_sink_st>(path, kFileSize, kRotatedFiles));
  file->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  file->flush_on(spdlog::level::info);
  file->set_error_handler([](const std::string&) {});
  const std::lock_guard lock(outputs().mutex);
  outputs().file = std::move(file);
}

}  // namespace strait::log
