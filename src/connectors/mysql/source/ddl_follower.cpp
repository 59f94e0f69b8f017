#include "connectors/mysql/source/ddl_follower.h"

#include "base/text.h"
#include "connectors/mysql/source/definition.h"
#include "connectors/mysql/source/interpreter.h"
#include "connectors/mysql/sql.h"
#include "connectors/mysql/target/state.h"

namespace strait::mysql {
namespace {

void give_name(TableDefinition& table, const TableName& name) {
  table.schema.name = name;
  table.schema.id = table_id(name);
}

}  // namespace

bool DdlFollower::is_wanted(const TableName& name) const {
  return name.schema == lookups_.database && !name.name.starts_with(kOwnPrefix) &&
         lookups_.new_tables->selects(name);
}

/// Also one whose facts start later, as it was set up ahead of the stream.
const TableFacts* DdlFollower::known(const TableName& name) const {
  if (name.schema != lookups_.database) return nullptr;
  const TableFacts* facts = facts_.find(name.name, position_);
  return facts != nullptr || !facts_.has(name.name) ? facts : &facts_.at(name.name, position_);
}

TableDefinition DdlFollower::definition_of(const TableName& name, const TableFacts& facts) {
  return facts.definition.value_or(TableDefinition{schema_of(name, facts.columns, facts.key)});
}

void DdlFollower::put(const TableName& name, TableFacts facts) {
  facts.from = position_;
  facts.is_pinned = false;
  facts_.put(name.name, std::move(facts));
}

std::vector<SchemaChange> DdlFollower::follow(const TableEffect& effect, const Position& position) {
  position_ = position;
  std::vector<SchemaChange> changes;
  const auto add = [&](std::optional<SchemaChange> change) {
    if (change) changes.push_back(std::move(*change));
  };
  const TableFacts* facts = known(effect.table);
  if (facts != nullptr && facts->is_absent) facts = nullptr;
  if (effect.kind == TableEffect::Kind::creates) {
    add(create(effect));
  } else if (facts != nullptr && effect.drops) {
    add(SchemaChange{definition_of(effect.table, *facts)});
    put(effect.table, {.is_absent = true});
  } else if (facts != nullptr && !effect.takes_name) {
    add(alter(effect));
  }
  if (effect.new_name && *effect.new_name != effect.table)
    add(rename(effect.table, *effect.new_name));
  return changes;
}

/// For a table whose columns or rows the log does not tell.
SchemaChange DdlFollower::arrive(const TableName& name, std::string how) {
  TableFacts facts{.columns = lookups_.read_columns(name), .is_guess = true};
  SchemaChange change{.after = definition_of(name, facts), .unlogged = std::move(how)};
  put(name, std::move(facts));
  return change;
}

std::optional<SchemaChange> DdlFollower::create(const TableEffect& effect) {
  const TableName& name = effect.table;
  if (!is_wanted(name) || !effect.is_capturable ||
      (effect.may_exist && facts_.find(name.name, position_) != nullptr))
    return std::nullopt;
  if (effect.may_exist && lookups_.new_tables->some_await_a_load)
    return arrive(name, "it may have been there, with rows, before CREATE TABLE IF NOT EXISTS");
  if (effect.adds_cascades)
    return arrive(name, "the log lacks the rows that its foreign keys change");
  if (effect.like) {
    const TableFacts* model = effect.like->schema == lookups_.database
                                  ? facts_.find(effect.like->name, position_)
                                  : nullptr;
    if (model == nullptr || !model->definition)
      return arrive(name, "it copies a table that is not captured");
    TableFacts facts = *model;
    give_name(*facts.definition, name);
    facts.definition->foreign_keys.clear();
    facts.cascading_keys.clear();
    // The server names its checks anew.
    std::erase_if(facts.definition->native_alterations,
                  [](const auto& part) { return !part.undo.empty(); });
    SchemaChange change{.after = facts.definition};
    put(name, std::move(facts));
    return change;
  }
  TableDefinition empty{
      .schema = TableSchema{table_id(name), name},
      .log_omits_cascades = true,
      .dialect = lookups_.dialect,
      .native_alterations = {
          {kTableCollation, "COLLATE " + quote_identifier(lookups_.read_collation())}}};
  auto result = interpret_create(std::move(empty), effect.steps, lookups_.flavor);
  if (!result) return arrive(name, "only the server can tell what its statement made of it");
  put(name, std::move(result->facts));
  return std::move(result->change);
}

std::optional<SchemaChange> DdlFollower::alter(const TableEffect& effect) {
  if (effect.new_name && effect.steps.empty() && effect.how.empty()) return std::nullopt;
  TableFacts before = *known(effect.table);
  const bool is_exact = before.definition && before.from <= position_;
  auto result = is_exact ? interpret_alter(before, effect.steps, lookups_.flavor) : std::nullopt;
  TableEffect judged = effect;
  if (result) judged.columns.clear();  // Their names no longer have to tell them apart.
  std::optional<std::string> how = judge_alter(before, judged, position_);
  if (!effect.how.empty()) how = effect.how;
  if (!result) {
    const TableDefinition table = definition_of(effect.table, before);
    if (before.from <= position_)
      put(effect.table, {.columns = before.columns, .key = before.key, .is_guess = true});
    return SchemaChange{.before = table,
                        .after = table,
                        .unlogged = how.value_or("only the server can tell what ALTER made of it")};
  }
  std::erase_if(result->facts.defaults, [&](const auto& entry) {
    return std::ranges::count(effect.defaults, ascii_lower(entry.first)) > 0;
  });
  for (const std::string& name : effect.dropped_constraints)
    result->facts.cascading_keys.erase(name);
  if (effect.adds_cascades) result->facts.cascading_keys.insert("");
  put(effect.table, std::move(result->facts));
  SchemaChange& change = result->change;
  if (how) change.unlogged = how;
  if (change.changes_nothing()) return std::nullopt;
  return std::move(change);
}

std::optional<SchemaChange> DdlFollower::rename(const TableName& from, const TableName& to) {
  const TableFacts* found = known(from);
  if (found == nullptr || found->is_absent) {
    if (!is_wanted(to)) return std::nullopt;
    return arrive(to, "a table that was not captured took its name");
  }
  TableFacts facts = *found;
  SchemaChange change{definition_of(from, facts), definition_of(from, facts)};
  give_name(*change.after, to);
  if (facts.from > position_)
    facts = {.columns = facts.columns, .key = facts.key, .is_guess = true};
  put(from, {.is_absent = true});
  if (!is_wanted(to)) {
    change.after->schema.id = 0;
    return change;
  }
  if (facts.definition) give_name(*facts.definition, to);
  facts_.carry_old_rows(from.name, to.name);
  put(to, std::move(facts));
  return change;
}

std::optional<SchemaChange> DdlFollower::catch_up(const TableFacts& told) const {
  const TableFacts* facts = facts_.find(told.definition->schema.name.name, told.from);
  if (facts == nullptr || !facts->definition || facts->definition == told.definition)
    return std::nullopt;
  SchemaChange change{facts->definition, told.definition};
  const auto is_new = [&](const Column& column) { return change.origin_of(column) == nullptr; };
  if (!change.dropped_columns().empty() ||
      std::ranges::any_of(change.after->schema.columns, is_new))
    change.unlogged = "its columns changed without a statement in the log";
  return change;
}

}  // namespace strait::mysql
