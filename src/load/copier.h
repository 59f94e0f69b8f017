#pragma once

#include <exception>
#include <mutex>
#include <span>
#include <vector>

#include "load/load.h"
#include "load/table_load.h"

namespace strait {

/// Copies tables and builds their indexes on several threads. Workers take tasks in the order they
/// were added, and the one that ends a table's last task goes on to build its indexes.
class Copier {
 public:
  /// `snapshot`, which is null when nothing is to be copied, is released when copying ends.
  Copier(const LoadContext& context, TableStates& states, std::unique_ptr<Snapshot> snapshot);

  /// A table without a binding has its rows already.
  void add(TableLoad& table);

  void run(size_t workers);

 private:
  /// Parts that go into the target in one transaction.
  struct Task {
    TableLoad* table;
    std::span<const TablePart> parts;
  };

  void work();
  const Task* next_task();
  void copy(const Task& task, Scanner& scanner, Target& target);
  void finish_copy(TableLoad& table);
  void finish_indexes(TableLoad& table, Target& target);
  void store_phase(const TableLoad& table, TableState::Phase phase);
  void fail(bool is_transient);

  const LoadContext& context_;
  std::vector<Task> tasks_;
  std::stop_source cancel_;

  std::unique_ptr<Snapshot> snapshot_;
  Position start_;
  std::atomic<size_t> tables_to_copy_ = 0;

  std::mutex discards_mutex_;

  std::mutex queue_mutex_;
  size_t next_task_ = 0;
  std::exception_ptr failure_;

  std::mutex state_mutex_;  ///< Guards context_.target and what follows.
  std::exception_ptr state_failure_;
  TableStates& states_;
};

}  // namespace strait
