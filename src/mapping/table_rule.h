#pragma once

#include <array>
#include <memory>
#include <optional>

#include "engine/sql_session.h"
#include "mapping/conflict_rules.h"
#include "mapping/ddl_rules.h"
#include "mapping/error_policy.h"
#include "mapping/layer.h"
#include "mapping/loop_rules.h"
#include "mapping/names.h"
#include "mapping/table_filter.h"
#include "mapping/unfit_policy.h"
#include "model/chunk.h"

namespace strait {

// What TABLE and MAP statements say, before any table is known.

/// The first five are on unless turned off, and the others are off unless turned on.
enum class Toggle : uint8_t {
  inserts,
  updates,
  deletes,
  applications,
  trim_spaces,
  replicates,
  truncates,
  update_befores,
  compress_updates,
  compress_deletes,
  trim_var_spaces,
  handle_collisions,
  insert_missing_updates,
  insert_all_records,
  insert_updates,
  insert_deletes,
  update_deletes,
  update_inserts,
  override_duplicates,
  allow_noop_updates,
  apply_noop_updates,
  duplicate_maps,
  mirror_columns,
  pass_through,
  follow_filter,
};

class Toggles {
 public:
  void set(Toggle toggle, bool on) { given_.at(static_cast<size_t>(toggle)) = on; }

  [[nodiscard]] bool operator[](Toggle toggle) const {
    return given_[static_cast<size_t>(toggle)].value_or(toggle <= Toggle::trim_spaces);
  }

  [[nodiscard]] bool is_turned_off(Toggle toggle) const {
    return given_[static_cast<size_t>(toggle)] == false;
  }

  [[nodiscard]] bool takes(RecordKind kind) const {
    return (*this)[kind == RecordKind::insert   ? Toggle::inserts
                   : kind == RecordKind::update ? Toggle::updates
                                                : Toggle::deletes];
  }

  [[nodiscard]] bool takes_origin(bool is_replicated) const {
    return (*this)[is_replicated ? Toggle::replicates : Toggle::applications];
  }

  /// The operation that a change becomes on the target.
  [[nodiscard]] RecordKind applied_as(RecordKind kind) const;

  /// Whether updates or deletes add rows, so that the target is no copy.
  [[nodiscard]] bool makes_history() const;

 private:
  std::array<std::optional<bool>, static_cast<size_t>(Toggle::follow_filter) + 1> given_;
};

struct Assignment {
  Name name;
  Expr value;
};

struct RowFilter {
  Expr test;
  std::string operations = "IUD";  ///< The RecordKinds that it tests.
  std::optional<int> raises;
};

/// A SQLEXEC clause.
struct Lookup {
  enum class OnError { ignore, report, raise, final, fatal };
  enum class Frequency { map, once, transaction, source_row };

  Name id;
  UserSql sql;
  std::vector<Expr> arguments;
  std::vector<bool> optional;
  OnError on_error = OnError::ignore;
  Frequency frequency = Frequency::map;
  bool before_filter = false;
  std::string operations;  ///< The RecordKinds that it runs for; empty for all.
};

struct EventAction {
  enum class Kind {
    ignore,
    ignore_transaction,
    ignore_rest_of_transaction,
    discard,
    info,
    warning,
    roll_over,
    shell,
    checkpoint_before,
    checkpoint_after,
    stop,
    force_stop,
    suspend,
    abort,
  };

  Kind kind = Kind::ignore;
  Place place;
  std::string command;
};

/// COLMATCH: more ways for a target column's name to stand for a source column's.
struct NameMatching {
  std::vector<std::pair<Name, Name>> names;  ///< The target's, then the source's.
  std::vector<std::string> prefixes;
  std::vector<std::string> suffixes;
};

struct TableRule {
  Place place;
  std::string key;  ///< Tells it from the file's other rules, and outlasts edits to its clauses.
  TablePattern source;
  std::optional<TablePattern> target;
  size_t trail = 0;  ///< Of an Extract's.

  Toggles toggles;
  ErrorPolicy errors;
  NameMatching matching;

  bool has_column_map = false;
  bool uses_defaults = true;
  std::vector<Assignment> column_map;
  std::vector<Name> key_columns;
  std::vector<Name> listed_columns;  ///< COLS, or COLSEXCEPT.
  bool keeps_listed_columns = false;
  bool wants_old_rows = false;

  std::string predicate;  ///< SQLPREDICATE, without its WHERE.
  std::vector<RowFilter> filters;
  std::vector<Assignment> tokens;
  std::vector<Lookup> lookups;
  std::vector<EventAction> events;
  std::shared_ptr<TableRule> exceptions;

  ConflictRules conflicts;
  Layer layer = Layer::copy;
  std::string journal_set;

  /// Whether the target's columns must be exactly the source's.
  [[nodiscard]] bool mirrors_columns() const {
    return toggles[Toggle::mirror_columns] && !has_column_map;
  }

  /// Whether a change that fails may do anything but stop the group.
  [[nodiscard]] bool tolerates_errors() const;

  /// Whether each insert, update and delete stays what it is.
  [[nodiscard]] bool keeps_operations() const;

  [[nodiscard]] bool copies_as_is() const {
    return keeps_operations() && !has_column_map && listed_columns.empty() && filters.empty() &&
           key_columns.empty() && !wants_old_rows;
  }

  /// Whether its COLMAP gives the column a value.
  [[nodiscard]] bool assigns(std::string_view column) const;
};

struct Exclusion {
  TablePattern tables;
  std::optional<size_t> trail;
};

/// The statements of one file.
struct RuleSet {
  std::vector<TableRule> rules;
  std::vector<Exclusion> exclusions;
  TableFilter globs;
  UnfitPolicy unfit;
  DdlRules ddl;
  LoopRules loops;
  std::optional<NodeRules> node;
  std::vector<DeltaColumns> deltas;
  bool exact_names = false;
  bool spares_named_tables = false;  ///< From exclusions by wildcard.
  bool keeps_statistics = false;     ///< Some expression asks for them.

  /// Whether the statement's conflicts are settled by the versions of rows.
  [[nodiscard]] bool converges(const TableRule& rule) const {
    return node && rule.target && rule.keeps_operations() && !rule.conflicts.is_given();
  }

  /// Null when there is none.
  [[nodiscard]] const TableRule* find(const std::string& key) const;
};

/// `TABLE *.*;` or `MAP *.*, TARGET *;`, with the toggles that make an exact copy.
[[nodiscard]] RuleSet rules_for_plain_copy(bool with_target);

inline constexpr const char* kPlainCopyKey = "*.*>*";

}  // namespace strait
