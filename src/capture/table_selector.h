#pragma once

#include <map>

#include "mapping/routes.h"

namespace strait {

/// Keeps the records of the tables that a trail's TABLE statements name, without decoding a row.
class TableSelector {
 public:
  /// `tables` is as for ChunkMapper. The references must outlive it.
  TableSelector(const RuleSet& rules, size_t trail, const std::map<TableId, TableName>& tables)
      : rules_(rules), trail_(trail), tables_(tables) {}

  [[nodiscard]] Chunk select(Chunk chunk);

 private:
  void use_schemas(const std::shared_ptr<const SchemaSet>& schemas);

  const RuleSet& rules_;
  size_t trail_;
  const std::map<TableId, TableName>& tables_;
  std::shared_ptr<const SchemaSet> input_;
  std::shared_ptr<const SchemaSet> output_;  ///< The same set while every table is kept.
};

}  // namespace strait
