#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/arena.h"
#include "engine/sql_session.h"
#include "model/chunk.h"

namespace strait {

/// Where a change stands in its transaction and its trail. The views are not owned.
struct ChangeContext {
  TransactionHeader transaction;
  uint64_t file_sequence = 0;
  uint64_t file_offset = 0;
  uint64_t ordinal = 0;  ///< Differs from that of the change before.
  int64_t rank = 0;      ///< In a Replicat: its place in its transaction from 1.
  bool is_first = true;
  bool is_last = true;
  bool is_replicated = false;  ///< By the markers that the file names.
  bool is_load = false;        ///< A row that was read from its table, not from the log.
};

/// What expressions remember of a group's work so far. It goes back with a rollback.
struct Memory {
  using Counts = std::array<uint64_t, 4>;  ///< Inserts, updates, deletes, truncates.

  std::map<TableName, Counts> tables;
  std::map<std::string, uint64_t> last_asked;
  /// For a SQLEXEC that is not run each time: what it was last run for, and its results.
  std::map<std::string, std::pair<std::string, std::vector<SqlField>>> lookups;

  void count(const TableName& table, RecordKind kind) {
    ++tables[table].at(std::string_view("IUDT").find(static_cast<char>(kind)));
  }
};

/// The group in which expressions run.
struct Environment {
  struct Failure {
    int number = 0;
    std::string message;
    std::string operation;
    bool in_mapping = false;
  };

  std::string group;
  std::string group_type;
  std::string trail;
  SqlSession* session = nullptr;  ///< Without one, what needs it is MISSING.
  bool in_transaction = false;    ///< Of that session.
  bool ignores_ranges = false;    ///< @RANGE is always true, as when all groups are taken together.
  std::optional<SessionFacts> session_facts;
  Failure last_error;
  Memory memory;
};

/// One image of one change, as expressions see it.
struct Frame {
  const Record& record;
  const ChangeContext& context;
  Environment& environment;
  Arena& arena;  ///< Holds the results.
  Value* before = nullptr;
  Value* after = nullptr;
  Value* row = nullptr;  ///< One of those two: the image that a bare column name reads.
  const std::vector<std::vector<SqlField>>* lookups = nullptr;
};

}  // namespace strait
