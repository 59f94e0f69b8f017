#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/registry.h"
#include "manager/home.h"
#include "manager/status.h"
#include "manager/table_choice.h"
#include "verify/options.h"

/// What a front end may ask of a home. Each throws Error, or Stopped when `stop` fires.
namespace strait {

struct ReplicateOptions {
  DatabaseUrl source;
  DatabaseUrl target;

  /// Nullopt keeps what the home remembers.
  std::optional<std::vector<std::string>> tables;
  std::optional<std::vector<std::string>> exclude;
  std::optional<UnfitPolicy> unfit;

  std::vector<std::string> reload;
  ExistingRows existing_rows = ExistingRows::refuse;
  bool until_caught_up = false;
  size_t jobs = 1;
  size_t batch_size = size_t{32} << 20;
  TrailOptions trail;
  uint64_t max_trail_size = uint64_t{64} << 30;
};

/// Sets up or resumes the home's pipeline, and runs it. Returns when stopped or caught up.
void replicate(const Registry& registry, const Home& home, const ReplicateOptions& options,
               const std::stop_token& stop);

struct CheckReport {
  size_t tables = 0;
  std::vector<Finding> findings;
};

/// What a first `replicate` would find. Changes nothing.
[[nodiscard]] CheckReport check(const Registry& registry, const DatabaseUrl& source,
                                const std::optional<DatabaseUrl>& target,
                                const TableRequest& request, const std::stop_token& stop);

/// When no process runs the pipeline, asks the source how much log it keeps.
[[nodiscard]] Status status(const Registry& registry, const Home& home,
                            const std::stop_token& stop);

/// What compare and repair work on. With `through_pipeline`, the home's pipeline supplies the
/// tables, their names on the target and the trail. Results go to the home unless `results` is set.
[[nodiscard]] CompareContext compare_context(const Registry& registry, const Home& home,
                                             bool through_pipeline, DatabaseUrl source,
                                             DatabaseUrl target, const std::string& results);

/// Undoes the pipeline on both databases and in the home. Replicated rows stay.
void remove(const Registry& registry, const Home& home, const std::stop_token& stop);

}  // namespace strait
