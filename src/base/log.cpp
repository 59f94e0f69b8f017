#include "base/log.h"

#include <absl/time/time.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/text.h"

namespace strait::log {
namespace {

constexpr off_t kFileSize = 16 << 20;
constexpr int kRotatedFiles = 4;
constexpr std::chrono::seconds kPipedProgressInterval{5};
constexpr std::array kLevelNames{"info", "warning", "error"};

thread_local const Listener* listener = nullptr;

bool wants_json() {
  const char* format = std::getenv("STRAIT_LOG_FORMAT");
  return format != nullptr && equal_ignoring_case(format, "json");
}

struct Outputs {
  std::mutex mutex;
  const bool is_json = wants_json();
  const bool terminal = !is_json && isatty(STDERR_FILENO) != 0;
  std::string file;
  std::string sender;
  std::string report;
  std::chrono::steady_clock::time_point last_progress;

  void print(std::string_view prefix, std::string_view text, std::string_view end) const {
    const std::string line = fmt::format("{}{}{}{}", terminal ? "\r\x1b[K" : "", prefix, text, end);
    std::fwrite(line.data(), 1, line.size(), stderr);
  }
};

Outputs& outputs() {
  // Never destroyed: the thread that takes signals may log while the process exits.
  static Outputs& instance = *new Outputs;
  return instance;
}

/// `ggserr.log` becomes `ggserr.1.log`. Of several writers, the one with the lock does it.
void rotate(const std::string& path, const Descriptor& full) {
  struct stat named {};
  if (flock(full.get(), LOCK_EX | LOCK_NB) < 0 || stat(path.c_str(), &named) < 0 ||
      named.st_size < kFileSize)
    return;
  const auto older = [&](int age) {
    std::filesystem::path name(path);
    return age == 0 ? name
                    : name.replace_extension(fmt::format("{}{}", age, name.extension().string()));
  };
  for (int age = kRotatedFiles; age > 0; --age)
    std::rename(older(age - 1).c_str(), older(age).c_str());
}

/// Opens the file each time, as another process may have rotated it.
void append(const std::string& path, std::string_view text) {
  if (path.empty()) return;
  const Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644));
  if (!file || ::write(file.get(), text.data(), text.size()) < 0) return;
  if (lseek(file.get(), 0, SEEK_CUR) >= kFileSize) rotate(path, file);
}

std::string json_line(const Outputs& to, Level level, int number, std::string_view message) {
  nlohmann::ordered_json line{{"time", format_time(system_clock().now())},
                              {"level", to_string(level)},
                              {"message", message},
                              {"process", getpid()}};
  if (!to.sender.empty()) line["sender"] = to.sender;
  if (number != 0) line["code"] = fmt::format("OGG-{:05}", number);
  return line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

void keep(const Outputs& to, Level level, int number, std::string_view message) {
  if (to.is_json && !to.file.empty()) {
    append(std::filesystem::path(to.file).replace_extension(".jsonl"),
           json_line(to, level, number, message));
  }
  const char* name = to_string(level);
  const UnixMicros now = system_clock().now();
  const std::string start =
      fmt::format("{}  {:8}OGG-{:05}  ", format_local_time(now), ascii_upper(name), number);
  append(to.report, fmt::format("{}{}\n", start, message));
  if (!to.sender.empty())
    return append(to.file, fmt::format("{}{}:  {}\n", start, to.sender, message));
  const std::string time =
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromUnixMicros(now), absl::UTCTimeZone());
  append(to.file, fmt::format("{} {} {}\n", time, name, message));
}

}  // namespace

Listener::Listener(std::function<void(Level, std::string_view)> hear) : hear(std::move(hear)) {
  listener = this;
}

Listener::~Listener() { listener = nullptr; }

const char* to_string(Level level) { return kLevelNames.at(static_cast<size_t>(level)); }

void event(Level level, int number, std::string_view message) {
  if (listener != nullptr) listener->hear(level, message);
  Outputs& to = outputs();
  const std::lock_guard lock(to.mutex);
  if (to.is_json) {
    to.print("", json_line(to, level, number, message), "");
  } else {
    to.print(level == Level::info ? "" : fmt::format("{}: ", to_string(level)), message, "\n");
  }
  keep(to, level, number, message);
}

void record(Level level, int number, std::string_view message) {
  const std::lock_guard lock(outputs().mutex);
  keep(outputs(), level, number, message);
}

void info(std::string_view message) { event(Level::info, 0, message); }
void warn(std::string_view message) { event(Level::warning, 0, message); }
void error(std::string_view message) { event(Level::error, 0, message); }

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
  to.print("", to.is_json ? json_line(to, Level::info, 0, line) : std::string(line) + '\n', "");
}

void clear_progress() {
  const std::lock_guard lock(outputs().mutex);
  outputs().print("", "", "");
}

void attach_file(const std::string& path, std::string sender) {
  const std::lock_guard lock(outputs().mutex);
  outputs().file = std::filesystem::absolute(path);
  if (!sender.empty()) outputs().sender = std::move(sender);
}

void attach_report(const std::string& path) {
  const std::lock_guard lock(outputs().mutex);
  outputs().report = std::filesystem::absolute(path);
}

void detach() {
  const std::lock_guard lock(outputs().mutex);
  outputs().file.clear();
  outputs().report.clear();
}

void report(std::string_view text) {
  const std::lock_guard lock(outputs().mutex);
  append(outputs().report, text);
}

}  // namespace strait::log
