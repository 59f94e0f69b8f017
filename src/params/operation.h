#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "trail/disk_limit.h"

/// The settings that say where and when groups run, rather than what they do to rows.
namespace strait {

/// ENCRYPT PASSWORD's results start so.
inline constexpr std::string_view kSealedPrefix = "STRAIT1";

inline constexpr uint16_t kUsualPort = 7809;

struct Globals {
  std::string checkpoint_table;
  std::string schema;
  std::string credentials_folder = "dircrd";
  std::string wallet_folder = "dirwlt";
  std::string master_key = "OGG_DEFAULT_MASTERKEY";
};

struct RemoteHost {
  std::string host;  ///< Empty in a passive Extract, which its target calls.
  uint16_t port = kUsualPort;
  std::optional<bool> compresses;  ///< By default, unless the link stays on this host.
  Duration timeout = std::chrono::seconds(30);
};

/// Where an Extract writes.
struct Output {
  enum class Kind { trail, file, task };
  enum class IfPresent { refuse, append, replace };

  Kind kind = Kind::trail;
  std::string path;  ///< Of a task, its Replicat's name.
  std::optional<RemoteHost> remote;
  std::string key;  ///< Empty, kMasterKey, or kNamedKey and a name in ENCKEYS.
  std::optional<uint64_t> file_size;
  IfPresent if_present = IfPresent::refuse;

  /// The path, after the host if it has one.
  [[nodiscard]] std::string display() const {
    return !remote || remote->host.empty()
               ? path
               : remote->host + ':' + std::to_string(remote->port) + ' ' + path;
  }
};

inline constexpr std::string_view kMasterKey = "wallet";
inline constexpr std::string_view kNamedKey = "enckeys ";

struct ScheduledTask {
  bool rolls_report = false;  ///< Else it adds statistics to it.
  int minute_of_day = 0;
  std::optional<int> weekday;  ///< 0 is Sunday.
};

/// Groups by kind and by a name with wildcards.
struct GroupPattern {
  bool extracts = true;
  bool replicats = true;
  std::string name = "*";
};

struct RestartRule {
  GroupPattern groups;
  uint64_t retries = 2;
  Duration wait = std::chrono::minutes(2);
  Duration reset = std::chrono::minutes(120);
};

struct PurgeRule {
  std::string trails;  ///< With wildcards.
  bool uses_checkpoints = true;
  std::optional<Duration> kept_time;
  uint64_t kept_files = 1;
  std::optional<Duration> interval;
};

struct AccessRule {
  std::string program = "*";
  std::string address = "*";
  uint64_t priority = 100;
  bool allows = true;
};

struct ManagerSettings {
  std::string listen = "127.0.0.1";
  uint16_t port = kUsualPort;
  bool requires_pairing = false;
  std::vector<GroupPattern> starts;
  std::vector<RestartRule> restarts;
  std::vector<PurgeRule> purges;
  std::vector<AccessRule> access;  ///< In the order to try them.
  Duration purge_interval = std::chrono::seconds(2);
  Duration lag_interval = std::chrono::minutes(1);
  std::optional<Duration> notable_lag;
  std::optional<Duration> critical_lag;
};

}  // namespace strait
