#include <algorithm>

#include "manager/pipeline.h"

namespace strait {
namespace {

using Phase = TableState::Phase;

bool any_before(const TableStates& states, Phase phase) {
  return std::ranges::any_of(states, [&](const auto& entry) { return entry.second.phase < phase; });
}

/// Reading a table that was just dropped is a passing fault, which this keeps from repeating.
void require_tables_exist(Catalog& catalog, const TableStates& states) {
  const std::vector<TableEntry> tables = catalog.list_tables();
  for (const auto& [id, state] : states) {
    if (state.phase == Phase::live || std::ranges::count(tables, id, &TableEntry::id) > 0) continue;
    throw Error("cannot finish loading " + state.schema->name.display(),
                "it was dropped on the source", "run the same command again to go on without it");
  }
}

void load(Pipeline& pipeline, Target& target, const Checkpoint& checkpoint, TableStates& states,
          const std::stop_token& stop) {
  pipeline.monitor.enter(Status::Phase::loading);
  const auto source = pipeline.open_source(stop);
  require_tables_exist(source->catalog(), states);
  load_tables(
      {.source = *source,
       .target = target,
       .open_worker = [&](std::stop_token token) { return pipeline.join_target(std::move(token)); },
       .checkpoint = checkpoint,
       .unfit = pipeline.settings.unfit,
       .jobs = pipeline.options.jobs,
       .progress = pipeline.monitor.load_progress(),
       .stop = stop},
      states);
  pipeline.heartbeat_now.ring();
}

/// From here on, all tables show the same moment of the source.
Position latest_start(const TableStates& states) {
  Position latest;
  for (const auto& [id, state] : states) latest = std::max(latest, state.start);
  return latest;
}

}  // namespace

void deliver(Pipeline& pipeline, const std::stop_token& stop) {
  const auto target = pipeline.join_target(stop);
  const TargetState stored = target->read_state();
  TableStates states = parse_table_states(stored);
  if (any_before(states, Phase::indexed)) load(pipeline, *target, stored.checkpoint, states, stop);
  pipeline.monitor.enter(Status::Phase::catching_up);

  const FileTrail trail = pipeline.home.trail();
  const auto reader = trail.open_reader();
  const ReplicatOptions options{.batch_size = pipeline.options.batch_size,
                                .unfit = pipeline.settings.unfit};
  std::optional<Replicat> replicat(std::in_place, *target, *reader, stored.checkpoint, states,
                                   options);
  const auto release_trail = [&] {
    trail.save_checkpoint(kTrailReader, replicat->trail_position());
    trail.purge();
  };
  replicat->make_durable();
  release_trail();

  const Position consistent_from = latest_start(states);
  bool lacks_foreign_keys = any_before(states, Phase::live);
  for (;;) {
    throw_if_stopped(stop);
    const std::optional<AppliedBatch> batch = replicat->apply_next();
    if (!batch) {
      reader->wait(stop);
      continue;
    }
    if (batch->durable) release_trail();
    const Checkpoint checkpoint = replicat->checkpoint();
    const bool consistent = checkpoint.resume >= consistent_from;
    if (consistent && std::exchange(lacks_foreign_keys, false)) {
      states = replicat->states();
      replicat.reset();
      const auto source = pipeline.open_source(stop);
      require_tables_exist(source->catalog(), states);
      add_foreign_keys(source->catalog(), *target, checkpoint, states);
      replicat.emplace(*target, *reader, checkpoint, states, options);
    }
    const bool current = consistent && batch->heartbeat && batch->heartbeat->run == pipeline.run;
    pipeline.monitor.record(*batch, checkpoint.resume, current);
    if (current && pipeline.options.until_caught_up) return replicat->make_durable();
  }
}

}  // namespace strait
