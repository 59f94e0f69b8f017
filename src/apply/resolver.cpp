#include "apply/resolver.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "apply/converge/table_keys.h"
#include "mapping/expression/compiler.h"
#include "mapping/expression/decimal.h"
#include "mapping/ordered_values.h"
#include "mapping/row_mapper.h"

namespace strait {
namespace {

using Method = Resolution::Method;

/// NULL is less than any value.
int order_of(Value a, Value b, LogicalType type) {
  if (!a.has_bytes() || !b.has_bytes())
    return static_cast<int>(a.has_bytes()) - static_cast<int>(b.has_bytes());
  const Family family = family_of(type);
  if (family == Family::number || family == Family::real) {
    if (const auto order = compare_numbers(a.bytes(), b.bytes())) return *order;
  }
  if (family == Family::dated || family == Family::time)
    return is_less(a.bytes(), b.bytes()) ? -1 : is_less(b.bytes(), a.bytes()) ? 1 : 0;
  return a.bytes().compare(b.bytes());
}

}  // namespace

Resolver::Resolver(const TableRule& rule, ChangePlanner::Table& table)
    : rule_(rule),
      table_(table),
      schema_(*table.binding().source),
      all_columns_(schema_.columns.size()) {
  std::iota(all_columns_.begin(), all_columns_.end(), 0);
  if (!table.binding().match_is_unique) {
    throw Error(
        "cannot use the parameters at " + rule.place.text,
        fmt::format("conflicts are found by key, and {} has no unique index on the source's",
                    table.binding().target.name.display()),
        "add such an index, or give the table a MAP without COMPARECOLS and RESOLVECONFLICT");
  }
  for (const auto& [kind, resolutions] : rule.conflicts.resolutions)
    groups_[kind] = compile(resolutions);
  for (const auto* set : {&rule.conflicts.on_update, &rule.conflicts.on_delete}) {
    for (const Name& name : *set ? (*set)->listed : std::vector<Name>())
      std::ignore = column_named(name);
  }
}

ColumnIndex Resolver::column_named(const Name& name) const {
  if (const auto found = find_name(names_of(schema_.columns), name.text, name.quoted))
    return static_cast<ColumnIndex>(*found);
  throw unusable({Expr{.place = name.place}, fmt::format("no column {} is mapped to {}", name.text,
                                                         table_.binding().target.name.display())});
}

std::vector<Resolver::Group> Resolver::compile(const std::vector<Resolution>& resolutions) const {
  std::vector<Group> groups;
  std::set<ColumnIndex> rest(all_columns_.begin(), all_columns_.end());
  for (const ColumnIndex i : schema_.key) rest.erase(i);
  for (const Resolution& resolution : resolutions) {
    Group& group = groups.emplace_back(Group{resolution.method});
    if (!resolution.deciding_column.text.empty())
      group.deciding = column_named(resolution.deciding_column);
    for (const Name& name : resolution.columns) {
      if (rest.erase(group.columns.emplace_back(column_named(name))) == 0)
        throw unusable(
            {Expr{.place = name.place}, name.text + " is in the key, or in two resolutions"});
    }
  }
  for (Group& group : groups) {
    if (group.columns.empty()) group.columns.assign(rest.begin(), rest.end());
    for (const ColumnIndex i : group.columns) {
      if (group.method == Method::delta &&
          family_of(schema_.columns[i].type.logical) != Family::number)
        throw unusable(
            {Expr{.place = rule_.place},
             "USEDELTA needs whole or decimal numbers, unlike " + schema_.columns[i].name});
    }
  }
  return groups;
}

Value* Resolver::read_row(const Value* key, Arena& arena) {
  Value* present = nullptr;
  const RowChange wanted{key};
  table_.writer().lock({&wanted, 1}, all_columns_, [&](Row row) {
    present = arena.allocate<Value>(row.size()).data();
    for (size_t i = 0; i < row.size(); ++i)
      present[i] = row[i].has_bytes() ? Value(arena.copy(row[i].bytes())) : row[i];
  });
  return present;
}

bool Resolver::differs(const std::optional<ColumnSet>& set, const ChangePlanner::Change& change,
                       const Value* present) const {
  using enum ColumnSet::Kind;
  if (!set || set->kind == key) return false;
  return std::ranges::any_of(all_columns_, [&](ColumnIndex i) {
    const bool is_listed =
        std::ranges::any_of(set->listed, [&](const Name& name) { return column_named(name) == i; });
    if (set->kind == key_including ? !is_listed : is_listed) return false;
    if (change.before == change.after || change.before[i].is_absent())
      throw old_row_unknown(schema_, rule_);
    if (set->kind == key_and_modified &&
        (change.after == nullptr || change.after[i] == change.before[i]))
      return false;
    return comparable(change.before[i], schema_.columns[i].type.logical) !=
           comparable(present[i], table_.binding().target_column(i).type.logical);
  });
}

std::optional<ConflictKind> Resolver::conflict_of(const ChangePlanner::Change& change,
                                                  const Value* present) const {
  using enum ConflictKind;
  const bool is_update = change.kind == RecordKind::update;
  if (change.kind == RecordKind::insert)
    return present != nullptr ? std::optional(insert_row_exists) : std::nullopt;
  if (present == nullptr) return is_update ? update_row_missing : delete_row_missing;
  if (!differs(is_update ? rule_.conflicts.on_update : rule_.conflicts.on_delete, change, present))
    return std::nullopt;
  return is_update ? update_row_exists : delete_row_exists;
}

bool Resolver::takes(const Group& group, const Value* after, const Value* present) const {
  if (group.method < Method::max) return group.method == Method::overwrite;
  const ColumnIndex i = group.deciding;
  const int order = order_of(after[i], present[i], schema_.columns[i].type.logical);
  if (order == 0)
    return group.method == Method::max_or_equal || group.method == Method::min_or_equal;
  return (order > 0) == (group.method <= Method::max_or_equal);
}

Conflict::Outcome Resolver::merge(const std::vector<Group>& groups,
                                  const ChangePlanner::Change& change, Value* present, Arena& arena,
                                  Verdict& verdict) const {
  Value* const row = arena.allocate<Value>(all_columns_.size()).data();
  size_t taken = 0;
  bool adds_up = false;
  for (const Group& group : groups) {
    verdict.discards |= group.method == Method::discard;
    if (group.method != Method::delta && !takes(group, change.after, present)) continue;
    ++taken;
    adds_up |= group.method == Method::delta;
    for (const ColumnIndex i : group.columns) {
      row[i] = group.method != Method::delta
                   ? change.after[i]
                   : Value(arena.copy(add_delta(add_delta(present[i].bytes(), '+', change.after[i]),
                                                '-', change.before[i])));
    }
  }
  if (taken == 0) return verdict.discards ? Conflict::Outcome::discarded : Conflict::Outcome::local;
  // A replay of the whole change would do the part that was taken again.
  verdict.discards = false;
  for (const ColumnIndex i : schema_.key) row[i] = change.after[i];
  verdict.write = {RecordKind::update, change.kind == RecordKind::insert ? row : change.before,
                   row};
  return taken == groups.size() && !adds_up ? Conflict::Outcome::remote : Conflict::Outcome::merged;
}

Resolver::Verdict Resolver::resolve(const ChangePlanner::Change& change,
                                    const TransactionHeader& transaction, ConflictLog& log,
                                    Arena& arena) {
  using enum ConflictKind;
  Value* const present =
      read_row(change.kind == RecordKind::insert ? change.after : change.before, arena);
  const std::optional<ConflictKind> kind = conflict_of(change, present);
  if (!kind) return {change};
  const Error conflict(
      "cannot write to " + table_.binding().target.name.display(),
      fmt::format("a change is in conflict with the row there ({})", to_string(*kind)),
      fmt::format("give the statement at {} a RESOLVECONFLICT for that, or repair the row",
                  rule_.place.text),
      ErrorCode{*kind == insert_row_exists ? sqlstate::kDuplicate : sqlstate::kNoRow});
  const auto groups = groups_.find(*kind);
  if (groups == groups_.end()) {
    // HANDLECOLLISIONS and the error rules see the database's own refusal.
    if (*kind != update_row_exists && *kind != delete_row_exists) return {change};
    throw Error(conflict);
  }
  Verdict verdict{.conflict = conflict};
  Conflict::Outcome outcome = Conflict::Outcome::remote;
  if (*kind == insert_row_exists || *kind == update_row_exists) {
    outcome = merge(groups->second, change, present, arena, verdict);
  } else if (const Method method = groups->second.front().method; method != Method::overwrite) {
    verdict.discards = method == Method::discard;
    outcome = verdict.discards ? Conflict::Outcome::discarded : Conflict::Outcome::local;
  } else if (*kind == delete_row_exists) {
    verdict.write = change;
  } else if (std::ranges::any_of(all_columns_,
                                 [&](ColumnIndex i) { return change.after[i].is_absent(); })) {
    throw old_row_unknown(schema_, rule_);
  } else {
    verdict.write = {RecordKind::insert, nullptr, change.after};
  }
  log.add({table_.binding(),
           *kind,
           outcome,
           change.kind,
           {.row = present},
           {transaction.origin_node, transaction.commit_time,
            change.kind == RecordKind::remove ? change.before : change.after}});
  return verdict;
}

}  // namespace strait
