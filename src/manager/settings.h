#pragma once

#include <optional>

#include "engine/database_url.h"
#include "engine/source.h"
#include "manager/home.h"
#include "mapping/table_filter.h"
#include "mapping/unfit_policy.h"

namespace strait {

/// What a home remembers of the command that set its pipeline up.
struct PipelineSettings {
  std::string id;
  DatabaseUrl source;
  DatabaseUrl target;
  TableFilter filter;
  UnfitPolicy unfit;
};

/// Nullopt when the home has no pipeline.
[[nodiscard]] std::optional<PipelineSettings> load_settings(const Home& home);

/// Throws when the home has no pipeline.
[[nodiscard]] PipelineSettings require_settings(const Home& home);

/// Passwords go to a file of their own.
void save_settings(const Home& home, const PipelineSettings& settings);

/// `given`, with the password of `stored` if it has none and is otherwise the same.
[[nodiscard]] DatabaseUrl with_stored_password(DatabaseUrl given, const DatabaseUrl& stored);

[[nodiscard]] SourceContext source_context(const Home& home, const PipelineSettings& settings,
                                           Ledger& ledger);

}  // namespace strait
