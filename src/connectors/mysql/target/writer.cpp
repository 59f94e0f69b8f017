#include "connectors/mysql/target/writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/wait.h"
#include "connectors/mysql/canonical.h"
#include "connectors/mysql/target/row_sql.h"

namespace strait::mysql {
namespace {

/// Beyond some thousands, the optimizer gives up on the index.
constexpr size_t kMostKeysInStatement = 900;

/// Builds statements of a head, items and a tail, each as large as is good for the server.
class ListStatement {
 public:
  /// Takes a statement and the number of its items.
  using Sink = std::function<void(const std::string& sql, size_t items)>;

  ListStatement(const Session& session, std::string head, std::string_view between,
                std::string tail, size_t most_items, Sink sink)
      : sql_(std::move(head)),
        head_size_(sql_.size()),
        between_(between),
        tail_(std::move(tail)),
        most_items_(most_items),
        most_bytes_(std::min(Session::kStatementSize, session.connection().max_packet_size() / 2)),
        sink_(std::move(sink)) {}

  template <typename Append>
  void add(const Append& append) {
    const size_t before = sql_.size();
    if (items_ > 0) sql_ += between_;
    append(sql_);
    if (items_ > 0 && sql_.size() > most_bytes_) {
      const std::string item = sql_.substr(before + between_.size());
      sql_.resize(before);
      finish();
      sql_ += item;
    }
    if (++items_ == most_items_) finish();
  }

  void finish() {
    if (items_ == 0) return;
    sink_(sql_ += tail_, std::exchange(items_, 0));
    sql_.resize(head_size_);
  }

 private:
  std::string sql_;
  size_t head_size_;
  std::string_view between_;
  std::string tail_;
  size_t most_items_;
  size_t most_bytes_;
  Sink sink_;
  size_t items_ = 0;
};

class MysqlTableWriter final : public TableWriter {
 public:
  MysqlTableWriter(Session& session, ServerCharsets& charsets, const TableBinding& binding)
      : session_(session),
        charsets_(charsets),
        rows_(std::make_shared<RowSql>(session.settle(), binding)),
        action_("write to " + binding.target.name.display()) {}

  void write(const RowSet& set) override {
    switch (set.kind) {
      case RowSet::Kind::insert: return insert(set);
      case RowSet::Kind::update: return update(set);
      case RowSet::Kind::remove: return remove(set);
      case RowSet::Kind::expect_absent: return for_keys(set, "SELECT 1 FROM ", " FOR UPDATE", 0);
    }
  }

  void find(const RowSearch& search, const std::function<void(Row)>& sink) override {
    RowReader reader = reader_of(search.wanted);
    std::string sql =
        fmt::format("SELECT {} FROM {} WHERE false", reader.select_list(), rows_->table());
    std::vector<Value> row(rows_->all_columns().size());
    for (size_t start = 0; start < search.values.size(); start += search.by.size()) {
      for (size_t i = 0; i < search.by.size(); ++i) row[search.by[i]] = search.values[start + i];
      rows_->append_equality(sql += " OR ", search.by, row.data());
    }
    session_.settle().stream("read " + rows_->binding().target.name.display(),
                             fmt::format("{} LIMIT {}", sql, search.limit),
                             [&](Row selected) { sink(reader.convert(selected)); });
  }

  void lock(std::span<const RowChange> rows, std::span<const ColumnIndex> wanted,
            const std::function<void(Row)>& sink) override {
    RowReader reader = reader_of(wanted);
    list_keys(rows, fmt::format("SELECT {} FROM ", reader.select_list()), " FOR UPDATE",
              [&](const std::string& sql, size_t /*keys*/) {
                session_.settle().stream(action_, sql,
                                         [&](Row selected) { sink(reader.convert(selected)); });
              });
  }

 private:
  [[nodiscard]] RowReader reader_of(std::span<const ColumnIndex> columns) const {
    RowReader reader(rows_->binding().target.name, charsets_);
    for (const ColumnIndex index : columns) reader.add(rows_->column(index));
    return reader;
  }

  void queue(std::string_view sql, Session::Check check = {}) {
    session_.queue(action_, sql, std::move(check), rows_->computes_values());
  }

  /// The check may run after this writer has gone.
  Session::Check expect(uint64_t Outcome::*counted, size_t wanted) const {
    return [rows = rows_, counted, wanted](const Outcome& outcome) {
      if (outcome.*counted != wanted)
        throw target_drifted(rows->binding(), wanted, outcome.*counted);
    };
  }

  void insert(const RowSet& set) {
    ListStatement statement(session_, rows_->insert_head(set.columns), ",", "", SIZE_MAX,
                            [&](const std::string& sql, size_t /*items*/) { queue(sql); });
    for (const RowChange& row : set.rows) {
      statement.add([&](std::string& sql) { rows_->append_tuple(sql, set.columns, row.after); });
    }
    statement.finish();
  }

  void remove(const RowSet& set) {
    if (set.rows.size() > 1) return for_keys(set, "DELETE FROM ", "", 1);
    for (const RowChange& row : set.rows) {
      sql_ = "DELETE FROM " + rows_->table();
      rows_->append_match(sql_, row.before);
      queue(sql_, expect(&Outcome::rows, 1));
    }
  }

  void for_keys(const RowSet& set, const char* verb, const std::string& tail,
                size_t rows_for_each) {
    list_keys(set.rows, verb, tail, [&](const std::string& sql, size_t keys) {
      queue(sql, expect(&Outcome::rows, keys * rows_for_each));
    });
  }

