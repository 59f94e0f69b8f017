#include "connectors/sqlite/inspector.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <map>

#include "base/wait.h"

#include "connectors/sqlite/selected_rows.h"
#include "connectors/sqlite/state.h"
#include "engine/target.h"

namespace strait::sqlite {
namespace {

constexpr Duration kLockTimeout = std::chrono::seconds(5);

/// The same under every name that the file has.
std::string identify_file(const std::string& path) {
  struct stat file {};
  const bool exists = stat(path.c_str(), &file) == 0;
  if (!exists || !S_ISREG(file.st_mode)) {
    throw Error("cannot open " + path, exists ? "it is not a file" : std::strerror(errno),
                "name a SQLite database that exists and that this user may read");
  }
  return fmt::format("sqlite:{}:{}", file.st_dev, file.st_ino);
}

class SqliteInspector final : public Inspector {
 public:
  SqliteInspector(std::string path, std::stop_token stop)
      : path_(std::move(path)), stop_(std::move(stop)), identity_(identify_file(path_)) {
    open(Database::Access::read_only);
  }

  InspectorTraits traits() override {
    return {.dialect = "sqlite",
            .database_identity = identity_,
            .case_blind_names = true,
            .loosely_typed = true};
  }

  std::vector<ListedTable> list_tables() override { return list_relations(*database_); }

  InspectedTable describe(const TableName& table) override {
    relations_.erase(table.name);
    return inspect_relation(*database_, relation(table));
  }

  std::vector<std::string> split(const Selection& rows, size_t ranges) override {
    return selected(rows).split(ranges);
  }

  void scan(const Selection& rows, const KeyRange& range, bool /*with_versions*/,
            const RowSink& sink) override {
    selected(rows).scan(range, sink);
  }

  void look_up(const Selection& rows, std::span<const Value> keys, const RowSink& sink) override {
    selected(rows).look_up(keys, sink);
  }

  std::optional<std::string> maximum(const Selection& rows, const std::string& column) override {
    return selected(rows).maximum(column);
  }

  void scan_since(const Selection& rows, const std::string& column, const std::string& mark,
                  const RowSink& sink) override {
    selected(rows).scan_since(column, mark, sink);
  }

  // Unlike BEGIN, a savepoint also works inside a repair.
  ReadPoint read_together(const std::function<void()>& reads) override {
    database_->execute("SAVEPOINT reading; SELECT 1 FROM sqlite_schema LIMIT 1", "read");
    reads();
    database_->execute("RELEASE reading", "read");
    return {};
  }

  std::vector<Feed> feeds() override {
    std::vector<Feed> feeds;
    if (!object_kind(*database_, "_strait_checkpoint")) return feeds;
    Statement row(*database_,
                  "SELECT version, pipeline, resume, trail_id, trail_sequence, trail_offset "
                  "FROM _strait_checkpoint",
                  "read the checkpoint");
    while (row.next()) {
      if (row.integer(0) > kTargetStateVersion) throw state_too_new(row.integer(0));
      feeds.push_back({.name = row.text(1),
                       .applied = row.text(2),
                       .trail_id = row.text(3),
                       .trail_sequence = static_cast<uint64_t>(row.integer(4)),
                       .trail_offset = static_cast<uint64_t>(row.integer(5))});
    }
    return feeds;
  }

  std::map<TableId, std::string> table_states(const std::string& pipeline) override {
    if (!PipelineState::exists(*database_, pipeline)) return {};
    return PipelineState(*database_, {pipeline}).read_tables();
  }

  std::string render(const Selection& rows, const RowFix& fix) override {
    return selected(rows).render(fix);
  }

  std::string script_preamble() override {
    std::string preamble = "-- Run with sqlite3 -bail, so that an error undoes it all.\n";
    if (Statement(*database_, "SELECT 1 FROM sqlite_schema WHERE type = 'trigger'").next()) {
      preamble +=
          "-- SQL cannot turn triggers off. The sqlite3 shell can, with the next line.\n"
          ".dbconfig enable_trigger off\n";
    }
    return preamble + "PRAGMA foreign_keys = OFF;\nBEGIN IMMEDIATE;\n";
  }

  void begin_repair(const TableName& table) override {
    if (!is_writable_) {
      open(Database::Access::read_write);
      database_->execute("PRAGMA synchronous = FULL");
      is_writable_ = true;
    }
    relations_.erase(table.name);
    require_repairable(relation(table));
    database_->begin();
  }

  std::optional<std::string> try_statements(std::span<const std::string> statements) override {
    database_->require_transaction();
    database_->execute("SAVEPOINT fixing");
    std::optional<std::string> refusal;
    for (const std::string& statement : statements) {
      refusal = run_fix(statement);
      if (refusal) break;
    }
    database_->execute(refusal ? "ROLLBACK TO fixing; RELEASE fixing" : "RELEASE fixing");
    return refusal;
  }

  std::optional<std::string> commit_repair() override {
    database_->require_transaction();
    database_->commit(Durability::deferred);  // At FULL, SQLite syncs it, in any journal mode.
    return std::nullopt;
  }

  void roll_back_repair() override { database_->rollback(); }

 private:
  void open(Database::Access access) {
    database_ =
        std::make_unique<Database>(path_, Database::IfMissing::fail, stop_, kLockTimeout, access);
    database_->require_utf8();
  }

  const Relation& relation(const TableName& table) {
    auto known = relations_.find(table.name);
    if (known == relations_.end()) {
      known = relations_.emplace(table.name, read_relation(*database_, table)).first;
    }
    return known->second;
  }

  SelectedRows selected(const Selection& rows) {
    throw_if_stopped(stop_);
    return {*database_, relation(rows.table), rows};
  }

  /// SQLite's messages name the constraint, and hold no values.
  std::optional<std::string> run_fix(const std::string& statement) {
    sqlite3* handle = database_->handle();
    const int code = sqlite3_exec(handle, statement.c_str(), nullptr, nullptr, nullptr);
    if (code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG) {
      return sqlite3_errmsg(handle);
    }
    if (code != SQLITE_OK) database_->fail(code, "repair a row");
    if (database_->changes() == 0) return "the row has changed since it was read";
    return std::nullopt;
  }

  std::string path_;
  std::stop_token stop_;
  std::string identity_;
  std::unique_ptr<Database> database_;
  bool is_writable_ = false;
  std::map<std::string, Relation> relations_;
};

}  // namespace

std::unique_ptr<Inspector> open_inspector(std::string path, std::stop_token stop) {
  return std::make_unique<SqliteInspector>(std::move(path), std::move(stop));
}

}  // namespace strait::sqlite
