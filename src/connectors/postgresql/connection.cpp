#include "connectors/postgresql/connection.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <span>
#include <thread>
#include <utility>

#include "base/wait.h"

namespace strait::postgresql {
namespace {

using std::chrono::seconds;

/// The server sends in small pieces. Waking for each costs both sides more than the piece does.
constexpr std::chrono::microseconds kGatherTime{500};

/// Joining pg_settings skips the names that a server's version lacks. Not every system can
/// tell a server that its client has gone.
constexpr const char* kPinSettings = R"(
SELECT pg_catalog.set_config(name, value, false) FROM pg_catalog.pg_settings JOIN (VALUES
  ('DateStyle', 'ISO, MDY'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'),
  ('bytea_output', 'hex'), ('extra_float_digits', '3'), ('lc_monetary', 'C'),
  ('xmloption', 'content'), ('array_nulls', 'on'), ('standard_conforming_strings', 'on'),
  ('quote_all_identifiers', 'off'), ('transform_null_equals', 'off'), ('row_security', 'off'),
  ('default_transaction_isolation', 'read committed'), ('client_min_messages', 'error'),
  ('statement_timeout', '0'), ('lock_timeout', '0'), ('transaction_timeout', '0'),
  ('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'),
  ('jit', 'off'),
  ('client_connection_check_interval', CASE WHEN pg_catalog.version() ~ 'linux' THEN '1000' ELSE '0' END),
  ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '4'),
  ('search_path', pg_catalog.quote_ident(coalesce(pg_catalog.current_schema(), 'public')))
) pinned (name, value) USING (name);
SELECT coalesce(pg_catalog.current_schema(), 'public'), pg_catalog.pg_backend_pid())";

/// From the URL, the environment or a service file. Empty when there is none.
std::string option_of(PGconn* connection, std::string_view keyword) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfo(connection),
                                                                             PQconninfoFree);
  for (const auto* option = options.get(); option && option->keyword; ++option) {
    if (option->keyword == keyword && option->val) return option->val;
  }
  return {};
}

Duration configured_timeout(PGconn* connection) {
  const auto given = std::strtol(option_of(connection, "connect_timeout").c_str(), nullptr, 10);
  return seconds(given > 0 ? given : 10);
}

/// The options that name the hosts after the one being tried. Empty when that is the last.
std::map<std::string, std::string> later_hosts(PGconn* connection) {
  std::map<std::string, std::vector<std::string>> lists;
  for (const char* keyword : {"host", "hostaddr", "port"})
    lists[keyword] = absl::StrSplit(option_of(connection, keyword), ',');
  const size_t count = std::max(lists["host"].size(), lists["hostaddr"].size());
  const auto allows = [&](const char* keyword, size_t index, const char* value) {
    const std::vector<std::string>& list = lists[keyword];
    return list.size() != count || list[index].empty() || list[index] == value;
  };
  size_t tried = 0;
  while (tried < count &&
         !(allows("host", tried, PQhost(connection)) && allows("port", tried, PQport(connection))))
    ++tried;
  std::map<std::string, std::string> rest;
  for (const auto& [keyword, list] : lists) {
    if (tried + 1 >= count || list.size() != count) continue;
    // libpq passes over an empty value, and would take the URL's whole list.
    const std::string value = fmt::to_string(fmt::join(std::span(list).subspan(tried + 1), ","));
    rest[keyword] = value.empty() && keyword == "port" ? "5432" : value;
  }
  return rest;
}

std::vector<const char*> pointers_to(const Connection::Parameters& parameters) {
  std::vector<const char*> values(parameters.size());
  std::ranges::transform(parameters, values.begin(), &std::string::c_str);
  return values;
}

}  // namespace

Connection::Connection(DatabaseUrl url, std::stop_token stop, Protocol protocol)
    : url_(std::move(url)), stop_(std::move(stop)), protocol_(protocol) {
  connect();
  pin_settings();
}

void Connection::connect() {
  // libpq moves on from a host that refuses, but leaves the timeout of a silent one to us.
  const std::string failure = fmt::format("cannot connect to {}", url_.text);
  for (std::map<std::string, std::string> hosts; !try_to_connect(failure, hosts);) {
    auto later = later_hosts(raw());
    if (later.empty() || later == hosts)
      throw ServerError(failure, "the server did not answer in time", "08006");
    hosts = std::move(later);
  }
  PQsetErrorVerbosity(raw(), PQERRORS_TERSE);
  require_sent("set up a session", PQsetnonblocking(raw(), 1) == 0);
}

