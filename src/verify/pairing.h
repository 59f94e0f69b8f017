#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/options.h"
#include "verify/read_plan.h"

namespace strait {

struct ColumnPair {
  InspectedColumn source;
  InspectedColumn target;
  FormatPair formats;
  Tolerance tolerance;  ///< As the user gave it.
};

/// A source table and the target table that it is compared with.
struct Pair {
  std::optional<ListedTable> source_table;   ///< Nullopt for a table on the target alone.
  std::optional<TableName> target_table;     ///< Nullopt for a table on the source alone.
  std::vector<ListedTable> further_sources;  ///< Mapped into the same target table.
  bool shares_source = false;                ///< Another pair has the same `source_table`.
  bool is_routed = false;                    ///< A pipeline or a parameter file pairs them.

  std::vector<ColumnPair> columns;   ///< The key's first.
  std::vector<ColumnPair> excluded;  ///< Not compared, but given to a row that repair inserts.
  UnfitPolicy unfit;
  ReadPlan source;
  ReadPlan target;
  uint64_t estimated_rows = 0;
  std::vector<TableName> target_parents;

  std::vector<std::string> one_sided_columns;  ///< In words. They make the tables different.
  std::vector<std::string> left_out;  ///< The target's columns that replication alone can fill.
  std::vector<std::string> notes;
  std::optional<std::string> error;  ///< Why its rows cannot be compared.

  /// What the pipeline in the home knows of it.
  const TableState* replicated = nullptr;
  bool source_places_reads = true;  ///< As in InspectorTraits.

  [[nodiscard]] bool has_rows_to_compare() const { return source_table && target_table && !error; }
  [[nodiscard]] size_t key_size() const { return source.selection.key_size; }
  [[nodiscard]] std::string name() const {
    return source_table ? source_table->name.display() : target_table->display();
  }

  [[nodiscard]] std::vector<ListedTable> source_tables() const;

  /// Whether the trail tells what happens to each of its rows.
  [[nodiscard]] bool follows_trail() const;

  /// Equal in two runs whose keys and verdicts mean the same.
  [[nodiscard]] std::string signature() const;
};

/// Pairs the tables and their columns. Throws for an option that matches nothing. `fed` narrows
/// the tables that a native feed carries only in part. `remarks` gets what the mapping names that
/// makes no pair.
[[nodiscard]] std::vector<Pair> pair_tables(Inspector& source, Inspector& target,
                                            const PairingOptions& options,
                                            const CompareContext& context,
                                            const std::vector<FedTable>& fed,
                                            std::vector<std::string>& remarks);

}  // namespace strait
