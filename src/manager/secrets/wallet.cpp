#include "manager/secrets/wallet.h"

#include <fmt/core.h>

#include <sstream>

#include "base/crypto.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "manager/file_ledger.h"

namespace strait {
namespace {

constexpr const char* kSecretsKey = "STRAIT_SECRETS";
constexpr size_t kFewestKeyDigits = 32;

std::string entry_of(const std::string& name, uint64_t version) {
  return fmt::format("{}/{}", name, version);
}

/// ENCKEYS has a name and a value on each line, and `#` before a comment.
std::string named_secret(const Home& home, const std::string& name) {
  const std::string path = home.resolve("ENCKEYS");
  std::string text = read_file(home.files(), path).value_or("");
  tidy_saved_text(text);
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::string key;
    std::string value;
    std::istringstream(line) >> key >> value;
    if (!equal_ignoring_case(key, name)) continue;
    const auto bytes =
        crypto::from_hex(ascii_lower(value).starts_with("0x") ? value.substr(2) : value);
    if (bytes && 2 * bytes->size() >= kFewestKeyDigits)
      return crypto::derive_key(*bytes, "enckeys");
    throw Error(fmt::format("cannot use key {} of {}", name, path),
                fmt::format("its value is not at least {} hex digits", kFewestKeyDigits),
                "make one with `openssl rand -hex 32`");
  }
  throw Error("cannot find key " + name, path + " has no line for it",
              "add a line with its name and its hex digits, in UTF-8");
}

/// Tells a key from another of the same name, so that a wrong one is not taken for damage.
std::string check_of(const std::string& secret) {
  return crypto::to_hex(crypto::derive_key(secret, "check").substr(0, 4));
}

/// A version is `wallet NAME NUMBER CHECK` or `enckeys NAME 0 CHECK`.
class HomeKeys final : public TrailKeys {
 public:
  explicit HomeKeys(Home home) : home_(std::move(home)) {}

  std::string current_version(const std::string& key) override {
    if (key.starts_with(kNamedKey))
      return fmt::format("{} 0 {}", key,
                         check_of(named_secret(home_, key.substr(kNamedKey.size()))));
    const Wallet wallet(home_);
    const std::string& name = wallet.master_key();
    const uint64_t version = wallet.require_key(name);
    return fmt::format("{} {} {} {}", kMasterKey, name, version,
                       check_of(wallet.secret(name, version)));
  }

  std::string secret(const std::string& version) override {
    std::string store;
    std::string name;
    uint64_t number = 0;
    std::string check;
    std::istringstream(version) >> store >> name >> number >> check;
    std::string secret =
        store == kMasterKey ? Wallet(home_).secret(name, number) : named_secret(home_, name);
    if (check_of(secret) == check) return secret;
    throw Error("cannot decrypt a trail file", "it was encrypted under another key named " + name,
                "use the wallet or the ENCKEYS of the home that wrote it");
  }

 private:
  Home home_;
};

}  // namespace

Wallet::Wallet(const Home& home) : files_(home.files()) {
  const Globals globals = home.globals();
  path_ = home.resolve(globals.wallet_folder + "/wallet.json");
  master_key_ = ascii_upper(globals.master_key);
}

uint64_t Wallet::newest_version(const std::string& name) const {
  return FileLedger(files_, path_).list(name + '/').size();
}

uint64_t Wallet::add_version(const std::string& name) const {
  SharedLedger ledger(files_, path_);
  const uint64_t version = newest_version(name) + 1;
  ledger.update(
      {{entry_of(name, version), crypto::to_hex(crypto::random_bytes(crypto::kKeySize))}});
  return version;
}

uint64_t Wallet::require_key(const std::string& name) const {
  if (const uint64_t version = newest_version(name)) return version;
  SharedLedger ledger(files_, path_);
  if (ledger.get(entry_of(name, 1))) return 1;
  ledger.update({{entry_of(name, 1), crypto::to_hex(crypto::random_bytes(crypto::kKeySize))}});
  log::info(fmt::format("made key {} in {}; keep a copy of that file", name, path_));
  return 1;
}

std::string Wallet::secret(const std::string& name, uint64_t version) const {
  const auto digits = FileLedger(files_, path_).get(entry_of(name, version));
  const auto bytes = digits ? crypto::from_hex(*digits) : std::nullopt;
  if (bytes && bytes->size() == crypto::kKeySize) return *bytes;
  throw Error(fmt::format("cannot find version {} of key {}", version, name),
              path_ + " does not have it whole",
              "restore the wallet, or name its home with --home");
}

std::shared_ptr<TrailKeys> trail_keys(const Home& home) {
  return std::make_shared<HomeKeys>(home.absolute());
}

std::string seal_secret(const Home& home, const std::string& key, const std::string& secret) {
  const Wallet wallet(home);
  const std::string bytes = key.empty()
                                ? wallet.secret(kSecretsKey, wallet.require_key(kSecretsKey))
                                : named_secret(home, key);
  return std::string(kSealedPrefix) +
         ascii_upper(crypto::to_hex(crypto::encrypt(bytes, kSealedPrefix, secret)));
}

std::string unseal_secret(const Home& home, const std::string& key, const std::string& sealed) {
  const std::string bytes =
      key.empty() ? Wallet(home).secret(kSecretsKey, 1) : named_secret(home, key);
  const auto stored = sealed.starts_with(kSealedPrefix)
                          ? crypto::from_hex(sealed.substr(kSealedPrefix.size()))
                          : std::nullopt;
  if (auto secret = stored ? crypto::decrypt(bytes, kSealedPrefix, *stored) : std::nullopt)
    return *secret;
  throw Error("cannot decrypt a password", "it was changed, or encrypted under another key",
              "restore the wallet or ENCKEYS; or store or encrypt the password again");
}

}  // namespace strait
