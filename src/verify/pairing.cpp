#include "verify/pairing.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "mapping/binding.h"
#include "verify/column_pairing.h"

namespace strait {
namespace {

class TableMatcher {
 public:
  TableMatcher(Inspector& source, Inspector& target, const PairingOptions& options,
               const std::optional<PipelineLink>& pipeline, const std::vector<FedTable>& fed)
      : source_(source),
        target_(target),
        source_traits_(source.traits()),
        target_traits_(target.traits()),
        targets_(target.list_tables()),
        rules_(options),
        pipeline_(pipeline),
        fed_(fed) {}

  std::vector<Pair> run() {
    for (const ListedTable& table : targets_) index(table.name);
    for (const ListedTable& table : source_.list_tables()) add_source_table(table);
    if (pipeline_) add_vanished_tables();
    refuse_shared_targets();
    for (const ListedTable& table : targets_) {
      if (!claimed_.contains(table.name) && rules_.selects(table) && !pipeline_) {
        pairs_.push_back({.target_table = table.name});
      }
    }
    rules_.require_all_used(std::ranges::all_of(
        pairs_, [](const Pair& pair) { return pair.has_rows_to_compare() || !pair.source_table; }));
    if (pairs_.empty()) {
      throw Error("cannot compare", "there is no table to compare",
                  "check the database names in the URLs, and --tables and --exclude");
    }
    return std::move(pairs_);
  }

 private:
  void index(const TableName& table) {
    // Seen from a source without schemas, a table has the name that replication would give it.
    const TableName as_named =
        source_traits_.default_schema
            ? table
            : default_target_name(table, target_traits_.default_schema.value_or(""), {});
    by_name_.emplace(as_named, table);
    if (source_traits_.case_blind_names || target_traits_.case_blind_names) {
      by_folded_name_.emplace(folded(as_named), table);
    }
  }

  static TableName folded(const TableName& name) {
    return {absl::AsciiStrToLower(name.schema), absl::AsciiStrToLower(name.name)};
  }

  std::optional<TableName> find(const TableName& name) const {
    if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
    const auto found = by_folded_name_.find(folded(name));
    return found == by_folded_name_.end() ? std::nullopt : std::optional(found->second);
  }

  TableName find_as_typed(const std::string& text) const {
    for (const ListedTable& table : targets_) {
      const bool in_default_schema =
          table.name.schema == target_traits_.default_schema.value_or("");
      if (table.name.display() == text || (in_default_schema && table.name.name == text)) {
        return table.name;
      }
    }
    throw Error("cannot compare", fmt::format("the target has no table {}", text),
                "check the name after = in --map");
  }

  TableName default_name(const Pair& pair) const {
    if (pair.replicated != nullptr) return pair.replicated->target;
    if (!source_traits_.default_schema) return pair.source_table->name;
    return default_target_name(pair.source_table->name, *source_traits_.default_schema,
                               {target_traits_.default_schema, target_traits_.has_one_schema});
  }

  void add_source_table(const ListedTable& table) {
    Pair pair{.source_table = table};
    if (pipeline_ && pipeline_->tables.contains(table.id)) {
      pair.replicated = &pipeline_->tables.at(table.id);
      present_.insert(table.id);
    }
    pair.target_table = find(default_name(pair));
    const bool asked_for = !rules_.options().filter.include.empty();
    const bool selected = rules_.selects(table);
    const auto mapped =
        selected ? rules_.find(rules_.options().table_names, table.name) : std::nullopt;
    if (mapped) {
      const TableName named = find_as_typed(*mapped);
      if (named != pair.target_table) pair.replicated = nullptr;
      pair.target_table = named;
    }
    if (pair.target_table) claimed_.insert(*pair.target_table);
    if (!selected) return;
    // A pipeline's own choice holds unless the user names a view or a table outside it.
    const bool named = mapped || (asked_for && (table.derived || is_named_exactly(table.name)));
    if (pipeline_ && pair.replicated == nullptr && !named) return;
    if (pair.target_table) describe(pair);
    pairs_.push_back(std::move(pair));
  }

