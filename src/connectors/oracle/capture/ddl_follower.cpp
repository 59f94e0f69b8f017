#include "connectors/oracle/capture/ddl_follower.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/log.h"

namespace strait::oracle {
namespace {

using State = TableVersion::State;

bool have_same_rows(const Table& a, const Table& b) {
  return std::ranges::equal(a.columns, b.columns, [](const TableColumn& x, const TableColumn& y) {
    return x.name == y.name && x.type == y.type && x.place == y.place;
  });
}

bool is_capturable(const Table& table) {
  const std::optional<std::string> why_not = table.why_not_capturable();
  if (why_not) log::warn(fmt::format("{} cannot be captured: {}", table.name.display(), *why_not));
  return !why_not;
}

}  // namespace

bool DdlFollower::is_wanted(const TableName& name) const {
  return new_tables_ && new_tables_->selects(name);
}

TableId DdlFollower::id_of(const RedoRow& row, const TableName& name) const {
  if (database_ != nullptr)
    return row.object != 0 ? row.object : database_->find_table(name).value_or(0);
  // A table that was renamed keeps the id of its first name.
  const TableId id = id_from_name(name);
  return history_.has(id) ? id_from_name({name.display(), commit_.position}) : id;
}

void DdlFollower::put(TableVersion version, State state) {
  version.state = state;
  version.from = commit_.scn;
  version.made_by = commit_.position;
  history_.put({std::move(version)});
}

SchemaChange DdlFollower::change_of(const Table& before, const Table& after) const {
  return {writer_.definition_of(before), writer_.definition_of(after)};
}

void DdlFollower::report(const VersionRef& before, const SchemaChange& change) {
  if (change.unlogged && database_ == nullptr) {
    throw Error(
        fmt::format("cannot replay {} past SCN {}", change.table().name.display(), commit_.scn),
        *change.unlogged + ", and an export has no rows to load it from",
        "take the table out of the file of tables, or replay in two parts, each in a home of "
        "its own");
  }
  if (new_tables_) return writer_.write(change);
  const SchemaSlot slot = writer_.layout_of(before).slot;
  if (change.unlogged || !change.after || change.renames_table() || !change.fills.empty()) {
    writer_.out().diverge(slot, "on the source: " + change.unlogged.value_or(change.summary()));
  } else if (change.before->schema != change.after->schema) {
    writer_.out().reshape(writer_.layout_of(history_.at(before->table.id, commit_.scn + 1)).slot);
  }
}

void DdlFollower::ask_for_load(const VersionRef& version, const std::string& why) {
  SchemaChange change = change_of(version->table, version->table);
  change.unlogged = why;
  report(version, change);
}

std::set<TableId> DdlFollower::descendants_of(const RedoRow& row, const TableName& name,
                                              bool by_any_key) const {
  std::set<TableId> found;
  if (database_ == nullptr) {
    // An export does not tell of foreign keys.
    for (const VersionRef& version : history_.all_at(commit_.scn)) {
      if (by_any_key && version->table.name != name) found.insert(version->table.id);
    }
    return found;
  }
  std::multimap<TableId, TableId> children = database_->children(by_any_key);
  // A key may have been dropped since.
  for (const VersionRef& child : history_.all_at(commit_.scn)) {
    for (const ForeignKey& key : child->table.foreign_keys) {
      if (const VersionRef parent = history_.named(key.parent, commit_.scn); parent && by_any_key)
        children.emplace(parent->table.id, child->table.id);
    }
  }
  const VersionRef known = history_.named(name, commit_.scn);
  std::vector<TableId> parents{row.object,
                               known ? known->table.id : database_->find_table(name).value_or(0)};
  while (!parents.empty()) {
    auto [child, end] = children.equal_range(parents.back());
    for (parents.pop_back(); child != end; ++child) {
      if (found.insert(child->second).second) parents.push_back(child->second);
    }
  }
  return found;
}

bool DdlFollower::load_others(const RedoRow& row, const TableName& name,
                              const SideEffects& effects) {
  std::set<TableId> others;
  if (effects.cascades || effects.moves_rows || effects.replaces_partitions)
    others = descendants_of(row, name, effects.cascades);
  if (effects.exchanged) {
    others.merge(descendants_of(row, *effects.exchanged, false));
    if (const VersionRef version = history_.named(*effects.exchanged, commit_.scn))
      others.insert(version->table.id);
  }
  bool has_asked = false;
  for (const TableId table : others) {
    const VersionRef version = history_.at(table, commit_.scn + 1);
    if (!version) continue;
    ask_for_load(version, fmt::format("DDL on {} may have changed its rows", name.display()));
    has_asked = true;
  }
  return has_asked;
}

std::optional<TableId> DdlFollower::follow(const RedoRow& row) {
  using enum Ddl::Kind;
  const Ddl ddl = read_ddl(row.sql, std::string(row.owner));
  // What the server does by itself is a step of some statement that follows, or keeps the rows.
  if (ddl.kind == other || (row.info.starts_with("INTERNAL DDL") && ddl.kind != drop_table))
    return std::nullopt;
  if (ddl.kind == drop_index) {
    forget_index(ddl.name);
    return std::nullopt;
  }
  const SideEffects effects = side_effects_of(ddl, std::string(row.owner));
  const bool reaches_others = load_others(row, ddl.name, effects);
  // One transaction may have several statements on a table.
  VersionRef version = history_.named(ddl.name, commit_.scn + 1);
  if (version && version->from == commit_.scn && version->made_by != commit_.position)
    return version->table.id;
  if (!version) {
    const TableName& name = ddl.kind == rename_table ? ddl.new_name : ddl.name;
    if (!is_wanted(name)) return std::nullopt;
    if (ddl.kind == create_table) return create(ddl, id_of(row, name));
    if (ddl.kind == rename_table || ddl.kind == restore_table)
      start_over(nullptr, {id_of(row, name), name}, "a table that was not captured took its name");
    return std::nullopt;
  }
  if (version->state == State::unknown && ddl.kind != rename_table && ddl.kind != drop_table) {
    ask_for_load(version, kChangedWhileUnknown);
    return version->table.id;
  }
  switch (ddl.kind) {
    case rename_table: rename(version, ddl.new_name); break;
    case drop_table: drop(version); break;
    case alter_table: alter(version, ddl, effects); break;
    case restore_table: return std::nullopt;  // Its rows are deleted and inserted as usual.
    case truncate_table:
      // On the target its children still have their rows.
      if (reaches_others) {
        ask_for_load(version, "it was truncated with its children");
      } else {
        writer_.out().truncate({&writer_.layout_of(version).slot, 1});
      }
      break;
    default: put(*version, State::interpreted);
  }
  return version->table.id;
}

std::optional<TableId> DdlFollower::create(const Ddl& ddl, TableId id) {
  if (id == 0) return std::nullopt;
  TableVersion version;
  try {
    version.table = interpret_create(ddl);
  } catch (const MalformedBytes& error) {
    start_over(nullptr, {id, ddl.name}, error.what());
    return id;
  }
  version.table.id = id;
  if (!is_capturable(version.table)) return id;
  if (database_ != nullptr) {
    database_->require_faithful_redo(version.table);
    version.logged_at = database_->start_logging(id);
  }
  report(nullptr, {.after = writer_.definition_of(version.table)});
  put(std::move(version), State::interpreted);
  return id;
}

void DdlFollower::alter(const VersionRef& version, const Ddl& ddl, const SideEffects& effects) {
  Alteration altered;
  try {
    altered = interpret_alter(version->table, ddl);
    if (const auto why_not = altered.after.why_not_capturable()) throw MalformedBytes(*why_not);
  } catch (const MalformedBytes& error) {
    return start_over(version, version->table, error.what());
  }
  SchemaChange change = change_of(version->table, altered.after);
  change.renamed = std::move(altered.renamed);
  change.fills = std::move(altered.fills);
  for (const Column& column : change.after->schema.columns) {
    const Column* origin = change.origin_of(column);
    // A number may be spelt anew but is never rounded, which must do where there is no load.
    const bool are_numbers = origin != nullptr && origin->type.native.starts_with("NUMBER") &&
                             column.type.native.starts_with("NUMBER");
    if (origin != nullptr && !(are_numbers && database_ == nullptr) &&
        !keeps_values(origin->type, column.type))
      change.unlogged = fmt::format("the values of {} may have changed with its type", column.name);
  }
  if (database_ != nullptr) {
    database_->require_faithful_redo(altered.after);
    if (effects.replaces_partitions)
      change.unlogged = "partitions were replaced, and LogMiner no longer names their rows";
    if (effects.resumes_logging) change.unlogged = "it may have had direct loads while NOLOGGING";
  }
  put({std::move(altered.after), {}, {}, version->logged_at}, State::interpreted);
  if (!change.changes_nothing()) report(version, change);
}

void DdlFollower::rename(const VersionRef& version, const TableName& name) {
  TableVersion renamed = *version;
  renamed.table.name = name;
  SchemaChange change = change_of(version->table, renamed.table);
  const bool is_left = new_tables_ && !is_wanted(name);
  if (is_left) change.after->schema.id = 0;
  put(std::move(renamed), is_left ? State::gone : version->state);
  report(version, change);
}

void DdlFollower::drop(const VersionRef& version) {
  put(*version, State::gone);
  report(version, {writer_.definition_of(version->table)});
}

void DdlFollower::forget_index(const TableName& index) {
  for (const VersionRef& version : history_.all_at(commit_.scn)) {
    TableVersion changed = *version;
    const auto is_it = [&](const IndexDefinition& one) {
      return one.name == index.name && one.name != kKeyIndex;
    };
    if (version->table.name.schema != index.schema || version->state == State::unknown ||
        std::erase_if(changed.table.indexes, is_it) == 0)
      continue;
    const SchemaChange change = change_of(version->table, changed.table);
    put(std::move(changed), State::interpreted);
    report(version, change);
  }
}

/// The table is unknown from here until the dictionary is read, and a later load covers that gap.
void DdlFollower::start_over(const VersionRef& version, Table table, const std::string& why) {
  Sighting now;
  if (database_ != nullptr) now = database_->look_at(table.id);
  const bool goes_on = now.table && is_capturable(*now.table);
  if (goes_on) database_->require_faithful_redo(*now.table);
  if (!version && database_ != nullptr && !goes_on) return;
  if (!version && goes_on) {
    const TableName name = table.name;
    table = *now.table;
    table.name = name;
  }
  SchemaChange change = change_of(table, table);
  change.unlogged = why;
  if (!version) change.before.reset();
  report(version, change);
  put({std::move(table)}, State::unknown);
  if (goes_on) history_.put({{std::move(*now.table), State::seen, now.scn, 0, commit_.position}});
}

void DdlFollower::settle(TableId table, const Sighting& sighting) {
  const VersionRef version = history_.at(table, commit_.scn + 1);
  if (!version || version->state == State::unknown ||
      history_.has_version_after(table, sighting.scn))
    return;
  if (!sighting.table || sighting.table->name != version->table.name) {
    put(*version, State::gone);
    return writer_.out().diverge(
        writer_.layout_of(version).slot,
        sighting.table || database_->find_table(version->table.name)
            ? "it was replaced on the source without DDL, as by DBMS_REDEFINITION"
            : "it is no longer on the source, or this user may not read it");
  }
  SchemaChange change = change_of(version->table, *sighting.table);
  if (!have_same_rows(version->table, *sighting.table))
    change.unlogged = "its columns are not what the DDL in the redo says";
  const bool goes_on = is_capturable(*sighting.table);
  put({goes_on ? *sighting.table : version->table, {}, {}, version->logged_at},
      goes_on ? State::seen : State::unknown);
  if (!goes_on) change.unlogged = "it can no longer be captured";
  if (!change.changes_nothing()) report(version, change);
}

}  // namespace strait::oracle
