#pragma once

#include "manager/admin/site.h"
#include "manager/groups/progress.h"

/// Defining groups and their trails. A group must be stopped to be changed.
namespace strait {

/// Nullopt leaves a setting as it is.
struct GroupChange {
  std::optional<GroupKind> kind;
  std::optional<std::string> input;
  bool input_is_file = false;
  std::optional<std::string> file;
  std::optional<std::string> report;
  std::optional<std::string> description;
  std::optional<std::string> checkpoint_table;
  std::optional<std::string> remote_host;
  std::optional<uint16_t> remote_port;
  std::optional<std::string> remote_group;
  bool is_task = false;
  bool is_passive = false;
  bool rolls_over = false;

  // At most one of these.
  bool begins_now = false;
  std::optional<TrailPosition> place;
  FirstWanted first;

  bool keeps_sequence = false;  ///< `place` has only an offset, in the file where the group is.
};

/// Those with a name like the pattern, and of that kind if one is given.
[[nodiscard]] std::vector<GroupState> find_groups(const Site& site, const GroupPattern& pattern,
                                                  bool with_tasks);

/// An Extract's changes are kept from here on, if its file or REGISTER tells its database.
void add_group(const Site& site, const std::string& name, const GroupChange& change);
void alter_group(const Site& site, const std::string& name, const GroupChange& change);

/// Also undoes it on its database. Its file and its trails stay.
void delete_group(const Site& site, const std::string& name);

/// Keeps so many runs of its history.
void clean_up_group(const Site& site, const std::string& name, size_t kept_runs);

/// Makes the login's database keep its log for the Extract, which need not be added yet.
void register_extract(const Site& site, const std::string& name);

/// False when it was not registered.
bool unregister_extract(const Site& site, const std::string& name);

struct TrailInfo {
  std::string name;
  std::string group;
  bool is_remote = false;
  TrailPosition end;
  uint64_t megabytes = 0;
};

[[nodiscard]] std::vector<TrailInfo> list_trails(const Site& site, const GroupState& group);

/// Takes effect at the group's next start. Nullopt forgets the trail; its files stay.
void declare_trail(const Site& site, const std::string& group, const std::string& trail,
                   std::optional<DeclaredTrail> settings);

}  // namespace strait
