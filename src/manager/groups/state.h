#pragma once

#include <map>
#include <optional>

#include "capture/gate.h"
#include "manager/home.h"

namespace strait {

enum class GroupKind { extract, pump, load, alias, replicat };

/// Where an operator wants a group to go on. It is kept until the group has found the place.
struct StartPoint {
  std::optional<TrailPosition> place;
  FirstWanted first;
  bool searches_all = false;  ///< Not only from where the group is.
  bool repeats = false;       ///< A Replicat may go back over what it has applied.
  bool skips_transaction = false;

  explicit operator bool() const { return place || first || searches_all || skips_transaction; }
};

/// ADD EXTTRAIL or ADD RMTTRAIL.
struct DeclaredTrail {
  bool is_remote = false;
  uint64_t megabytes = 500;
};

/// What a home remembers of a group. Paths are as Home::relative gives them.
struct GroupState {
  std::string name;  ///< In lower case.
  std::string id;    ///< Goes into the names of its objects on its database.
  GroupKind kind = GroupKind::extract;
  UnixMicros created = 0;
  bool is_added = false;       ///< By the shell; else by `strait run`, or only registered.
  bool is_registered = false;  ///< By REGISTER EXTRACT, and not yet added.
  bool is_task = false;        ///< It runs once.
  bool is_passive = false;
  bool is_in_pipeline = false;  ///< Such a state is not stored.
  std::string file;
  std::string report;
  std::string description;
  StartPoint start;
  bool has_started = false;  ///< Its database knows of it.
  bool is_afresh = false;    ///< The operator accepts a gap between its trails and its new start.
  bool rolls_over = false;   ///< At its next start.

  std::string input;  ///< The trail of a pump or Replicat.
  std::map<std::string, DeclaredTrail> declared;

  /// The outputs that it has written, each with the position before which a pump passes all over.
  std::map<std::string, Position> outputs;

  // An Extract's.
  std::map<TableId, TableName> tables;        ///< Those that the source keeps its log of.
  std::map<std::string, std::string> spools;  ///< By remote output: the trail that it is sent from.
  std::string database;                       ///< Its identity.
  UnixMicros captures_since = 0;
  Position gap;  ///< Trails that end here or before go on at the start of the source's new log.

  // A Replicat's.
  Position skipped;
  std::string checkpoint_table;

  // An alias's.
  RemoteHost remote;
  std::string remote_group;

  [[nodiscard]] const char* program() const {
    return kind == GroupKind::replicat ? "REPLICAT" : "EXTRACT";
  }

  /// As `EXTRACT E1`.
  [[nodiscard]] std::string title() const;

  /// Under which it holds back the purge of its input; a pump has one such name for each output.
  [[nodiscard]] std::string reader_name() const { return "group-" + id; }
};

[[nodiscard]] bool is_group_name(const std::string& name);

/// With the usual paths. Throws for a name that no new group may have.
[[nodiscard]] GroupState new_group(const Home& home, const std::string& name, GroupKind kind);

/// One of the two groups of `strait replicate`.
[[nodiscard]] GroupState pipeline_group(const std::string& name);

/// Also finds the two groups of the home's pipeline.
[[nodiscard]] std::optional<GroupState> load_group(const Home& home, const std::string& name);

/// By kind, then by name.
[[nodiscard]] std::vector<GroupState> load_groups(const Home& home);

// Hold the group's lock for these.
void save_group(const Home& home, const GroupState& state);
void erase_group(const Home& home, const GroupState& state);

}  // namespace strait
