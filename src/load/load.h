#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <stop_token>

#include "apply/pipeline_rules.h"
#include "apply/table_state.h"
#include "engine/source.h"
#include "engine/target.h"
#include "mapping/discard_file.h"

namespace strait {

/// Of the tables that the current call of load_tables copies. Any thread may read it.
struct LoadProgress {
  std::atomic<uint64_t> rows = 0;
  std::atomic<uint64_t> estimated_rows = 0;
  std::atomic<uint64_t> altered_values = 0;  ///< Since a reader last cleared it.
  std::atomic<uint64_t> discards = 0;        ///< Likewise.
};

struct LoadContext {
  Source& source;
  Target& target;  ///< It has joined its lease and read its state.

  /// Opens a further connection that has joined the lease. Called from several threads.
  std::function<std::unique_ptr<Target>(std::stop_token)> open_worker;

  /// For the SQL in TABLE statements. Likewise.
  std::function<std::unique_ptr<SqlSession>()> open_source_session;

  Checkpoint checkpoint;
  const PipelineRules& rules;
  std::string source_default_schema;
  DiscardFile& discards;
  size_t jobs;
  LoadProgress& progress;

  /// Called before any row is written, once the tables are there with their indexes. May be empty.
  std::function<void()> on_tables_ready;
  std::stop_token stop;
};

/// Brings every table that is pending or copied to the phase indexed, in `states` and on the
/// target. Where schema changes are followed, one that the source no longer has stays pending.
/// After a transient Error, call it again with new connections.
void load_tables(const LoadContext& context, TableStates& states);

/// Gives the indexed tables that we created the source's foreign keys to tables that are replicated
/// whole. Call it once apply has passed the start of every such table, which may then go live.
void add_foreign_keys(Target& target, const PipelineRules& rules, const TableStates& states);

}  // namespace strait
