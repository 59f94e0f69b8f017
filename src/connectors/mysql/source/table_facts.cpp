#include "connectors/mysql/source/table_facts.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/crypto.h"
#include "base/json_limits.h"
#include "base/text.h"
#include "connectors/mysql/canonical.h"
#include "connectors/mysql/server_error.h"
#include "connectors/mysql/source/definition.h"
#include "connectors/mysql/source/redefinition.h"
#include "connectors/mysql/sql.h"
#include "model/model_json.h"

namespace strait::mysql {
namespace {

using Json = nlohmann::json;

/// The number is the version of the entries' format.
const std::string kPrefix = "mysql.table.1/";
const std::string kOldRowsPrefix = "mysql.old-rows.1/";

bool is_marked(const TableFacts::Marks& marks, const std::string& name, std::string_view position) {
  const auto mark = marks.find(ascii_lower(name));
  return mark != marks.end() && mark->second <= position;
}

Json facts_to_json(const TableFacts& facts) {
  Json columns = Json::array();
  for (const DeclaredColumn& column : facts.columns) {
    Json& entry = columns.emplace_back(Json{{"name", column.name},
                                            {"type", column.type.spelling},
                                            {"charset", column.type.charset},
                                            {"nullable", column.nullable},
                                            {"auto_increment", column.auto_increment},
                                            {"generated", column.generated}});
    if (const auto value = facts.defaults.find(column.name); value != facts.defaults.end()) {
      entry["default"] = value->second ? Json(crypto::to_hex(*value->second)) : Json();
    }
  }
  return {{"from", facts.from},
          {"columns", columns},
          {"key", facts.key},
          {"cascading_keys", facts.cascading_keys},
          {"altered", facts.altered ? Json(*facts.altered) : Json()},
          {"changed_columns", facts.changed_columns},
          {"changed_defaults", facts.changed_defaults},
          {"definition", facts.definition ? Json(*facts.definition) : Json()},
          {"is_absent", facts.is_absent},
          {"is_guess", facts.is_guess},
          {"is_pinned", facts.is_pinned}};
}

TableFacts facts_from_json(const Json& stored, Flavor flavor) {
  TableFacts facts{.from = stored.at("from"),
                   .key = stored.at("key"),
                   .cascading_keys = stored.at("cascading_keys"),
                   .changed_columns = stored.at("changed_columns"),
                   .changed_defaults = stored.at("changed_defaults"),
                   .is_absent = stored.value("is_absent", false),
                   .is_guess = stored.value("is_guess", false),
                   .is_pinned = stored.value("is_pinned", false)};
  if (!stored.value("definition", Json()).is_null())
    facts.definition = stored["definition"].get<TableDefinition>();
  if (!stored.at("altered").is_null()) facts.altered = stored.at("altered");
  for (const Json& column : stored.at("columns")) {
    facts.columns.push_back(
        {.name = column.at("name"),
         .type = parse_type(column.at("type").get<std::string>(), column.at("charset"), flavor),
         .nullable = column.at("nullable"),
         .auto_increment = column.at("auto_increment"),
         .generated = column.at("generated")});
    if (!column.contains("default")) continue;
    auto& value = facts.defaults[facts.columns.back().name];
    if (!column["default"].is_null())
      value = absl::HexStringToBytes(column["default"].get<std::string>());
  }
  return facts;
}

std::string serialize(const std::vector<TableFacts>& versions) {
  Json list = Json::array();
  for (const TableFacts& facts : versions) list.push_back(facts_to_json(facts));
  return list.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// The catalog's text rounds floats and loses characters, so this asks DEFAULT(), which needs a
/// row. An outer join makes one, and LIMIT stores it, without which NOT NULL columns would answer
/// NULL.
void read_defaults(Connection& connection, ServerCharsets& charsets, const TableName& table,
                   TableFacts& facts) {
  RowReader reader(table, charsets);
  std::vector<const DeclaredColumn*> columns;
  std::string list;
  for (const DeclaredColumn& column : facts.columns) {
    if (!column.has_constant_default) continue;
    const std::string name = "t." + quote_identifier(column.name);
    reader.add(column, fmt::format("DEFAULT({})", name));
    list += (list.empty() ? "" : ", ") + name;
    columns.push_back(&column);
  }
  if (columns.empty()) return;
  const std::string sql = fmt::format(
      "SELECT {} FROM (SELECT {} FROM (SELECT 1) AS one LEFT JOIN {} AS t ON false LIMIT 1) AS t",
      reader.select_list(), list, quote_table(table));
  connection.stream("read a table's defaults", sql, [&](Row selected) {
    const Row row = reader.convert(selected);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (row[i].has_bytes()) {
        facts.defaults[columns[i]->name] = row[i].bytes();
      } else if (columns[i]->nullable) {
        facts.defaults[columns[i]->name] = std::nullopt;
      }
    }
  });
}

/// Null also when an earlier statement has changed it.
const DeclaredColumn* column_before(const TableFacts& facts, const std::string& name,
                                    const Position& position) {
  const auto mark = facts.changed_columns.find(name);
  const bool is_stale = mark != facts.changed_columns.end() && mark->second < position;
  return is_stale ? nullptr : find_column(facts.columns, name);
}

/// Marks the columns that an ALTER changes. Returns how it may have changed their values unseen.
std::optional<std::string> mark_columns(TableFacts& facts, const TableEffect& effect,
                                        const Position& position) {
  std::optional<std::string> how;
  std::map<std::string, size_t> changes;
  for (const std::string& name : effect.columns) ++changes[name];
  for (const auto& [name, definition] : effect.redefinitions) {
    const DeclaredColumn* before = column_before(facts, name, position);
    const Redefinition result = before != nullptr
                                    ? judge_redefinition(*before, definition, effect.is_strict)
                                    : Redefinition::may_alter_values;
    if (result == Redefinition::may_alter_values) {
      how = fmt::format("its column {} was changed in a way that may have rewritten its values{}",
                        name, effect.is_strict ? "" : ", outside strict mode");
    }
    if (result != Redefinition::restates) changes.emplace(name, 1);
    facts.changed_defaults.emplace(name, position);
  }
  for (const std::string& name : effect.new_primary_key) {
    const DeclaredColumn* before = column_before(facts, name, position);
    if (before != nullptr ? fills_nulls(*before, effect.is_strict) : !effect.is_strict) {
      how = fmt::format("its new primary key may have put values for NULL in column {}", name);
    }
  }
  for (const auto& [name, count] : changes) {
    const Position& first = facts.changed_columns.emplace(name, position).first->second;
    if (count > 1 || first < position) {
      how = fmt::format(
          "its column {} was changed twice, perhaps to its old form with other values", name);
    }
  }
  for (const std::string& name : effect.defaults) facts.changed_defaults.emplace(name, position);
  return how;
}

std::optional<std::string> mark_alter(TableFacts& facts, const TableEffect& effect,
                                      const Position& position) {
  if (!facts.altered) facts.altered = position;
  std::optional<std::string> how = mark_columns(facts, effect, position);
  const bool drops_cascades =
      std::ranges::any_of(effect.dropped_constraints, [&](const auto& name) {
        return facts.cascading_keys.contains(name) || facts.cascading_keys.contains("");
      });
  if (effect.adds_cascades) facts.cascading_keys.insert("");
  if (effect.adds_cascades || drops_cascades) {
    how = "its foreign keys' actions changed, and the log lacks the rows that those change";
  }
  return how;
}

template <typename Versions>
auto& version_at(Versions& versions, std::string_view position) {
  return *std::find_if(versions.rbegin(), versions.rend() - 1,
                       [&](const TableFacts& facts) { return facts.from <= position; });
}

}  // namespace

const DeclaredColumn* TableFacts::column_at(const std::string& name,
                                            std::string_view position) const {
  return is_guess || is_marked(changed_columns, name, position) ? nullptr
                                                                : find_column(columns, name);
}

Value TableFacts::default_at(const std::string& name, std::string_view position) const {
  const auto found = defaults.find(name);
  if (found == defaults.end() || is_marked(changed_columns, name, position) ||
      is_marked(changed_defaults, name, position)) {
    return Value::absent();
  }
  return found->second ? Value(*found->second) : Value::null();
}

std::optional<TableFacts> read_facts(Connection& connection, ServerCharsets& charsets,
                                     const TableName& table) try {
  TableFacts facts{.columns = read_columns(connection, table)};
  if (facts.columns.empty()) return std::nullopt;
  TableDefinition& definition = facts.definition.emplace(describe_table(connection, table));
  definition.estimated_rows = 0;
  for (const ColumnIndex column : definition.schema.key) {
    facts.key.push_back(definition.schema.columns[column].name);
  }
  for (const ForeignKey& key : definition.foreign_keys) {
    if (key.on_delete != ReferentialAction::none || key.on_update != ReferentialAction::none) {
      facts.cascading_keys.insert(ascii_lower(key.name));
    }
  }
  read_defaults(connection, charsets, table, facts);
  return facts;
} catch (const ServerError& error) {
  if (!error.lacks_object()) throw;
  return std::nullopt;
}

FactBook::FactBook(Ledger& ledger, Flavor flavor) : ledger_(ledger) {
  for (const auto& [table, stored] : ledger.list(kPrefix)) try {
      const Json list = parse_stored_json(stored, "it");
      versions_[table] = {facts_from_json(list.at(0), flavor)};
      for (size_t i = 1; i < list.size(); ++i)
        versions_[table].push_back(facts_from_json(list[i], flavor));
    } catch (const std::exception&) {
      throw Error("cannot read the home's notes on table " + table, "they are damaged",
                  "restore the home, or run `strait remove` and start afresh");
    }
}

bool FactBook::keeps_old_rows(Ledger& ledger, const std::string& table) {
  return ledger.get(kOldRowsPrefix + table).has_value();
}

void FactBook::keep_old_rows(Ledger& ledger, const std::string& table) {
  ledger.update({{kOldRowsPrefix + table, "whole"}});
}

std::vector<std::string> FactBook::tables() const {
  std::vector<std::string> names;
  names.reserve(versions_.size());
  for (const auto& [name, versions] : versions_) names.push_back(name);
  return names;
}

const TableFacts& FactBook::at(const std::string& table, std::string_view position) const {
  return version_at(versions_.at(table), position);
}

const TableFacts* FactBook::find(const std::string& table, std::string_view position) const {
  if (!versions_.contains(table)) return nullptr;
  const TableFacts& facts = at(table, position);
  return facts.is_absent || facts.from > position ? nullptr : &facts;
}

bool FactBook::has(const std::string& table) const {
  return versions_.contains(table) && !versions_.at(table).back().is_absent;
}

void FactBook::put(const std::string& table, TableFacts facts) {
  std::vector<TableFacts>& versions = versions_[table];
  std::erase_if(versions, [&](const TableFacts& later) { return later.from >= facts.from; });
  versions.push_back(std::move(facts));
  unsaved_.insert(table);
}

void FactBook::keep_only(const std::set<std::string>& tables) {
  for (const std::string& table : this->tables()) {
    if (tables.contains(table)) continue;
    versions_.erase(table);
    unsaved_.insert(table);
  }
}

void FactBook::rewind(const Position& resume) {
  std::set<std::string> kept;
  for (auto& [table, versions] : versions_) {
    const size_t count = versions.size();
    std::erase_if(versions, [&](const TableFacts& facts) {
      return !facts.is_pinned && !facts.from.empty() && facts.from >= resume;
    });
    while (versions.size() > 1 && versions[1].from < resume) versions.erase(versions.begin());
    if (versions.size() != count) unsaved_.insert(table);
    if (!std::ranges::all_of(versions, &TableFacts::is_absent)) kept.insert(table);
  }
  keep_only(kept);
}

void FactBook::save() {
  Ledger::Changes changes;
  for (const std::string& table : std::exchange(unsaved_, {})) {
    auto& entry = changes[kPrefix + table];
    if (versions_.contains(table)) entry = serialize(versions_.at(table));
  }
  if (!changes.empty()) ledger_.update(changes);
}

std::optional<std::string> judge_alter(TableFacts facts, const TableEffect& effect,
                                       const Position& position) {
  return mark_alter(facts, effect, position);
}

std::optional<std::string> FactBook::note_alter(const std::string& table, const TableEffect& effect,
                                                const Position& position) {
  unsaved_.insert(table);
  TableFacts& facts = version_at(versions_.at(table), position);
  facts.definition.reset();
  return mark_alter(facts, effect, position);
}

bool FactBook::settle(const std::string& table, TableFacts facts, const Position& durable) {
  std::vector<TableFacts>& versions = versions_.at(table);
  TableFacts known = version_at(versions, facts.from);
  known.from = facts.from;
  known.is_pinned = false;
  if (facts_to_json(known) == facts_to_json(facts)) return false;
  put(table, std::move(facts));
  while (versions.size() > 1 && versions[1].from < durable) versions.erase(versions.begin());
  return true;
}

}  // namespace strait::mysql
