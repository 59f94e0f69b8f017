#pragma once

#include "apply/replicat.h"
#include "manager/groups/own_groups.h"

/// GoldenGate's checkpoint and heartbeat tables, which monitoring queries read. Replicats write
/// them for show; the checkpoint that counts is in Strait's own table.
namespace strait {

struct HeartbeatSettings {
  uint64_t frequency_seconds = 60;  ///< 0 pauses them.
  uint64_t retention_days = 30;
  uint64_t purge_days = 1;
};

/// Those tables in one database, which the home keeps a list of.
class StatusSchema {
 public:
  /// The target must outlive it.
  StatusSchema(Home home, Target& target);

  /// `table` is as an operator writes it.
  [[nodiscard]] TableName name_of(const std::string& table);
  [[nodiscard]] std::string quoted(const TableName& table) const;
  void run(const std::string& sql, const std::vector<std::string>& values = {});

  [[nodiscard]] bool has_checkpoint_table(const TableName& table);
  void add_checkpoint_table(const TableName& table);
  void drop_checkpoint_table(const TableName& table);

  /// Deletes the rows of groups that this home no longer has.
  void clean_checkpoint_table(const TableName& table);

  /// Its name with `suffix`, in GGSCHEMA.
  [[nodiscard]] TableName heartbeat_table(const std::string& suffix = {});
  [[nodiscard]] std::optional<HeartbeatSettings> heartbeat_settings() const;

  /// Creates what is missing.
  void set_heartbeat(const HeartbeatSettings& settings);
  void drop_heartbeat();

 private:
  [[nodiscard]] TableName in_own_schema(const std::string& name);

  Home home_;
  Target& target_;
  TargetTraits traits_;
  std::optional<TargetNames> names_;
};

/// Their names in that database are the keys. An Extract's wildcards leave them out.
[[nodiscard]] std::map<std::string, std::string> list_status_tables(const Home& home,
                                                                    const std::string& database);

/// Writes one Replicat's rows, between its transactions.
class StatusTables {
 public:
  StatusTables(const OwnGroup& own, Target& target) : own_(own), schema_(own.home, target) {}

  void update(const Checkpoint& checkpoint, const AppliedBatch& batch);

 private:
  void write_checkpoint(const Checkpoint& checkpoint, const LastCommit& last, UnixMicros now);
  void write_heartbeat(const Heartbeat& heartbeat, UnixMicros now);

  const OwnGroup& own_;
  StatusSchema schema_;
  UnixMicros last_look_ = 0;
  UnixMicros last_heartbeat_ = 0;
  UnixMicros last_purge_ = 0;
  std::string last_fault_;
};

}  // namespace strait
