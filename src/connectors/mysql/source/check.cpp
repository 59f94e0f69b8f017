#include "connectors/mysql/source/check.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "connectors/mysql/settings.h"
#include "connectors/mysql/source/position.h"
#include "connectors/mysql/sql.h"

namespace strait::mysql {
namespace {

using Severity = Finding::Severity;

bool lists(const std::string& names, const std::string& name) {
  const std::vector<std::string> each = absl::StrSplit(names, ',');
  return std::ranges::count(each, name) > 0;
}

class SourceCheck {
 public:
  explicit SourceCheck(Connection& connection)
      : connection_(connection),
        settings_(connection),
        is_mariadb_(connection.flavor() == Flavor::mariadb) {}

  std::vector<Finding> run(std::span<const TableName> tables) {
    check_settings();
    if (check_privileges() && settings_["log_bin"] == "ON") check_coverage();
    for (const TableName& table : tables) check_table(table);
    return std::move(findings_);
  }

 private:
  void add(Severity severity, std::string message, std::string remedy) {
    findings_.push_back({severity, std::move(message), std::move(remedy)});
  }

  void expect(Severity severity, const std::string& variable, const std::string& wanted,
              std::string_view why) {
    const std::string value = settings_[variable];
    if (value.empty() || value == wanted) return;
    add(severity, fmt::format("the source's {} is {}: {}", variable, value, why),
        is_mariadb_ ? fmt::format("SET GLOBAL {} = {}; and put that in the server's configuration",
                                  variable, wanted)
                    : fmt::format("SET PERSIST {} = {};", variable, wanted));
  }

  void check_settings() {
    if (settings_["log_bin"] != "ON") {
      add(Severity::problem, "the source keeps no binary log",
          "set log_bin and server_id in the server's configuration, and restart it");
    }
    expect(Severity::problem, "binlog_format", "ROW",
           "capture needs rows, also from the sessions that are open now");
    expect(Severity::problem, "binlog_row_metadata", "FULL",
           "capture needs the columns' names and types");
    expect(Severity::problem, "show_gipk_in_create_table_and_information_schema", "ON",
           "the catalog hides keys that the log has");
    if (settings_["binlog_row_image"] != "FULL") {
      expect(
          Severity::problem, "binlog_row_value_options", "''",
          "with this binlog_row_image, the log lacks the documents that its JSON changes apply to");
    }
    expect(Severity::warning, "sync_binlog", "1",
           "a power cut can take back changes that were captured");
    if (!is_mariadb_ && settings_["gtid_mode"] != "ON") {
      add(Severity::note, "without gtid_mode = ON, capture cannot follow a failover", "");
    }
    const std::string kept = settings_["binlog_expire_logs_seconds"];
    if (!kept.empty() && kept != "0") {
      add(Severity::note,
          fmt::format(
              "the source purges its binary log after {} seconds, whether or not it was captured",
              kept),
          "");
    }
  }

  /// Returns whether the state of the log can be read.
  bool check_privileges() {
    std::vector<const char*> missing;
    const auto need = [&](const char* privilege) {
      if (!settings_.has_privilege(privilege, true)) missing.push_back(privilege);
    };
    need("REPLICATION SLAVE");
    need(is_mariadb_ ? "BINLOG MONITOR" : "REPLICATION CLIENT");
    if (!is_mariadb_) {
      need("RELOAD");
      need("PROCESS");
    } else if (!settings_.has_privilege("RELOAD", true)) {
      add(Severity::warning,
          "without the privilege RELOAD, a busy source may be loaded by one session only",
          settings_.grant("RELOAD", "*.*"));
    }
    if (missing.empty()) return true;
    const std::string list = fmt::format("{}", fmt::join(missing, ", "));
    add(Severity::problem, "the source's user lacks the privileges " + list,
        settings_.grant(list, "*.*"));
    return false;
  }

  void check_coverage() {
    const LogStatus status = read_log_status(connection_);
    const std::string& database = connection_.database();
    if (status.only_databases.empty() ? lists(status.ignored_databases, database)
                                      : !lists(status.only_databases, database)) {
      add(Severity::problem,
          fmt::format("the source's binary log leaves out database {}", database),
          "change binlog-do-db or binlog-ignore-db in the server's configuration, and restart it");
    } else if (!status.only_databases.empty() || !status.ignored_databases.empty()) {
      add(Severity::warning,
          "the source's binary log is filtered, so it may lack a TRUNCATE or ALTER that is run "
          "from another database",
          "remove binlog-do-db and binlog-ignore-db from the server's configuration");
    }
    if (settings_["log_slave_updates"] != "OFF" && settings_["log_replica_updates"] != "OFF")
      return;
    const std::string remedy = fmt::format(
        "set {} in the server's configuration and restart it, or capture from its primary",
        is_mariadb_ ? "log_slave_updates" : "log_replica_updates");
    if (is_mariadb_ && !settings_.has_privilege("SLAVE MONITOR", true)) {
      if (settings_["gtid_slave_pos"].empty()) return;
      add(Severity::problem,
          "the source seems to be a replica that does not log what it replicates",
          remedy + "; if it no longer is one: " + settings_.grant("SLAVE MONITOR", "*.*"));
    } else if (!connection_.query("read the source's replication", replica_status()).empty()) {
      add(Severity::problem, "the source is a replica that does not log what it replicates",
          remedy);
    }
  }

  [[nodiscard]] const char* replica_status() const {
    if (is_mariadb_) return "SHOW ALL SLAVES STATUS";
    return connection_.server_version() >= 80022 ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS";
  }

  void check_table(const TableName& table) try {
    connection_.query("read " + table.display(),
                      fmt::format("SELECT * FROM {} LIMIT 0", quote_table(table)));
    for (const DeclaredColumn& column : read_columns(connection_, table)) {
      if (column.type.described.logical != LogicalType::other) continue;
      add(Severity::problem,
          fmt::format("column {} of {} is of type {}, which this release does not know",
                      column.name, table.display(), column.type.spelling),
          "leave the table out with --exclude " + table.display());
    }
  } catch (const ServerError& error) {
    if (error.lacks_object()) return;  // Dropped since it was listed.
    if (!error.lacks_privilege()) throw;
    add(Severity::problem, "the source's user may not read all of " + table.display(),
        settings_.grant("SELECT"));
  }

  Connection& connection_;
  ServerSettings settings_;
  bool is_mariadb_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> check_source(Connection& connection, std::span<const TableName> tables) {
  return SourceCheck(connection).run(tables);
}

std::optional<std::string> why_not_capturable(const DeclaredTable& table) {
  if (table.kind == "SYSTEM VERSIONED")
    return "it is system-versioned, so the log shows its history and not its rows";
  if (table.has_transactions()) return std::nullopt;
  return fmt::format(
      "its engine, {}, has no snapshots to load it from; ALTER TABLE {} ENGINE = InnoDB mends that",
      table.engine, quote_table(table.name));
}

}  // namespace strait::mysql
