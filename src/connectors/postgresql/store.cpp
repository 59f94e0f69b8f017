#include "connectors/postgresql/store.h"

#include "connectors/postgresql/connection.h"

namespace strait::postgresql {
namespace {

class PostgresStore final : public Store {
 public:
  explicit PostgresStore(const DatabaseUrl& url) : connection_(url, {}) {
    connection_.query("set up a session",
                      "SET synchronous_commit = on; SET client_min_messages = warning");
  }

  std::vector<Texts> query(const std::string& sql, const Texts& arguments) override {
    const Result result = connection_.query_one("use the repository", sql, arguments);
    std::vector<Texts> rows;
    for (const ResultRow& row : result) {
      Texts& texts = rows.emplace_back();
      for (int i = 0; i < PQnfields(result.get()); ++i) texts.push_back(row.text(i));
    }
    return rows;
  }

 private:
  Connection connection_;
};

}  // namespace

std::unique_ptr<Store> open_store(const DatabaseUrl& url) {
  return std::make_unique<PostgresStore>(url);
}

}  // namespace strait::postgresql
