#pragma once

#include <deque>
#include <map>

#include "mapping/discard_file.h"
#include "mapping/row_mapper.h"

namespace strait {

/// Applies an Extract's TABLE statements for one trail. Not thread-safe.
class ChunkMapper {
 public:
  /// `tables` has the source's tables by the names that they were chosen under, which hold after
  /// a rename; a pump has none. The references must outlive it.
  ChunkMapper(const RuleSet& rules, size_t trail, const std::map<TableId, TableName>& tables,
              Environment& environment, DiscardFile& discards);

  /// Leaves out the transactions before `resume`, which the trail has.
  void start_at(Position resume) { resume_ = std::move(resume); }

  /// Whether the rules only choose tables.
  [[nodiscard]] bool changes_nothing() const;

  /// The records from `rest` on, which is a tail of the chunk's, up to the end of the chunk or of
  /// a transaction whose events ask for a commit. `commit_follows` tells how the next chunk starts.
  [[nodiscard]] Chunk map(const Chunk& chunk, std::string_view& rest, bool commit_follows);

  ChangeContext context;
  Events events;

 private:
  struct Outlet {
    Route route;
    SchemaSlot slot = 0;
    std::optional<RowMapper> mapper;
  };

  void use_schemas(const std::shared_ptr<const SchemaSet>& schemas);
  void open(const SchemaRef& schema, std::deque<Outlet>& opened, SchemaSet& mapped);
  std::deque<Outlet>& outlets(SchemaSlot slot);
  void pass(const Record& record, std::string_view encoded);
  void pass_ddl(const Record& record);
  void require_own_name(const Outlet& to) const;
  void pass_change(Outlet& to, const Record& record);
  void write_change(Outlet& to, Frame& frame, RowMapper::Verdict verdict);

  const RuleSet& rules_;
  size_t trail_;
  const std::map<TableId, TableName>& tables_;
  std::vector<TableName> names_;
  Environment& environment_;
  DiscardFile& discards_;
  OriginJudge origin_{rules_.loops};

  std::shared_ptr<const SchemaSet> input_;
  std::shared_ptr<const SchemaSet> output_;
  std::deque<std::deque<Outlet>> by_slot_;
  /// A statement need not fit a schema that has no rows, such as the one before a schema change.
  std::map<size_t, Error> unusable_;

  Position resume_;
  Position position_;
  bool skips_transaction_ = false;
  ChunkBuilder builder_;
  Arena arena_;
  std::vector<Error> notes_;
};

/// A table as a trail has it after one TABLE statement, under the name that the route gives it.
[[nodiscard]] SchemaRef captured_schema(const RowMapper& mapper, const TableName& name);

}  // namespace strait
