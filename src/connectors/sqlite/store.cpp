#include "connectors/sqlite/store.h"

#include <sqlite3.h>

#include "connectors/sqlite/database.h"

namespace strait::sqlite {
namespace {

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(const std::string& path)
      : database_(path, Database::IfMissing::create, {}, std::chrono::seconds(30)) {
    database_.prepare_for_writing();
    database_.execute("PRAGMA synchronous = FULL");
  }

  std::vector<Texts> query(const std::string& sql, const Texts& arguments) override {
    Statement statement(database_, sql, "use the repository");
    int marker = 0;
    for (const std::string& argument : arguments) statement.bind_text(++marker, argument);
    std::vector<Texts> rows;
    while (statement.next()) {
      Texts& texts = rows.emplace_back();
      for (int i = 0; i < sqlite3_column_count(statement.handle()); ++i)
        texts.push_back(statement.text(i));
    }
    return rows;
  }

 private:
  Database database_;
};

}  // namespace

std::unique_ptr<Store> open_store(const std::string& path) {
  return std::make_unique<SqliteStore>(path);
}

}  // namespace strait::sqlite
