#include "apply/random_history.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace strait::testing {
namespace {

constexpr size_t kTables = 3;
constexpr size_t kTransactions = 25;

// a and b may be the key, u and p may be unique, and ref may refer to t0. The tables also have a
// column called `local`, which the source's log does not show.
constexpr std::array kColumns = {"a", "b", "u", "p", "ref", "note"};
constexpr size_t kWidth = kColumns.size();

std::string column_list(std::string_view prefix = "") {
  return fmt::format("{}{}", prefix, fmt::join(kColumns, ", " + std::string(prefix)));
}

std::string random_value(Dice& dice, std::string_view column) {
  if (column == "a") return std::to_string(dice.below(12));
  if (column == "b") {
    // '' and '1' make composite keys whose parts run together: (1, '1') and (11, '').
    return std::array{"'a'", "'A'", "'b'", "'B'", "'c'", "''", "'1'"}[dice.below(7)];
  }
  if (dice.one_in(4)) return "NULL";
  return column == "note" ? fmt::format("'n{}'", dice.below(3)) : std::to_string(dice.below(12));
}

std::string random_row(Dice& dice) {
  std::vector<std::string> values;
  values.reserve(kWidth);
  for (const char* column : kColumns) values.push_back(random_value(dice, column));
  return fmt::to_string(fmt::join(values, ", "));
}

struct RandomTable {
  TableSchema schema;
  std::string model_sql;
  std::string target_sql;
};

/// Table 0 always has the key `a`, so that the others can refer to it.
RandomTable random_table(Dice& dice, size_t number) {
  RandomTable table{.schema = {.id = number + 1, .name = {"", fmt::format("t{}", number)}}};
  const std::string& name = table.schema.name.name;
  for (const std::string column : kColumns) {
    const bool is_text = column == "b" || column == "note";
    table.schema.columns.push_back(
        {.name = column, .type = {is_text ? LogicalType::text : LogicalType::integer}});
  }
  const std::array<std::vector<ColumnIndex>, 5> keys = {{{0}, {0, 1}, {0, 1}, {1}, {}}};
  table.schema.key = keys[number == 0 ? 0 : dice.below(keys.size())];

  std::string columns = "a INTEGER NOT NULL, b TEXT NOT NULL";
  if (dice.one_in(4)) columns += " COLLATE NOCASE";
  columns += dice.one_in(2) ? ", u INTEGER UNIQUE" : ", u INTEGER";
  columns += ", p INTEGER, ref INTEGER";
  if (number > 0 && dice.one_in(3)) columns += " REFERENCES t0 ON DELETE CASCADE ON UPDATE CASCADE";
  columns += ", note TEXT, local TEXT DEFAULT 'new'";

  std::vector<const char*> key_names;
  key_names.reserve(table.schema.key.size());
  for (const ColumnIndex index : table.schema.key) key_names.push_back(kColumns[index]);
  const std::string key =
      key_names.empty() ? "" : fmt::format(", PRIMARY KEY ({})", fmt::join(key_names, ", "));
  const std::string partial =
      dice.one_in(3) ? fmt::format("CREATE UNIQUE INDEX {0}_p ON {0} (p) WHERE note = 'n0';", name)
                     : "";
  const auto create = [&](std::string_view with_key, std::string_view options) {
    return fmt::format("DROP TABLE IF EXISTS {0}; CREATE TABLE {0} ({1}{2}) {3}; {4}", name,
                       columns, with_key, options, partial);
  };
  table.model_sql = create(key, "");
  const bool target_has_key = !key.empty() && !dice.one_in(8);
  table.target_sql =
      target_has_key ? create(key, dice.one_in(3) ? "WITHOUT ROWID" : "") : create("", "");
  return table;
}

std::string logging_triggers(size_t table) {
  const auto trigger = [&](std::string_view event, std::string_view from, std::string_view to) {
    return fmt::format(
        "CREATE TRIGGER t{0}_{1} AFTER {1} ON t{0} BEGIN "
        "INSERT INTO log VALUES ({0}, '{2}', {3}, {4}); END;",
        table, event, event.front(), column_list(from), column_list(to));
  };
  return trigger("INSERT", "new.", "new.") + trigger("UPDATE", "old.", "new.") +
         trigger("DELETE", "old.", "old.");
}

/// A few statements on one table, which may well break a constraint.
std::string random_step(Dice& dice, const std::string& table) {
  const auto some_row = [&] {
    return fmt::format("rowid = (SELECT rowid FROM {} WHERE a >= {} ORDER BY a LIMIT 1)", table,
                       dice.below(12));
  };
  const auto set_random = [&](const char* column) {
    const std::string value = random_value(dice, column);
    return fmt::format("UPDATE {} SET {} = {} WHERE {};", table, column, value, some_row());
  };
  const auto insert = [&](const std::string& values) {
    return fmt::format("INSERT INTO {} ({}) VALUES ({});", table, column_list(), values);
  };
  const size_t x = dice.below(12);
  const size_t y = dice.below(12);
  const char* unique = std::array{"a", "u", "p"}[dice.below(3)];
  const auto move = [&](size_t from, size_t to) {
    return fmt::format("UPDATE {0} SET {1} = {3} WHERE {1} = {2};", table, unique, from, to);
  };
  const auto copy_row = [&] {
    return fmt::format("DELETE FROM saved; INSERT INTO saved SELECT {} FROM {} WHERE a = {};",
                       column_list(), table, x);
  };
  const std::string restore =
      fmt::format("INSERT INTO {} ({}) SELECT * FROM saved;", table, column_list());
  const std::string remove = fmt::format("DELETE FROM {} WHERE a = {};", table, x);

  switch (dice.below(24)) {
    case 0: return move(x, 99) + move(y, x) + move(99, y);  // A swap.
    case 1: return move(x, 12 + y) + move(y, x);            // A hand-over.
    case 2: return move(x, 99) + move(99, y);               // A chain.
    case 3: return copy_row() + remove + restore;
    case 4: return copy_row() + restore;  // Duplicates, where there is no key.
    case 5: return insert(fmt::format("{}, 'z', NULL, NULL, NULL, NULL", x)) + remove;
    case 6:
    case 7: return fmt::format("DELETE FROM {} WHERE {};", table, some_row());
    case 8:
    case 9:
    case 10:
    case 11:
    case 12: return insert(random_row(dice));
    case 13:
    case 14: return fmt::format("UPDATE {} SET note = 'n{}' WHERE a <= {};", table, y % 3, x / 3);
    default: return set_random(kColumns[dice.below(kWidth)]);
  }
}

/// Runs all of the statements, or none when one breaks a constraint.
void try_step(ScratchDatabase& model, const std::string& statements) {
  model.sql("SAVEPOINT step");
  const int code = sqlite3_exec(model.connection(), statements.c_str(), nullptr, nullptr, nullptr);
  if (code != SQLITE_OK && code != SQLITE_CONSTRAINT) throw std::runtime_error(statements);
  model.sql(code == SQLITE_OK ? "RELEASE step" : "ROLLBACK TO step; RELEASE step");
}

/// Encodes one row of the model's log, leaving out at random what a source may leave out.
void add_change(ChunkBuilder& builder, const SchemaSet& schemas, Dice& dice,
                const std::string& logged) {
  const std::vector<std::string> fields = absl::StrSplit(logged, '|');
  const auto slot = static_cast<SchemaSlot>(std::stoi(fields[0]));
  const auto kind = static_cast<RecordKind>(fields[1][0]);
  const std::vector<ColumnIndex>& key = schemas[slot]->key;
  std::vector<Value> before;
  std::vector<Value> after;
  bool key_changed = false;
  for (size_t i = 0; i < kWidth; ++i) {
    const auto value = [](const std::string& text) {
      return text == "NULL" ? Value::null() : Value(text);
    };
    const Value old_value = value(fields[2 + i]);
    const Value new_value = value(fields[2 + kWidth + i]);
    const bool in_key = std::ranges::count(key, i) > 0;
    const bool unsent =
        kind == RecordKind::update && !in_key && old_value == new_value && dice.one_in(2);
    key_changed |= in_key && old_value != new_value;
    before.push_back(in_key || key.empty() ? old_value : Value::absent());
    after.push_back(unsent ? Value::absent() : new_value);
  }
  if (kind == RecordKind::remove) after.clear();
  if (kind == RecordKind::insert || (kind == RecordKind::update && !key.empty() && !key_changed)) {
    before.clear();
  }
  builder.change(kind, slot, before, after);
}

void create_tables(RandomHistory& history, ScratchDatabase& model, Dice& dice) {
  model.sql(fmt::format(
      "DROP TABLE IF EXISTS t2; DROP TABLE IF EXISTS t1; CREATE TABLE IF NOT EXISTS saved ({});"
      "CREATE TABLE IF NOT EXISTS log (slot, kind, {}, {})",
      column_list(), column_list("old_"), column_list("new_")));
  for (size_t number = 0; number < kTables; ++number) {
    RandomTable table = random_table(dice, number);
    const std::string name = table.schema.name.name;
    model.sql(table.model_sql);
    for (int row = 0; row < 10; ++row) {
      // `local` shows whether a row was kept or made anew. Equal keyless rows cannot show that.
      const std::string local = table.schema.key.empty() ? "new" : fmt::format("first {}", row);
      try_step(model,
               fmt::format("INSERT INTO {} VALUES ({}, '{}')", name, random_row(dice), local));
    }
    history.target_setup += table.target_sql;
    for (const std::string& values :
         model.sql(fmt::format("SELECT printf('%d, %Q, %Q, %Q, %Q, %Q, %Q', {}, local) FROM {}",
                               column_list(), name))) {
      history.target_setup += fmt::format("INSERT INTO {} VALUES ({});", name, values);
    }
    model.sql(logging_triggers(number));
    history.schemas->push_back(std::make_shared<TableSchema>(std::move(table.schema)));
  }
  model.sql("DELETE FROM log");
}

}  // namespace