bool Connection::try_to_connect(const std::string& failure,
                                const std::map<std::string, std::string>& overrides) {
  std::vector<const char*> names;
  std::vector<const char*> values;
  const auto set = [&](const char* name, const char* value) {
    names.push_back(name);
    values.push_back(value);
  };
  // The URL overrides what comes before it, and not what comes after.
  set("keepalives_idle", "10");
  set("keepalives_interval", "5");
  set("keepalives_count", "4");
  set("dbname", url_.text.c_str());
  if (url_.password) set("password", url_.password->c_str());
  set("application_name", "strait");
  set("client_encoding", "UTF8");
  if (protocol_ == Protocol::replication) {
    set("replication", "database");
  } else if (url_.text.find("replication=") != std::string::npos) {
    set("replication", "false");  // Only when needed, as poolers refuse the parameter.
  }
  for (const auto& [name, value] : overrides) set(name.c_str(), value.c_str());
  set(nullptr, nullptr);

  connection_.reset(PQconnectStartParams(names.data(), values.data(), 1));
  if (!connection_) throw std::bad_alloc();
  PQsetErrorVerbosity(raw(), PQERRORS_VERBOSE);
  PQsetNoticeProcessor(
      raw(), [](void*, const char*) {}, nullptr);
  connect_timeout_ = configured_timeout(raw());

  for (auto next = PGRES_POLLING_WRITING; next != PGRES_POLLING_OK; next = PQconnectPoll(raw())) {
    if (PQstatus(raw()) == CONNECTION_BAD) throw connection_error(failure, raw());
    const int events = next == PGRES_POLLING_READING ? POLLIN : POLLOUT;
    if (wait_for_descriptor(PQsocket(raw()), events, connect_timeout_, stop_) == 0) return false;
  }
  return true;
}

void Connection::pin_settings() {
  const Result session = query("set up a session", kPinSettings);
  default_schema_ = session.front().text(0);
  backend_pid_ = static_cast<int>(session.front().integer(1));
}

void Connection::plan_for_catalog() {
  query("set up a session", "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off");
}

std::string Connection::database_identity() {
  return query("identify the database", R"(
    SELECT concat_ws(' ', 'postgresql', pg_postmaster_start_time(), current_setting('port'), oid)
    FROM pg_database WHERE datname = current_database())")
      .front()
      .text(0);
}

std::string Connection::failure(std::string_view action) const {
  return fmt::format("cannot {} on {}", action, url_.text);
}

ServerError Connection::error_in(std::string_view action, const Result& failed) const {
  ServerError error = statement_error(failure(action), failed.get());
  // During a switchover, an address leads for a while to a server that is not the primary.
  const char* standby = PQparameterStatus(raw(), "in_hot_standby");
  if (standby != nullptr && std::string_view(standby) == "on" &&
      (error.sqlstate() == "25006" || error.sqlstate() == "55000"))
    return {error.failure(), "the server is a standby: " + error.cause(), kNotPrimary};
  return error;
}

void Connection::require_sent(std::string_view action, int status) const {
  if (status <= 0) throw connection_error(failure(action), raw());
}

void Connection::receive(std::string_view action) { require_sent(action, PQconsumeInput(raw())); }

void Connection::wait(std::string_view action, int events) {
  require_sent(action, PQsocket(raw()) >= 0);
  while (wait_for_descriptor(PQsocket(raw()), events, patience(), stop_) == 0) {
    if (backend_is_working()) continue;
    if (wait_for_descriptor(PQsocket(raw()), events, {}, stop_) != 0) return;
    throw ServerError(failure(action), "the server has stopped answering", "08006");
  }
}

/// A statement may rightly take hours, so silence alone proves nothing: ask by another session.
bool Connection::backend_is_working() {
  if (backend_pid_ == 0) return false;
  try {
    Connection probe(url_, stop_);
    probe.backend_pid_ = 0;
    return !probe
                .query("look for a session", R"(
      SELECT FROM pg_stat_activity WHERE pid = $1 AND wait_event_type IS DISTINCT FROM 'Client')",
                       {std::to_string(backend_pid_)})
                .empty();
  } catch (const ServerError& refusal) {
    return !refusal.sqlstate().starts_with("08");
  }
}

void Connection::flush(std::string_view action) {
  for (int unsent = PQflush(raw()); unsent != 0; unsent = PQflush(raw())) {
    require_sent(action, unsent);
    wait(action, POLLIN | POLLOUT);
    receive(action);
  }
}

Result Connection::next_result(std::string_view action) {
  while (PQisBusy(raw()) != 0) {
    wait(action, POLLIN);
    receive(action);
  }
  return Result(PQgetResult(raw()));
}

