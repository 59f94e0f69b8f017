#pragma once

#include <mutex>

#include "manager/verification/configuration.h"
#include "manager/verification/run.h"
#include "manager/verification/server_settings.h"

namespace strait::verification {

/// A home's configuration and the history of its runs. Thread-safe.
class Repository {
 public:
  /// Creates it, or migrates it from an earlier release.
  Repository(const Registry& registry, const Home& home, const ServerSettings& settings);

  /// False for a home that has never used one, so that none need be made for it.
  [[nodiscard]] static bool exists(const Home& home, const ServerSettings& settings);

  [[nodiscard]] Configuration configuration();

  /// Stores how `after` differs from `before`, all or nothing.
  void save(const Configuration& before, const Configuration& after);

  [[nodiscard]] uint64_t new_run_id();
  void save(const Run& run);
  void save(uint64_t run, const PairResult& pair);
  void erase_run(uint64_t id);

  [[nodiscard]] Run run(uint64_t id);

  /// Newest first. An empty `job` is all.
  [[nodiscard]] std::vector<Run> runs(const std::string& job, uint64_t most);

  /// Oldest first.
  [[nodiscard]] std::vector<Run> open_runs();

  /// The ended runs of a job that began before `time` or that have `kept` newer ones, except the
  /// newest.
  [[nodiscard]] std::vector<Run> old_runs(const std::string& job, UnixMicros time, uint64_t kept);

  /// By group and name.
  [[nodiscard]] std::vector<PairResult> pairs(uint64_t run);

 private:
  using Rows = std::vector<Store::Texts>;

  void migrate(const std::string& owner);

  /// For work that may be done twice, as it is after a lost connection.
  void use(const std::function<void(Store&)>& work);
  Rows query(const std::string& sql, const Store::Texts& arguments = {});
  void transact(const std::function<void(Store&)>& work);

  template <typename Record>
  [[nodiscard]] std::vector<Record> records(const std::string& sql, const Store::Texts& arguments);

  const Registry& registry_;
  DatabaseUrl url_;
  std::mutex mutex_;
  std::unique_ptr<Store> store_;
};

}  // namespace strait::verification