RandomHistory::RandomHistory(ScratchDatabase& model, Dice& dice) {
  model.sql("PRAGMA foreign_keys = ON; BEGIN");
  create_tables(*this, model, dice);
  states[""] = dump(model);

  ChunkBuilder builder;
  const auto cut = [&] {
    chunks.push_back(builder.take());
    chunks.back().schemas = schemas;
  };
  for (size_t number = 1; number <= kTransactions; ++number) {
    // A trail block ends between transactions or holds no commit.
    const bool spans_blocks = dice.one_in(4);
    if (spans_blocks && builder.size() > 0) cut();
    const Position position = fmt::format("{:04}", 2 * number);
    builder.begin({.position = position, .transaction_id = number});
    for (size_t steps = 1 + dice.below(6); steps > 0; --steps) {
      const auto slot = static_cast<SchemaSlot>(dice.below(kTables));
      const std::string& table = (*schemas)[slot]->name.name;
      const bool truncates = dice.one_in(80);
      if (truncates) {
        // What cascades to other tables stays in the log.
        model.sql(fmt::format("DELETE FROM {}; DELETE FROM log WHERE slot = {}", table, slot));
        builder.truncate({&slot, 1});
      } else {
        try_step(model, random_step(dice, table));
      }
      for (const std::string& logged : model.sql("SELECT * FROM log; DELETE FROM log")) {
        add_change(builder, *schemas, dice, logged);
        if (spans_blocks && dice.one_in(3)) cut();
      }
    }
    const Position resume = fmt::format("{:04}", 2 * number + 1);
    builder.commit(resume);
    states[resume] = dump(model);
    if (number == kTransactions || dice.one_in(2)) cut();
  }
  model.sql("COMMIT");
}

Rows RandomHistory::dump(ScratchDatabase& database) const {
  std::string queries;
  for (const SchemaRef& schema : *schemas) {
    queries += fmt::format("SELECT '{0}', * FROM {0};", schema->name.name);
  }
  Rows rows = database.sql(queries);
  std::ranges::sort(rows);
  return rows;
}

std::string RandomHistory::random_drift(Dice& dice) const {
  const std::string& table = (*schemas)[dice.below(kTables)]->name.name;
  const std::string a = random_value(dice, "a");
  if (dice.one_in(2)) return fmt::format("DELETE FROM {} WHERE a = {}", table, a);
  return fmt::format("INSERT OR IGNORE INTO {} (a, b) VALUES ({}, {})", table, a,
                     random_value(dice, "b"));
}

}  // namespace strait::testing
