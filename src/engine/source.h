#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "engine/finding.h"
#include "engine/scanner.h"
#include "model/chunk.h"
#include "model/schema_change.h"

namespace strait {

/// A connector's durable notes in the home: what it created, changed and last saw on the source.
/// It notes an intent before acting on it, so that removal finds whatever a crash left.
/// Thread-safe.
class Ledger {
 public:
  using Changes = std::map<std::string, std::optional<std::string>>;

  virtual ~Ledger() = default;

  [[nodiscard]] virtual std::optional<std::string> get(const std::string& key) = 0;

  /// The entries whose key starts with `prefix`, by the rest of their key.
  [[nodiscard]] virtual std::map<std::string, std::string> list(const std::string& prefix) = 0;

  /// Sets keys, or erases those given nullopt, all together and durably.
  virtual void update(const Changes& changes) = 0;
};

struct TableEntry {
  TableId id = 0;
  TableName name;
  std::optional<std::string> why_not_capturable;
};

/// The tables of a database. Changes nothing. Not thread-safe.
class Catalog {
 public:
  virtual ~Catalog() = default;

  [[nodiscard]] virtual std::string default_schema() = 0;

  /// Equal only for the very same database; comparable with TargetTraits::database_identity.
  [[nodiscard]] virtual std::string database_identity() = 0;

  /// The users' tables, by name. A partitioned table is one entry.
  [[nodiscard]] virtual std::vector<TableEntry> list_tables() = 0;

  [[nodiscard]] virtual TableDefinition describe(TableId table) = 0;

  /// Those that have given out a value.
  [[nodiscard]] virtual std::vector<Counter> counters() = 0;

  /// All of them, each with the value before the next that it gives out.
  [[nodiscard]] virtual std::vector<Counter> upcoming_counters() = 0;
};

/// Committed transactions in commit order. Each method may run on a thread of its own. After any
/// Error, open a new stream.
class ChangeStream {
 public:
  virtual ~ChangeStream() = default;

  /// Waits for records. The chunk is small on a quiet source and larger under a backlog.
  [[nodiscard]] virtual Chunk read() = 0;

  /// Lets the source discard its log before `resume`, which the caller holds durably.
  virtual void acknowledge(const Position& resume) = 0;

  /// Sends `heartbeat` through the log, behind all that is committed by now. The first call, and
  /// others now and then, also look in the catalog for changes that the log does not show.
  virtual void send_heartbeat(const Heartbeat& heartbeat) = 0;
};

struct LogRetention {
  uint64_t retained_bytes = 0;
  std::optional<uint64_t> headroom_bytes;  ///< Until the source discards log that we need.
  bool lost = false;
  bool expires = false;  ///< The source discards its log by age, whether or not we have read it.

  /// Where we are in its log, as the lines that GoldenGate's INFO has for this engine.
  std::string description;
};

/// A transaction that has written and not ended, so that the log before it is still needed.
struct OpenTransaction {
  std::string id;
  UnixMicros started = 0;  ///< 0 when the server does not tell.
  std::string owner;       ///< Its session, in words. Never its statement, which may hold secrets.
  bool is_elsewhere = false;  ///< It is known to be in another database of the server.
};

/// Which tables capture takes up by itself, when it follows schema changes.
struct NewTables {
  std::function<bool(const TableName&)> selects;

  // Nearly the same, for a server to test: POSIX regular expressions for `schema.table`, in any
  // letter case. A table that they miss is found later, and loaded.
  std::vector<std::string> required_patterns;
  std::vector<std::string> excluded_patterns;

  /// A table that it selects may be there and not yet captured, as loads add tables one by one.
  bool some_await_a_load = false;

  bool log_whole_rows = false;  ///< As Source::log_whole_rows, from their first change on.
};

/// What a pipeline lends to its source.
struct SourceContext {
  std::string pipeline;  ///< Goes into the names of the objects that the source creates.
  Ledger* ledger = nullptr;
  FileSystem* files = nullptr;
  std::string scratch_directory;
  std::string state_directory;  ///< For its own durable files; it need not exist. Empty for none.

  /// Set to have ddl records. Without, a schema change gives a reshape or diverge record.
  std::optional<NewTables> ddl;

  /// Set to have counter records for these sequences, now and then.
  std::function<bool(const TableName&)> selects_sequence;

  /// Set for a node: its news gives mark records, and the rows that its mesh wrote may be left out.
  std::string mesh;
};

enum class LogStart {
  goes_on,
  afresh,  ///< Every table is to be loaded, and earlier positions mean nothing.
};

/// A database whose log is captured. Methods throw Error, or Stopped when the stop token it was
/// opened with fires. After a transient Error, open a new one. Not thread-safe.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual Catalog& catalog() = 0;

  /// What stands in the way of capturing these tables. Changes nothing. Throws when this is not the
  /// database that the ledger describes.
  [[nodiscard]] virtual std::vector<Finding> check(std::span<const TableId> tables) = 0;

  /// Makes each update and delete carry its whole old row from now on. Call it before prepare().
  virtual void log_whole_rows(TableId table) = 0;

  /// Undoes that for the ledger's tables, where no capture depends on it.
  virtual void restore_row_logging() {}

  /// Makes the log carry exactly `tables` and be kept for us, or confirms that it still is. What
  /// happened unseen to the tables in `to_load` is forgiven, as a later snapshot will cover it.
  /// With SourceContext::ddl, the tables that capture has taken up by itself stay too.
  virtual void prepare(std::span<const TableId> tables, std::span<const TableId> to_load,
                       LogStart start) = 0;

  /// The database as of a position later than the last prepare(), for so many scanners at once.
  [[nodiscard]] virtual std::unique_ptr<Snapshot> snapshot(size_t scanners) = 0;

  /// Where a snapshot shows its rows under the names and columns that tables have now, the end of
  /// the log: a schema change before it may have got into the snapshot. Empty elsewhere.
  [[nodiscard]] virtual Position end_of_definitions() { return {}; }

  /// The transactions from `resume` on; when empty, from the first prepare(). Fails for good rather
  /// than leave a gap. The stream may outlive this.
  [[nodiscard]] virtual std::unique_ptr<ChangeStream> stream(const Position& resume) = 0;

  [[nodiscard]] virtual LogRetention retention() = 0;

  /// The oldest first.
  [[nodiscard]] virtual std::vector<OpenTransaction> open_transactions() = 0;

  /// Undoes all that the ledger records.
  virtual void remove() = 0;
};

}  // namespace strait
