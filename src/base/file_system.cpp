#include "base/file_system.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"

namespace strait {
namespace {

constexpr uint64_t kMaxSmallFileSize = uint64_t{256} << 20;

}  // namespace

std::string parent_directory(const std::string& path) {
  std::filesystem::path whole(path);
  if (!whole.has_filename()) whole = whole.parent_path();
  return whole.has_parent_path() ? whole.parent_path().string() : ".";
}

void publish_file(FileSystem& files, const std::string& path, std::string_view contents,
                  Durability durability) {
  // One fixed name, so that crashes cannot pile up drafts.
  const std::string draft = path + ".tmp";
  files.remove(draft);
  {
    const auto file = files.open(draft, OpenMode::write);
    file->write_at(0, contents);
    if (durability == Durability::durable) file->sync();
  }
  files.rename(draft, path);
  if (durability == Durability::durable) files.sync_directory(parent_directory(path));
}

std::optional<std::string> read_file(FileSystem& files, const std::string& path) {
  std::unique_ptr<File> file;
  try {
    if (!files.exists(path)) return std::nullopt;
    file = files.open(path, OpenMode::read);
  } catch (const Error&) {
    if (!files.exists(path)) return std::nullopt;  // Removed a moment ago.
    throw;
  }
  const uint64_t size = file->size();
  if (size > kMaxSmallFileSize) {
    throw Error("cannot read " + path, fmt::format("it has {} bytes; the limit is 256 MiB", size),
                "check that it is the right file");
  }
  std::string contents(size, '\0');
  contents.resize(file->read_at(0, contents));
  return contents;
}

}  // namespace strait
