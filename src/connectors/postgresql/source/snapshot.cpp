#include "connectors/postgresql/source/snapshot.h"

#include <fmt/core.h>

#include "base/random_id.h"
#include "connectors/postgresql/connection.h"
#include "connectors/postgresql/source/blockers.h"
#include "connectors/postgresql/source/lsn.h"
#include "connectors/postgresql/source/scanner.h"
#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

constexpr const char* kAction = "take a snapshot for the load";

/// Only a new slot gives a snapshot that matches a place in the log exactly. An ordinary session
/// then takes the snapshot over, so that the slot does not keep the log for the length of the load.
class SlotSnapshot final : public Snapshot {
 public:
  SlotSnapshot(const DatabaseUrl& url, const std::string& slot_name, const std::stop_token& stop)
      : holder_(url, stop) {
    const std::string slot = quote(fmt::format("{}_{}", slot_name, random_id()));
    Connection replication(url, stop, Connection::Protocol::replication);
    const Result created = [&] {
      const BlockerReport report(url, stop);
      return replication.query(
          kAction,
          fmt::format("CREATE_REPLICATION_SLOT {} TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT",
                      slot));
    }();
    position_ = to_position(parse_lsn(created.front().text(1)));
    take_over(created.front().text(2));
    replication.query(kAction, "DROP_REPLICATION_SLOT " + slot);
  }

  [[nodiscard]] const Position& position() const override { return position_; }
  [[nodiscard]] uint64_t csn() const override { return parse_lsn(position_) - 1; }
  [[nodiscard]] std::string exported_name() const override { return exported_.name; }

  [[nodiscard]] std::unique_ptr<Scanner> scanner(const std::stop_token& stop) const override {
    return open_scanner(holder_.url(), exported_, stop);
  }

 private:
  void take_over(const std::string& name) try {
    const Result held =
        holder_.query(kAction, fmt::format("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "
                                           "SET TRANSACTION SNAPSHOT {}; "
                                           "SELECT pg_export_snapshot(), pg_current_snapshot()",
                                           literal(name)));
    exported_ = {held.front().text(0), held.front().text(1)};
  } catch (const ServerError& error) {
    // These say that the slot's session has ended meanwhile.
    const std::string& state = error.sqlstate();
    if (state != "22023" && state != "42704" && state != "55000") throw;
    throw Error(error.failure(), error.cause(), "run the same command again", Retry::automatic);
  }

  Connection holder_;
  Position position_;
  ExportedSnapshot exported_;
};

}  // namespace

std::unique_ptr<Snapshot> open_snapshot(const DatabaseUrl& url, const std::string& slot_name,
                                        const std::stop_token& stop) {
  return std::make_unique<SlotSnapshot>(url, slot_name, stop);
}

}  // namespace strait::postgresql
