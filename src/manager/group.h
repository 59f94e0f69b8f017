#pragma once

#include <functional>

#include "apply/replicat.h"
#include "manager/home.h"
#include "params/parameters.h"

namespace strait {

/// Connects when it is first used, as most groups run no SQL of the user's.
[[nodiscard]] std::unique_ptr<SqlSession> session_on_demand(const Registry& registry,
                                                            DatabaseUrl url, std::stop_token stop);

/// SETENV and GETENV. Call it before there are other threads.
void set_variables(const Parameters& parameters);

/// Takes the time zone that the files set, which one process must have them agree on.
void share_time_zone(std::span<const std::shared_ptr<const Parameters>> files);

/// Its path is empty after NODISCARDFILE.
[[nodiscard]] DiscardOptions discard_options(const Home& home, const Parameters& parameters,
                                             const std::string& group);

/// What the parameters ask of a running Extract or Replicat, beside its rules. Not thread-safe,
/// except for repeat_statements().
class Group {
 public:
  /// The references must outlive it.
  Group(const Home& home, const Parameters& parameters, std::string name, const std::string& trail);

  /// For each start of its work. PURGE counts only for the first.
  [[nodiscard]] DiscardOptions next_discard_options();

  [[nodiscard]] ReplicatOptions replicat_options(std::stop_token stop) const;

  // Standalone SQLEXEC.
  /// For each new connection. Those that have run once run again only if they set up a session.
  void run_opening_statements(SqlSession& session);
  /// Only those that set up a session. Thread-safe.
  void set_up_session(SqlSession& session) const;
  void run_closing_statements(const Registry& registry, const DatabaseUrl& url) const;
  /// Those with EVERY, until stopped.
  void repeat_statements(const Registry& registry, const DatabaseUrl& url,
                         const std::stop_token& stop) const;

  /// Takes the figures of one commit, and logs what is due.
  void count(uint64_t changes, uint64_t discards);
  void count(const AppliedBatch& batch);

  /// Logs the changes that did not simply pass.
  void report_totals() const;

  [[nodiscard]] uint64_t changes() const { return changes_; }

  const Parameters& parameters;
  Environment environment;

 private:
  DiscardOptions discard_options_;
  size_t statements_run_ = 0;
  uint64_t changes_ = 0;
  uint64_t discards_ = 0;
  ApplyTally tolerated_;
  UnixMicros started_;
  UnixMicros last_report_;
  uint64_t changes_at_last_report_ = 0;
  UnixMicros last_warning_ = 0;
};

/// Runs `work` again after each passing fault, with growing pauses, for as long as `may_retry`
/// says so given the fault and the number of them in a row.
void persist(const std::function<void()>& work, Clock& clock, const std::stop_token& stop,
             const std::function<bool(const Error&, int)>& may_retry);

/// About two seconds, since a first failure is more often a typing mistake than a restart.
inline constexpr int kTriesAtFirstStart = 6;

/// Throws if there are problems.
void refuse_problems(const std::vector<Finding>& findings);

/// Logs the warnings.
void show_advice(const std::vector<Finding>& findings, bool with_notes);

}  // namespace strait
