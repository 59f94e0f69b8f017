#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "model/chunk.h"

namespace strait {

struct OperationCounts {
  uint64_t inserts = 0;
  uint64_t updates = 0;
  uint64_t deletes = 0;
  uint64_t truncates = 0;
  uint64_t discards = 0;
  uint64_t conflicts = 0;
  uint64_t parked = 0;  ///< Of those, the ones that no rule could settle.

  void add(RecordKind kind) {
    ++(kind == RecordKind::update   ? updates
       : kind == RecordKind::insert ? inserts
       : kind == RecordKind::remove ? deletes
                                    : truncates);
  }

  OperationCounts& operator+=(const OperationCounts& other) {
    inserts += other.inserts;
    updates += other.updates;
    deletes += other.deletes;
    truncates += other.truncates;
    discards += other.discards;
    conflicts += other.conflicts;
    parked += other.parked;
    return *this;
  }

  [[nodiscard]] uint64_t operations() const { return inserts + updates + deletes + truncates; }
};

/// By a source table and where its changes go: a target table, or a trail.
using TableCounts = std::map<std::pair<std::string, std::string>, OperationCounts>;

/// The last transaction of some work.
struct LastCommit {
  uint64_t csn = 0;
  UnixMicros time = 0;  ///< 0 when there was none.
};

}  // namespace strait
