#include "manager/file_ledger.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "manager/json_file.h"

namespace strait {

FileLedger::FileLedger(FileSystem& files, std::string path)
    : files_(files), path_(std::move(path)) {
  if (path_.empty()) return;
  read_json_file(files_, path_, [&](const auto& json) { json.at("entries").get_to(entries_); });
}

FileTurn::FileTurn(FileSystem& files, const std::string& path) {
  constexpr int kMostTries = 1000;
  files.create_directories(parent_directory(path));
  lock_ = files.open(path + ".lock", OpenMode::write);
  for (int tries = 1; !lock_->try_lock(); ++tries) {
    if (tries == kMostTries)
      throw Error("cannot change " + path, "another process holds it", "try again",
                  Retry::automatic);
    system_clock().sleep(std::chrono::milliseconds(10), {});
  }
}

std::optional<std::string> FileLedger::get(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  return found == entries_.end() ? std::nullopt : std::optional(found->second);
}

std::map<std::string, std::string> FileLedger::list(const std::string& prefix) {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> found;
  for (auto entry = entries_.lower_bound(prefix);
       entry != entries_.end() && entry->first.starts_with(prefix); ++entry) {
    found[entry->first.substr(prefix.size())] = entry->second;
  }
  return found;
}

void FileLedger::update(const Changes& changes) {
  ensure(!path_.empty(), "a source that is only checked writes nothing");
  const std::lock_guard lock(mutex_);
  auto updated = entries_;
  for (const auto& [key, value] : changes) {
    if (value) {
      updated[key] = *value;
    } else {
      updated.erase(key);
    }
  }
  write_json_file(files_, path_, {{"entries", updated}});
  entries_ = std::move(updated);
}

}  // namespace strait
