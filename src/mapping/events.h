#pragma once

#include <map>
#include <vector>

#include "mapping/expression/frame.h"
#include "mapping/table_rule.h"

namespace strait {

/// What EVENTACTIONS have asked for since the last commit. It goes back with a rollback.
class Events {
 public:
  /// Carries out or notes a rule's actions for a change that passed its filters. Returns whether
  /// the change goes on. Throws to abort.
  bool fire(const TableRule& rule, const ChangeContext& context, std::vector<Error>& notes);

  [[nodiscard]] bool ignores(std::string_view position) const {
    return !ignored_.empty() && ignored_ == position;
  }

  /// Logs and runs what had to wait for the commit, and starts afresh. Throws when a command fails.
  void conclude();

  // Each is about the current transaction.
  bool commit_before = false;
  bool commit_after = false;
  bool roll_over = false;
  bool stop = false;
  bool suspend = false;

 private:
  struct Deferred {
    const EventAction* action;
    uint64_t times;
    uint64_t last_csn;
  };

  void defer(const EventAction& action, uint64_t csn);

  std::vector<Deferred> deferred_;
  Position ignored_;
};

}  // namespace strait
