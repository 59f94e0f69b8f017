#pragma once

#include "verify/comparison.h"
#include "verify/side_pool.h"

namespace strait {

struct TablePair {
  ListedTable source;
  TableName target;
};

/// A glob that matches only this text.
[[nodiscard]] std::string literal_glob(std::string_view text);

/// Tables by their names in any letter case.
class TableList {
 public:
  TableList() = default;
  explicit TableList(std::vector<ListedTable> tables);

  [[nodiscard]] const std::vector<ListedTable>& all() const { return tables_; }

  /// The one of that name, else the only one whose name differs just in letter case, else null.
  [[nodiscard]] const ListedTable* find(const TableName& name) const;

  /// Adds those whose names differ from `name` at most in letter case, unless `tables` has them.
  void add_alike(const TableName& name, std::vector<ListedTable>& tables) const;

 private:
  std::vector<ListedTable> tables_;
  std::multimap<TableName, size_t> by_folded_name_;
};

/// Two databases whose tables are compared a pair at a time, each with options of its own. It reads
/// the catalogs once and keeps the connections, so a pair costs the same however many there are.
/// Thread-safe.
class Survey {
 public:
  /// It reads the tables of the context's pipeline itself. Of `options`, it uses those on how
  /// replication is followed.
  Survey(CompareContext context, const CompareOptions& options, std::stop_token stop);

  [[nodiscard]] const TableList& sources() const { return sources_; }
  [[nodiscard]] const TableList& targets() const { return targets_; }
  [[nodiscard]] const InspectorTraits& source_traits() const { return source_traits_; }
  [[nodiscard]] const InspectorTraits& target_traits() const { return target_traits_; }
  [[nodiscard]] SidePool& pool() { return pool_; }

  [[nodiscard]] bool follows_routes() const {
    return context_.pipeline || context_.mapping.is_given();
  }

  /// One for each table that the pipeline or the mapping keeps as a copy.
  [[nodiscard]] const std::vector<TablePair>& routed_pairs() const { return routed_; }

  [[nodiscard]] bool is_routed(const TablePair& tables) const;

  /// The pipeline's, as its target stored them when this was made.
  [[nodiscard]] const std::map<TableId, std::string>& stored_states() const { return stored_; }

  /// Passes `use` a comparison of just that pair. Rules in `options` may have `*` as their table.
  void with_pair(const TablePair& tables, CompareOptions options, DifferenceSink on_differences,
                 const std::function<void(Comparison&)>& use);

 private:
  void find_routes();

  const CompareContext context_;
  const std::stop_token stop_;
  SidePool pool_;
  InspectorTraits source_traits_;
  InspectorTraits target_traits_;
  TableList sources_;
  TableList targets_;
  std::shared_ptr<Follower> follower_;
  std::map<TableId, std::string> stored_;
  std::vector<TablePair> routed_;

  // By the target's folded name.
  std::map<TableName, TableStates> states_into_;
  std::map<TableName, std::vector<TableName>> sources_into_;
};

}  // namespace strait
