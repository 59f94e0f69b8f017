#pragma once

#include <sqlite3.h>
#include <stdlib.h>

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace strait::testing {

using Rows = std::vector<std::string>;

/// A SQLite file in a directory of its own, and plain SQL on it that shares no code with Strait.
class ScratchDatabase {
 public:
  ScratchDatabase() : directory_(std::filesystem::temp_directory_path() / "strait-sqlite-XXXXXX") {
    if (mkdtemp(directory_.data()) == nullptr) throw std::runtime_error("mkdtemp failed");
  }
  ScratchDatabase(const ScratchDatabase&) = delete;
  ScratchDatabase& operator=(const ScratchDatabase&) = delete;
  ~ScratchDatabase() {
    sqlite3_close(connection_);
    std::filesystem::remove_all(directory_);
  }

  [[nodiscard]] const std::string& directory() const { return directory_; }
  [[nodiscard]] std::string path() const { return directory_ + "/app.db"; }

  /// The first call creates the file.
  sqlite3* connection() {
    if (connection_ == nullptr) {
      sqlite3_open(path().c_str(), &connection_);
      sqlite3_exec(connection_, "PRAGMA synchronous = OFF", nullptr, nullptr, nullptr);
    }
    return connection_;
  }

  /// Runs statements and returns their rows, each with | between its columns.
  Rows sql(const std::string& statements) {
    Rows rows;
    const auto collect = [](void* out, int count, char** values, char** /*names*/) {
      std::string& row = static_cast<Rows*>(out)->emplace_back();
      for (int i = 0; i < count; ++i) {
        row.append(i > 0 ? "|" : "").append(values[i] != nullptr ? values[i] : "NULL");
      }
      return 0;
    };
    if (sqlite3_exec(connection(), statements.c_str(), collect, &rows, nullptr) != SQLITE_OK) {
      throw std::runtime_error(statements + ": " + sqlite3_errmsg(connection_));
    }
    return rows;
  }

 private:
  std::string directory_;
  sqlite3* connection_ = nullptr;
};

}  // namespace strait::testing
