#include "connectors/mysql/source/definition.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "connectors/mysql/canonical.h"
#include "connectors/mysql/sql.h"
#include "connectors/mysql/sql_lexer.h"

namespace strait::mysql {
namespace {

/// The columns, indexes and constraints between the parentheses of CREATE TABLE.
std::vector<std::string> read_elements(Connection& connection, const TableName& table) {
  const std::string sql =
      connection.query("read a table's definition", "SHOW CREATE TABLE " + quote_table(table))
          .at(0)
          .text(1);
  std::vector<std::string> elements;
  SqlLexer words(sql);
  size_t start = 0;
  for (size_t depth = 0; !words.at_end();) {
    const Token word = words.take();
    if (depth == 1 && word.is_any({",", ")"})) {
      elements.emplace_back(absl::StripAsciiWhitespace(sql.substr(start, word.offset - start)));
      start = word.offset + 1;
    }
    if (word.is("(") && depth++ == 0) start = word.offset + 1;
    if (word.is(")") && --depth == 0) break;
  }
  return elements;
}

void read_actions(const std::string& element, SqlLexer& words, ForeignKey& key) {
  while (!words.at_end()) {
    const Token word = words.take();
    if (!word.is("ON")) continue;
    if (key.native_options.empty()) key.native_options = element.substr(word.offset);
    ReferentialAction& action = words.take().is("DELETE") ? key.on_delete : key.on_update;
    if (words.accept("CASCADE")) action = ReferentialAction::cascade;
    if (words.accept("SET") && words.accept("NULL")) action = ReferentialAction::set_null;
  }
}

/// information_schema shows the actions of foreign keys only to those who may write.
void add_native_element(const std::string& element, TableDefinition& definition) {
  SqlLexer words(element);
  const Token first = words.take();
  if (first.kind == Token::Kind::quoted_name)
    return definition.native_columns.push_back({first.text, element});
  if (first.is_any({"CONSTRAINT", "PERIOD"})) {
    const std::string name = words.take().text;
    const auto key = std::ranges::find(definition.foreign_keys, name, &ForeignKey::name);
    if (!words.accept("FOREIGN")) {
      definition.native_alterations.push_back(
          {"a constraint",
           "ADD " + element,
           {},
           first.is("PERIOD") ? "" : "DROP CONSTRAINT " + quote_identifier(name)});
    } else if (key != definition.foreign_keys.end()) {
      read_actions(element, words, *key);
    }
    return;
  }
  if (!first.is("KEY")) words.take();
  const std::string name = first.is("PRIMARY") ? "PRIMARY" : words.take().text;
  const auto index = std::ranges::find(definition.indexes, name, &IndexDefinition::name);
  if (index != definition.indexes.end()) index->native = element;
}

IndexDefinition definition_of(const DeclaredIndex& index, const TableSchema& schema) {
  using enum IndexDefinition::Kind;
  const bool portable =
      index.whole_columns && std::ranges::all_of(index.columns, [&](const auto& name) {
        return schema.find_column(name) != nullptr;
      });
  return {.name = index.name,
          .kind = index.primary  ? primary_key
                  : index.unique ? unique
                                 : plain,
          .columns = portable ? index.columns : std::vector<std::string>()};
}

}  // namespace

std::vector<std::string> key_of(std::span<const DeclaredColumn> columns,
                                std::span<const DeclaredIndex> indexes) {
  if (indexes.empty()) return {};
  const DeclaredIndex& first = indexes.front();
  const bool never_null = std::ranges::all_of(first.columns, [&](const std::string& name) {
    const DeclaredColumn* column = find_column(columns, name);
    return column != nullptr && !column->nullable;
  });
  const bool serves = first.primary || (first.unique && first.whole_columns && never_null);
  return serves ? first.columns : std::vector<std::string>();
}

TableSchema schema_of(const TableName& table, std::span<const DeclaredColumn> columns,
                      std::span<const std::string> key) {
  TableSchema schema{table_id(table), table};
  for (const DeclaredColumn& column : columns) {
    if (!column.generated)
      schema.columns.push_back({0, column.name, column.type.described, column.nullable});
  }
  for (const std::string& name : key) {
    if (const Column* column = schema.find_column(name)) {
      schema.key.push_back(static_cast<ColumnIndex>(column - schema.columns.data()));
    }
  }
  if (schema.key.size() != key.size()) schema.key.clear();
  return schema;
}

TableDefinition describe_table(Connection& connection, const TableName& table) {
  const std::vector<DeclaredIndex> indexes = read_indexes(connection, table);
  const std::vector<DeclaredColumn> columns = read_columns(connection, table);
  const DeclaredTable listed = read_table(connection, table).value_or(DeclaredTable());
  TableDefinition definition{.schema = schema_of(table, columns, key_of(columns, indexes)),
                             .estimated_rows = listed.estimated_rows,
                             .log_omits_cascades = true,
                             .dialect = connection.dialect()};
  for (const DeclaredColumn& column : columns) {
    if (column.generated) definition.generated_columns.push_back(column.name);
  }
  for (const DeclaredIndex& index : indexes) {
    definition.indexes.push_back(definition_of(index, definition.schema));
  }
  for (const DeclaredForeignKey& key : read_foreign_keys(connection, table)) {
    ForeignKey& added =
        definition.foreign_keys.emplace_back(key.name, key.columns, key.parent, key.parent_columns);
    for (const std::string& name : key.columns) {
      const DeclaredColumn* column = find_column(columns, name);
      const bool is_loose = column != nullptr && column->type.is_text() &&
                            !column->type.has_labels() && !has_exact_equality(*column);
      added.loose_equality |= is_loose;
      added.collations.push_back(is_loose ? column->collation : "");
    }
  }
  for (const std::string& element : read_elements(connection, table)) {
    add_native_element(element, definition);
  }
  definition.native_alterations.push_back(
      {kTableCollation, "COLLATE " + quote_identifier(listed.collation)});
  return definition;
}

}  // namespace strait::mysql
