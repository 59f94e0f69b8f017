#pragma once

#include <memory>
#include <string>

#include "manager/home.h"

namespace strait {

/// A home's keys, each in versions numbered from 1. No version is ever dropped.
class Wallet {
 public:
  explicit Wallet(const Home& home);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& master_key() const { return master_key_; }

  /// 0 when there is no such key.
  [[nodiscard]] uint64_t newest_version(const std::string& name) const;

  /// Returns the new version's number.
  uint64_t add_version(const std::string& name) const;

  /// The newest version's number, after making the first if there is none.
  [[nodiscard]] uint64_t require_key(const std::string& name) const;

  [[nodiscard]] std::string secret(const std::string& name, uint64_t version) const;

 private:
  FileSystem& files_;
  std::string path_;
  std::string master_key_;
};

/// The keys in the home's wallet and in its file ENCKEYS.
[[nodiscard]] std::shared_ptr<TrailKeys> trail_keys(const Home& home);

// `key` is a name in ENCKEYS, or empty for one in the wallet.

/// Letters and digits, fit for a parameter file.
[[nodiscard]] std::string seal_secret(const Home& home, const std::string& key,
                                      const std::string& secret);
[[nodiscard]] std::string unseal_secret(const Home& home, const std::string& key,
                                        const std::string& sealed);

}  // namespace strait