  void add_vanished_tables() {
    for (const auto& [id, state] : pipeline_->tables) {
      const ListedTable table{state.schema->name, id};
      if (present_.contains(id) || !rules_.selects(table) ||
          std::ranges::count(pairs_, table.name.display(), &Pair::name) > 0) {
        continue;
      }
      pairs_.push_back({.source_table = table,
                        .target_table = state.target,
                        .error =
                            "the table that the pipeline replicates was dropped on the source; "
                            "run `strait replicate` again"});
    }
  }

  /// Each source would call the other's rows extra, and repair would delete them.
  void refuse_shared_targets() const {
    std::map<TableName, const Pair*> first;
    for (const Pair& pair : pairs_) {
      if (!pair.has_rows_to_compare()) continue;
      const Pair& other = *first.emplace(*pair.target_table, &pair).first->second;
      const std::string& ours = pair.target.selection.predicate;
      const std::string& theirs = other.target.selection.predicate;
      if (&other == &pair || (!ours.empty() && !theirs.empty() && ours != theirs)) continue;
      throw Error("cannot compare",
                  fmt::format("both {} and {} are paired with {}", other.name(), pair.name(),
                              pair.target_table->display()),
                  "give each its own rows with --target-where, or leave one out with --exclude");
    }
  }

  bool is_named_exactly(const TableName& table) const {
    const auto& globs = rules_.options().filter.include;
    return std::ranges::count(globs, table.name) + std::ranges::count(globs, table.display()) > 0;
  }

  void describe(Pair& pair) {
    const DescribedSide source{source_.describe(pair.source_table->name), source_traits_};
    const DescribedSide target{target_.describe(*pair.target_table), target_traits_};
    const auto fed = std::ranges::find(fed_, pair.source_table->name, &FedTable::name);
    pair.unfit = rules_.options().unfit.value_or(pipeline_ ? pipeline_->unfit : UnfitPolicy());
    pair_columns(pair, source, target, rules_, fed == fed_.end() ? nullptr : &*fed);
    pair.estimated_rows = std::max(source.table.estimated_rows, target.table.estimated_rows);
    pair.source_places_reads = source_traits_.places_reads;
    pair.target_parents = target.table.parents;
    if (pair.replicated != nullptr && pair.replicated->phase < TableState::Phase::indexed) {
      pair.error = "its initial load has not finished";
    }
  }

  Inspector& source_;
  Inspector& target_;
  InspectorTraits source_traits_;
  InspectorTraits target_traits_;
  std::vector<ListedTable> targets_;
  std::map<TableName, TableName> by_name_;
  std::map<TableName, TableName> by_folded_name_;
  std::set<TableName> claimed_;
  std::set<TableId> present_;  ///< Of the pipeline's tables.
  Rules rules_;
  const std::optional<PipelineLink>& pipeline_;
  const std::vector<FedTable>& fed_;
  std::vector<Pair> pairs_;
};

}  // namespace

bool Pair::follows_trail() const {
  return replicated != nullptr && replicated->cascades.empty() && source_places_reads &&
         source.selection.predicate.empty() && target.selection.predicate.empty();
}

std::string Pair::signature() const {
  std::string text = fmt::format("{} {} {} {}", source_table->id, target_table->display(),
                                 key_size(), source.selection.predicate);
  for (const ColumnPair& column : columns) {
    text += fmt::format("\n{} {} {} {}", column.source.name, column.source.type.native,
                        column.target.name, column.target.type.native);
  }
  text += unfit.to_string();
  if (replicated != nullptr) text += '\n' + replicated->start;
  return fmt::format("{:016x}", hash_bytes(text).low);
}

std::vector<Pair> pair_tables(Inspector& source, Inspector& target, const PairingOptions& options,
                              const std::optional<PipelineLink>& pipeline,
                              const std::vector<FedTable>& fed) {
  return TableMatcher(source, target, options, pipeline, fed).run();
}

}  // namespace strait
