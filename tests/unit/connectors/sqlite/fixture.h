#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "connectors/sqlite/scratch_database.h"
#include "connectors/sqlite/target.h"

namespace strait::testing {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// The text of the Error that `action` throws, or nothing.
template <typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

inline Column column(std::string name, LogicalType type = LogicalType::text) {
  return {.name = std::move(name), .type = {.logical = type}};
}

inline TablePlan plan(const std::string& name, std::vector<Column> columns,
                      std::vector<IndexDefinition> indexes = {}) {
  return {.definition = {.schema = {.name = {"public", name}, .columns = std::move(columns)},
                         .indexes = std::move(indexes)},
          .target = {"", name}};
}

/// A target that holds the lease on a new file.
class SqliteFixture : public ::testing::Test {
 protected:
  /// A null pointer stands for NULL.
  using Texts = std::vector<const char*>;

  SqliteFixture() { target->take_over({"pipe", "first"}); }

  std::unique_ptr<Target> open() { return sqlite::open_target(file.path(), stop.get_token()); }

  /// Binds source columns of these types to the first columns of table t.
  TableBinding bind(const std::vector<LogicalType>& types,
                    const std::vector<ColumnIndex>& key = {}) {
    TableBinding binding{.target = target->describe({"", "t"}).value(),
                         .match = key,
                         .match_is_unique = !key.empty()};
    TableSchema schema{.name = {"public", "t"}, .key = key};
    for (size_t i = 0; i < types.size(); ++i) {
      schema.columns.push_back(column(binding.target.columns[i].name, types[i]));
      binding.target_index.push_back(i);
      if (key.empty()) binding.match.push_back(static_cast<ColumnIndex>(i));
    }
    binding.source = std::make_shared<TableSchema>(schema);
    return binding;
  }

  static std::vector<Value> values(const Texts& texts) {
    std::vector<Value> row;
    for (const char* text : texts) row.push_back(text != nullptr ? Value(text) : Value::null());
    return row;
  }

  /// Commits one change and returns the error, if any.
  std::string change(const TableBinding& binding, RowSet::Kind kind, const Texts& before,
                     const Texts& after = {}) {
    const std::vector<Value> old_row = values(before);
    const std::vector<Value> new_row = values(after);
    std::vector<ColumnIndex> columns(after.size());
    std::iota(columns.begin(), columns.end(), 0);
    const RowChange row{old_row.data(), new_row.data()};
    const std::string error = error_of([&] {
      target->begin();
      target->table_writer(binding)->write({kind, columns, {&row, 1}});
      target->commit({}, Durability::deferred);
    });
    target->rollback();
    return error;
  }

  std::string insert(const TableBinding& binding, const Texts& row) {
    return change(binding, RowSet::Kind::insert, {}, row);
  }

  ScratchDatabase file;
  std::stop_source stop;
  std::unique_ptr<Target> target = open();
};

}  // namespace strait::testing