Result Connection::finish(std::string_view action) {
  Result last;
  while (Result result = next_result(action)) {
    const ExecStatusType status = result.status();
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) {
      return result;
    }
    if (status == PGRES_FATAL_ERROR) {
      // If the server is hanging up, this error says why and the next only that it did.
      const char* severity = PQresultErrorField(result.get(), PG_DIAG_SEVERITY_NONLOCALIZED);
      if (severity != nullptr && std::string_view(severity) == "ERROR") {
        while (next_result(action)) continue;
      }
      throw error_in(action, result);
    }
    last = std::move(result);
  }
  return last;
}

Result Connection::query(std::string_view action, const std::string& sql,
                         const Parameters& parameters) {
  if (!parameters.empty()) return query_one(action, sql, parameters);
  throw_if_stopped(stop_);
  require_sent(action, PQsendQuery(raw(), sql.c_str()));
  flush(action);
  return finish(action);
}

Result Connection::query_one(std::string_view action, const std::string& sql,
                             const Parameters& parameters) {
  throw_if_stopped(stop_);
  const std::vector<const char*> values = pointers_to(parameters);
  require_sent(action, PQsendQueryParams(raw(), sql.c_str(), static_cast<int>(values.size()),
                                         nullptr, values.data(), nullptr, nullptr, 0));
  flush(action);
  return finish(action);
}

Result Connection::query_catalog(std::string_view action, const std::string& sql,
                                 const Parameters& parameters) {
  constexpr uint64_t kRunsOfFirstPlan = 256;
  if (is_proxied()) return query_one(action, sql, parameters);
  throw_if_stopped(stop_);
  CatalogQuery& known = catalog_queries_[sql];
  // A plan for a small catalog scans it all, and the catalog may be growing with each table.
  if (known.name.empty() || (known.runs >= kRunsOfFirstPlan && std::has_single_bit(known.runs))) {
    const std::string name = fmt::format("strait_catalog_{}", ++catalog_plans_);
    require_sent(action, PQsendPrepare(raw(), name.c_str(), sql.c_str(), 0, nullptr));
    flush(action);
    finish(action);
    known.name = name;
  }
  ++known.runs;
  const std::vector<const char*> values = pointers_to(parameters);
  require_sent(action,
               PQsendQueryPrepared(raw(), known.name.c_str(), static_cast<int>(values.size()),
                                   values.data(), nullptr, nullptr, 0));
  flush(action);
  return finish(action);
}

void Connection::start_copy_out(std::string_view action, const std::string& sql) {
  // libpq receives 16 KiB at a time, until a longer message has made it grow its buffer.
  if (!std::exchange(has_wide_buffer_, true))
    query(action, "SELECT pg_catalog.repeat(' ', 100000)");
  query_one(action, sql);
}

std::optional<std::string_view> Connection::try_read_copy(std::string_view action) {
  char* message = nullptr;
  const int size = PQgetCopyData(raw(), &message, 1);
  copy_message_.reset(message);
  if (size >= 0) return std::string_view(message, static_cast<size_t>(size));
  require_sent(action, size == -1);
  finish(action);
  return std::nullopt;
}

std::optional<std::string_view> Connection::read_copy(std::string_view action) {
  for (;;) {
    const auto message = try_read_copy(action);
    if (!message) return std::nullopt;
    // Made anew, as copying the optional through the stack stalls the processor for each row.
    if (!message->empty()) return std::string_view(message->data(), message->size());
    gather(action);
    receive(action);
  }
}

void Connection::gather(std::string_view action) {
  require_sent(action, PQsocket(raw()) >= 0);
  if (int waiting = 0; ioctl(PQsocket(raw()), FIONREAD, &waiting) == 0 && waiting > 0) return;
  std::this_thread::sleep_until(last_wake_ + kGatherTime);
  wait(action, POLLIN);
  last_wake_ = std::chrono::steady_clock::now();
}

void Connection::write_copy(std::string_view action, std::string_view bytes) {
  // libpq moves its unsent bytes after each partial send, so a long message would be quadratic.
  constexpr size_t kMessageSize = 256 << 10;
  for (size_t offset = 0; offset < bytes.size(); offset += kMessageSize) {
    const std::string_view piece = bytes.substr(offset, kMessageSize);
    if (PQputCopyData(raw(), piece.data(), static_cast<int>(piece.size())) <= 0) {
      if (PQstatus(raw()) == CONNECTION_OK) finish(action);
      require_sent(action, 0);
    }
    flush(action);
  }
}

Result Connection::end_copy(std::string_view action) {
  require_sent(action, PQputCopyEnd(raw(), nullptr));
  flush(action);
  return finish(action);
}

}  // namespace strait::postgresql
