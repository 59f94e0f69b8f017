#pragma once

#include "manager/group.h"
#include "manager/operations.h"

/// Groups that a user runs from files of their own, apart from any pipeline.
namespace strait {

/// What a home remembers of such a group.
struct GroupState {
  std::string id;  ///< Goes into the names of its objects on its database.
  std::string file;
  bool is_extract = false;
  bool has_started = false;
  std::vector<std::string> trails;      ///< Those that it writes, or the one that it reads.
  std::map<TableId, TableName> tables;  ///< An Extract's.
};

/// One such group, with its lock.
struct OwnGroup {
  const Registry& registry;
  Home home;
  std::string name;
  Parameters parameters;
  DatabaseUrl url;
  GroupState state;
  std::unique_ptr<File> lock;

  void save_state() const;
  [[nodiscard]] std::string state_path() const {
    return home.resolve("dirchk/" + name + ".group.json");
  }
  [[nodiscard]] std::string ledger_path() const {
    return home.resolve("dirchk/" + name + ".source.json");
  }
  [[nodiscard]] std::string reader_name() const { return "group-" + state.id; }
  [[nodiscard]] FileTrail trail(size_t index) const {
    return {home.files(), state.trails.at(index)};
  }
  [[nodiscard]] std::unique_ptr<Source> open_source(Ledger& ledger, std::stop_token stop) const;
};

void run_own_extract(OwnGroup& own, Group& group, const RunOptions& options,
                     const std::stop_token& stop);
void run_own_replicat(OwnGroup& own, Group& group, const RunOptions& options,
                      const std::stop_token& stop);

}  // namespace strait
