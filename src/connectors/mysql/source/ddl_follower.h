#pragma once

#include "connectors/mysql/source/lookups.h"
#include "connectors/mysql/source/table_facts.h"

namespace strait::mysql {

/// Turns what statements do to tables into schema changes, and keeps the facts in step with them.
class DdlFollower {
 public:
  /// The references must outlive it.
  DdlFollower(const SourceLookups& lookups, FactBook& facts) : lookups_(lookups), facts_(facts) {}

  /// For an effect of any kind but `empties`, on a table of any database. Its names are those that
  /// the facts have.
  [[nodiscard]] std::vector<SchemaChange> follow(const TableEffect& effect,
                                                 const Position& position);

  /// The change from the facts at their position to those that the catalog has told.
  [[nodiscard]] std::optional<SchemaChange> catch_up(const TableFacts& told) const;

 private:
  [[nodiscard]] bool is_wanted(const TableName& name) const;
  [[nodiscard]] const TableFacts* known(const TableName& name) const;
  [[nodiscard]] static TableDefinition definition_of(const TableName& name,
                                                     const TableFacts& facts);
  void put(const TableName& name, TableFacts facts);

  [[nodiscard]] std::optional<SchemaChange> create(const TableEffect& effect);
  [[nodiscard]] std::optional<SchemaChange> alter(const TableEffect& effect);
  [[nodiscard]] std::optional<SchemaChange> rename(const TableName& from, const TableName& to);
  [[nodiscard]] SchemaChange arrive(const TableName& name, std::string how);

  const SourceLookups& lookups_;
  FactBook& facts_;
  Position position_;
};

}  // namespace strait::mysql
