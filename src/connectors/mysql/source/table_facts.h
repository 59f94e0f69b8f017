#pragma once

#include <set>

#include "connectors/mysql/binlog/statement.h"
#include "connectors/mysql/catalog.h"
#include "connectors/mysql/server_charsets.h"
#include "engine/source.h"

namespace strait::mysql {

/// What the catalog said of a table, which the log leaves out: which columns are computed, their
/// defaults, and the finer points of their types. It holds from one position until an ALTER.
struct TableFacts {
  using Marks = std::map<std::string, Position>;

  Position from;
  std::vector<DeclaredColumn> columns;
  std::vector<std::string> key;
  std::map<std::string, std::optional<std::string>> defaults;  ///< The constant ones; canonical.
  std::set<std::string> cascading_keys;  ///< In lower case. Has "" once one of no known name came.

  // Where the first ALTER after `from` commits that concerns ...
  std::optional<Position> altered;  ///< ... the table,
  Marks changed_columns;            ///< ... each column, by its name in lower case,
  Marks changed_defaults;           ///< ... and each default.

  // When schema changes are followed, each one starts new facts.
  std::optional<TableDefinition> definition;  ///< Nullopt until the catalog has told again.
  bool is_absent = false;                     ///< No captured table has the name.
  bool is_guess = false;                      ///< Only the catalog can tell its columns.
  bool is_pinned = false;  ///< It is from set-up, so no stream will add it again.

  /// Null when there was no such column, or it has changed by `position`.
  [[nodiscard]] const DeclaredColumn* column_at(const std::string& name,
                                                std::string_view position) const;

  /// Absent when it is not known.
  [[nodiscard]] Value default_at(const std::string& name, std::string_view position) const;
};

/// How an ALTER may have changed rows that had these facts, if the log's later rows cannot show it.
[[nodiscard]] std::optional<std::string> judge_alter(TableFacts facts, const TableEffect& effect,
                                                     const Position& position);

/// Nullopt when the table is gone.
[[nodiscard]] std::optional<TableFacts> read_facts(Connection& connection, ServerCharsets& charsets,
                                                   const TableName& table);

/// The captured tables, and their facts for each position that capture may still read. It keeps
/// them in the ledger, always ahead of the trail. Not thread-safe.
class FactBook {
 public:
  FactBook(Ledger& ledger, Flavor flavor);

  [[nodiscard]] std::vector<std::string> tables() const;

  /// Whether each update and delete of the table is to carry its whole old row.
  [[nodiscard]] static bool keeps_old_rows(Ledger& ledger, const std::string& table);
  [[nodiscard]] bool keeps_old_rows(const std::string& table) const {
    return keeps_old_rows(ledger_, table);
  }
  static void keep_old_rows(Ledger& ledger, const std::string& table);
  void carry_old_rows(const std::string& from, const std::string& to) {
    if (keeps_old_rows(from)) keep_old_rows(ledger_, to);
  }

  /// Valid until the next change.
  [[nodiscard]] const TableFacts& at(const std::string& table, std::string_view position) const;

  void keep_only(const std::set<std::string>& tables);

  /// Gives a table these facts from their position on, in place of any later ones.
  void put(const std::string& table, TableFacts facts);

  /// Null unless it has facts that start by `position`, and the table is there.
  [[nodiscard]] const TableFacts* find(const std::string& table, std::string_view position) const;

  /// Whether the table is there by its last facts.
  [[nodiscard]] bool has(const std::string& table) const;

  /// For a stream that starts at `resume`: drops what it will find again, and what it cannot need.
  void rewind(const Position& resume);

  /// Stores what has changed. Call it before the records that rest on it go to the trail.
  void save();

  /// Notes an ALTER. Returns how it changed rows unseen, if the log's later rows cannot show that.
  [[nodiscard]] std::optional<std::string> note_alter(const std::string& table,
                                                      const TableEffect& effect,
                                                      const Position& position);

  /// Adds facts unless they say nothing new, and drops those that end before `durable`. Returns
  /// whether it did.
  bool settle(const std::string& table, TableFacts facts, const Position& durable);

 private:
  Ledger& ledger_;
  std::set<std::string> unsaved_;
  std::map<std::string, std::vector<TableFacts>> versions_;  ///< In order of `from`.
};

}  // namespace strait::mysql