  void list_keys(std::span<const RowChange> rows, const std::string& verb, const std::string& tail,
                 const ListStatement::Sink& sink) {
    const std::vector<ColumnIndex>& key = rows_->binding().match;
    const bool as_list = key.size() == 1;
    ListStatement statement(session_,
                            fmt::format("{}{} WHERE {}(", verb, rows_->table(),
                                        as_list ? rows_->name(key[0]) + " IN " : ""),
                            as_list ? "," : " OR ", ')' + tail, kMostKeysInStatement / key.size(),
                            sink);
    for (const RowChange& row : rows) {
      statement.add([&](std::string& sql) {
        as_list ? rows_->append_value(sql, key[0], row.before[key[0]])
                : rows_->append_equality(sql, key, row.before);
      });
    }
    statement.finish();
  }

  void update(const RowSet& set) {
    if (set.rows.size() > 1 && upsert(set)) return;
    for (const RowChange& row : set.rows) update_row(set.columns, row);
  }

  void update_row(std::span<const ColumnIndex> columns, const RowChange& row) {
    sql_ = fmt::format("UPDATE {} SET ", rows_->table());
    for (const ColumnIndex& index : columns) {
      if (&index != columns.data()) sql_ += ',';
      sql_ += rows_->name(index);
      rows_->append_value(sql_ += '=', index, row.after[index]);
    }
    if (columns.empty()) sql_ += fmt::format("{0}={0}", rows_->name(0));
    rows_->append_holds(sql_, columns);
    rows_->append_match(sql_, row.before);
    queue(sql_, expect(&Outcome::rows, 1));
  }

  /// The one statement that updates many rows without coercing their values. Every row must be a
  /// duplicate, so none is inserted. Returns false, having done nothing, where it is not safe.
  bool upsert(const RowSet& set) {
    const std::span<const ColumnIndex> all = rows_->all_columns();
    const auto is_whole_under_same_key = [&](const RowChange& row) {
      return std::ranges::none_of(all, [&](ColumnIndex i) { return row.after[i].is_absent(); }) &&
             std::ranges::all_of(rows_->binding().match,
                                 [&](ColumnIndex i) { return row.after[i] == row.before[i]; });
    };
    if (set.columns.empty() || !rows_->can_upsert() ||
        !std::ranges::all_of(set.rows, is_whole_under_same_key))
      return false;
    size_t done = 0;
    ListStatement statement(session_, rows_->insert_head(all), ",", upsert_tail(set.columns),
                            SIZE_MAX, [&](const std::string& sql, size_t items) {
                              // The server counts duplicates only for several rows.
                              items == 1 ? update_row(set.columns, set.rows[done])
                                         : queue(sql, expect(&Outcome::duplicates, items));
                              done += items;
                            });
    for (const RowChange& row : set.rows) {
      statement.add([&](std::string& sql) { rows_->append_tuple(sql, all, row.after); });
    }
    statement.finish();
    return true;
  }

  [[nodiscard]] std::string upsert_tail(std::span<const ColumnIndex> columns) const {
    const bool has_alias = session_.connection().flavor() == Flavor::mysql;
    std::string sql =
        has_alias ? " AS _strait_new ON DUPLICATE KEY UPDATE " : " ON DUPLICATE KEY UPDATE ";
    const auto assign = [&](ColumnIndex index) {
      const std::string& name = rows_->name(index);
      sql += has_alias ? fmt::format("{0}=_strait_new.{0},", name)
                       : fmt::format("{0}=VALUES({0}),", name);
    };
    for (const ColumnIndex index : rows_->all_columns()) {
      if (rows_->column(index).updates_itself || std::ranges::count(columns, index) > 0)
        assign(index);
    }
    sql.pop_back();
    return sql;
  }

  Session& session_;
  ServerCharsets& charsets_;
  std::shared_ptr<const RowSql> rows_;
  std::string action_;
  std::string sql_;
};

/// INSERT, because LOAD DATA LOCAL turns errors into warnings and MySQL forbids it by default.
class MysqlBulkWriter final : public BulkWriter {
 public:
  MysqlBulkWriter(Session& session, PipelineState& state, const TableBinding& binding)
      : session_(session),
        state_(state),
        rows_(session.settle(), binding),
        action_("load " + binding.target.name.display()),
        statement_(session, rows_.insert_head(rows_.all_columns()), ",", "", SIZE_MAX,
                   [this](const std::string& sql, size_t /*items*/) {
                     session_.queue(action_, sql, {}, rows_.computes_values());
                   }) {
    session.begin(action_);
  }

  ~MysqlBulkWriter() override {
    try {
      if (!committed_) session_.roll_back();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The connection has ended, and the transaction with it.
    }
  }

  void write_rows(std::span<const Value> values) override {
    const std::span<const ColumnIndex> all = rows_.all_columns();
    for (size_t start = 0; start < values.size(); start += all.size()) {
      statement_.add([&](std::string& sql) { rows_.append_tuple(sql, all, &values[start]); });
    }
  }

  void write_native(std::string_view /*bytes*/) override {
    ensure(false, "only a target with a bulk format is given it");
  }

  void commit() override {
    statement_.finish();
    state_.commit_rows();
    committed_ = true;
  }

 private:
  Session& session_;
  PipelineState& state_;
  RowSql rows_;
  std::string action_;
  ListStatement statement_;
  bool committed_ = false;
};

}  // namespace

std::unique_ptr<TableWriter> open_table_writer(Session& session, ServerCharsets& charsets,
                                               const TableBinding& binding) {
  return std::make_unique<MysqlTableWriter>(session, charsets, binding);
}

std::unique_ptr<BulkWriter> open_bulk_writer(Session& session, PipelineState& state,
                                             const TableBinding& binding) {
  return std::make_unique<MysqlBulkWriter>(session, state, binding);
}

}  // namespace strait::mysql
