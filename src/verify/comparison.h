#pragma once

#include "verify/delta.h"
#include "verify/follower.h"
#include "verify/report.h"

namespace strait {

/// Two databases with their tables paired, and the place where their results are kept. Only one
/// process at a time may have the same comparison. Not thread-safe.
class Comparison {
 public:
  /// Changes neither database. Throws for options that match nothing and for a database compared
  /// with itself.
  Comparison(const CompareContext& context, const CompareOptions& options, std::stop_token stop);

  [[nodiscard]] Sides connect(const std::stop_token& stop) const;

  /// For connections whose last call returned.
  void release(Sides used) const;

  /// The out-of-sync file of the last run that finished.
  [[nodiscard]] std::string results_path() const { return path_stem_ + ".oos"; }

  /// That of a run that is going on, or was interrupted.
  [[nodiscard]] std::string partial_path() const { return path_stem_ + ".partial"; }

  const CompareContext& context;
  const CompareOptions& options;
  const std::stop_token stop;
  const std::string id;  ///< Equal for runs with the same databases and pairing options.
  Sides sides;
  const std::shared_ptr<Follower> shared_follower;
  Follower& follower = *shared_follower;
  std::vector<std::string> remarks;  ///< On what the mapping names, but is not compared.
  std::vector<Pair> pairs;

 private:
  std::string path_stem_;
  std::unique_ptr<File> lock_;
};

/// Compares, and stores the result. With `recheck`, only the rows that the last run left. When
/// stopped, or when a table cannot be read, the report is incomplete and the next run resumes.
[[nodiscard]] CompareReport compare(Comparison& comparison, bool recheck);

/// As compare, for these keys alone. The other pairs of the report are not read.
[[nodiscard]] CompareReport compare_keys(Comparison& comparison,
                                         std::map<const Pair*, ChangedKeys> keys);

}  // namespace strait
