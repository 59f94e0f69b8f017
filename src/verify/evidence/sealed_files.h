#pragma once

#include "base/file_system.h"
#include "trail/keys.h"

namespace strait {

/// Encrypts the files that it creates under `key`, unless that is empty, and reads both kinds. Such
/// a file is written from its start to its end, and is whole once it is synced. Scratch files,
/// which have no name, stay plain.
[[nodiscard]] std::unique_ptr<FileSystem> sealing(FileSystem& files,
                                                  std::shared_ptr<TrailKeys> keys, std::string key);

[[nodiscard]] bool is_sealed(File& raw);

/// Reads the whole of an encrypted file, and throws unless it is as it was written.
void require_intact(FileSystem& files, const std::string& path, TrailKeys& keys);

}  // namespace strait
