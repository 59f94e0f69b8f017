#pragma once

#include <optional>

#include "engine/database_url.h"
#include "engine/source.h"
#include "manager/home.h"
#include "params/parameters.h"

namespace strait {

/// A home's pipeline, as its two parameter files give it.
struct PipelineSettings {
  std::string id;
  DatabaseUrl source;
  DatabaseUrl target;
  std::shared_ptr<const Parameters> extract;
  std::shared_ptr<const Parameters> replicat;
  std::string extract_text;
  std::string replicat_text;
};

/// What a command line sets in those files. Nullopt leaves a line as it is.
struct SettingsChange {
  DatabaseUrl source;
  DatabaseUrl target;
  std::optional<std::vector<std::string>> tables;
  std::optional<std::vector<std::string>> exclude;
  std::optional<UnfitPolicy> unfit;

  // False leaves these as they are.
  bool adds_history = false;
  bool adds_journal = false;
  bool goes_both_ways = false;

  std::optional<std::string> preferred;            ///< `source`, `target` or empty.
  std::optional<std::vector<std::string>> deltas;  ///< As `table.column`.

  /// Set for the way back of that pipeline, whose NODE and DELTACOLS it mirrors.
  const RuleSet* way_there = nullptr;
};

enum class Needs {
  logins,  ///< The rest of the files may have errors.
  rules,
};

/// Nullopt when the home has no pipeline.
[[nodiscard]] std::optional<PipelineSettings> load_settings(const Home& home, Needs needs);

/// Throws when the home has no pipeline.
[[nodiscard]] PipelineSettings require_settings(const Home& home, Needs needs = Needs::rules);

/// From `stored`, or else from the files that the home has or would get. Writes nothing, and logs
/// the files' notices.
[[nodiscard]] PipelineSettings changed_settings(const Home& home,
                                                const std::optional<PipelineSettings>& stored,
                                                const SettingsChange& change);

void save_parameter_files(const Home& home, const PipelineSettings& settings);

/// Also the id, and the passwords, which go to a file of their own.
void save_settings(const Home& home, const PipelineSettings& settings);

/// Parameter files that were edited stay, as FILE.removed.
void remove_settings(const Home& home, const PipelineSettings& settings);

/// `given`, with the password of `stored` if it has none and is otherwise the same.
[[nodiscard]] DatabaseUrl with_stored_password(DatabaseUrl given, const DatabaseUrl& stored);

/// The settings must outlive it.
[[nodiscard]] SourceContext source_context(const Home& home, const PipelineSettings& settings,
                                           Ledger& ledger);

/// Throws unless `id`, which goes into the names of objects on databases, is one of ours.
void require_valid_id(const std::string& id, const std::string& path);

}  // namespace strait
