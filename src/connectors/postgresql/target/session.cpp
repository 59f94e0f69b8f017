#include "connectors/postgresql/target/session.h"

#include <fmt/core.h>

#include <utility>
#include "base/wait.h"

namespace strait::postgresql {
namespace {

constexpr const char* kWrite = "write changes";
constexpr const char* kRollBack = "roll back";

constexpr size_t kMaxOutstanding = 4096;
constexpr size_t kFlushBytes = 32 << 10;
constexpr size_t kBytesPerStatement = 64;

// Each prepared statement keeps its plan in the server's memory.
constexpr size_t kMaxPrepared = 2048;
constexpr size_t kMaxPreparedBytes = 2 << 20;

}  // namespace

bool Session::is_pipelined() const {
  return PQpipelineStatus(connection_.raw()) != PQ_PIPELINE_OFF;
}

void Session::send(const StatementRef& statement, std::span<const Parameter> parameters,
                   std::optional<uint64_t> expected_rows) {
  PGconn* const raw = connection_.raw();
  const std::string& action = statement->action;
  if (!is_pipelined()) connection_.require_sent(action, PQenterPipelineMode(raw));
  if (statement->prepared_in_era != era_) prepare(statement);

  values_.clear();
  lengths_.clear();
  formats_.resize(parameters.size(), 1);
  for (const Parameter& parameter : parameters) {
    // libpq takes a null pointer for NULL, and an empty view may hold one.
    values_.push_back(!parameter ? nullptr : parameter->empty() ? "" : parameter->data());
    lengths_.push_back(parameter ? static_cast<int>(parameter->size()) : 0);
    unflushed_bytes_ += static_cast<size_t>(lengths_.back());
  }
  connection_.require_sent(
      action, PQsendQueryPrepared(raw, statement->name.c_str(), static_cast<int>(values_.size()),
                                  values_.data(), lengths_.data(), formats_.data(), 0));
  outstanding_.push_back({statement, expected_rows});
  unflushed_bytes_ += kBytesPerStatement;

  const bool crowded = outstanding_.size() >= kMaxOutstanding;
  if (crowded) connection_.require_sent(action, PQsendFlushRequest(raw));
  if (crowded || unflushed_bytes_ >= kFlushBytes) {
    throw_if_stopped(connection_.stop());
    connection_.flush(action);
    unflushed_bytes_ = 0;
  }
  // Leaving half keeps the server busy while we build more.
  while (crowded && outstanding_.size() > kMaxOutstanding / 2) check_oldest();
}

void Session::prepare(const StatementRef& statement) {
  PGconn* const raw = connection_.raw();
  const std::string& action = statement->action;
  if (prepared_count_ >= kMaxPrepared || prepared_bytes_ >= kMaxPreparedBytes) {
    connection_.require_sent(
        action, PQsendQueryParams(raw, "DEALLOCATE ALL", 0, nullptr, nullptr, nullptr, nullptr, 0));
    outstanding_.push_back({statement});
    forget_prepared();
  }
  statement->name = fmt::format("strait_{}", ++prepared_count_);
  statement->prepared_in_era = era_;
  prepared_bytes_ += statement->sql.size();
  unflushed_bytes_ += statement->sql.size();
  const std::vector<Oid>& types = statement->parameter_types;
  connection_.require_sent(action,
                           PQsendPrepare(raw, statement->name.c_str(), statement->sql.c_str(),
                                         static_cast<int>(types.size()), types.data()));
  outstanding_.push_back({statement, {}, true});
  ++unconfirmed_prepares_;
}

void Session::forget_prepared() {
  connection_.forget_catalog_plans();
  ++era_;
  prepared_count_ = 0;
  prepared_bytes_ = 0;
}

void Session::check_oldest() {
  const Outstanding oldest = std::move(outstanding_.front());
  outstanding_.pop_front();
  const std::string& action = oldest.statement->action;
  const Result result = connection_.next_result(action);
  connection_.require_sent(action, static_cast<bool>(result));
  if (result.status() == PGRES_FATAL_ERROR) throw connection_.error_in(action, result);
  ensure(result.status() == PGRES_COMMAND_OK || result.status() == PGRES_TUPLES_OK,
         "a failed transaction is rolled back before it is used again");
  if (oldest.prepares) --unconfirmed_prepares_;
  if (oldest.expected_rows && result.affected() != *oldest.expected_rows) {
    throw oldest.statement->miscounted(*oldest.expected_rows, result.affected());
  }
  if (const Result extra = connection_.next_result(action))
    throw connection_.error_in(action, extra);
}

void Session::send_sync() {
  connection_.require_sent(kWrite, PQpipelineSync(connection_.raw()));
  ++unanswered_syncs_;
  connection_.flush(kWrite);
  unflushed_bytes_ = 0;
}

void Session::finish() {
  if (outstanding_.empty()) return;
  send_sync();
  while (!outstanding_.empty()) check_oldest();
  const Result sync = connection_.next_result(kWrite);
  connection_.require_sent(kWrite, static_cast<bool>(sync));
  if (sync.status() != PGRES_PIPELINE_SYNC) throw connection_.error_in(kWrite, sync);
  --unanswered_syncs_;
}

Connection& Session::direct() {
  finish();
  if (is_pipelined()) connection_.require_sent(kWrite, PQexitPipelineMode(connection_.raw()));
  return connection_;
}

void Session::discard_results() {
  PGconn* const raw = connection_.raw();
  if (is_pipelined()) {
    outstanding_.clear();
    send_sync();
    while (unanswered_syncs_ > 0) {
      const Result result = connection_.next_result(kRollBack);
      connection_.require_sent(kRollBack, PQstatus(raw) == CONNECTION_OK);
      if (result && result.status() == PGRES_PIPELINE_SYNC) --unanswered_syncs_;
    }
    return;
  }
  while (const Result result = connection_.next_result(kRollBack)) {
    connection_.require_sent(kRollBack, PQstatus(raw) == CONNECTION_OK);
    if (result.status() != PGRES_COPY_IN) continue;
    connection_.require_sent(kRollBack, PQputCopyEnd(raw, "Strait is rolling back"));
    connection_.flush(kRollBack);
  }
}

void Session::rollback() {
  discard_results();
  // A failure skips the statements behind it, so some that we count as prepared may not be.
  forget_prepared();
  unconfirmed_prepares_ = 0;
  direct().query(kRollBack, "ROLLBACK; DEALLOCATE ALL");
}

void Session::roll_back_to(const std::string& savepoint) {
  discard_results();
  const bool in_doubt = std::exchange(unconfirmed_prepares_, 0) > 0;
  if (in_doubt) forget_prepared();
  direct().query(kRollBack, fmt::format("ROLLBACK TO {0}; RELEASE {0}{1}", savepoint,
                                        in_doubt ? "; DEALLOCATE ALL" : ""));
}

}  // namespace strait::postgresql
