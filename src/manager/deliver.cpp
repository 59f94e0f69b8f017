#include <algorithm>

#include "base/log.h"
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
    if (state.phase == Phase::live ||
        std::ranges::count(tables, state.schema->id, &TableEntry::id) > 0)
      continue;
    throw Error("cannot finish loading " + state.schema->name.display(),
                "it was dropped on the source", "run the same command again to go on without it");
  }
}

void load(Pipeline& pipeline, Target& target, const Checkpoint& checkpoint, TableStates& states,
          DiscardFile& discards, const std::stop_token& stop) {
  pipeline.monitor.enter(Status::Phase::loading);
  const auto source = pipeline.open_source(stop);
  require_tables_exist(source->catalog(), states);
  load_tables({.source = *source,
               .target = target,
               .open_worker =
                   [&](std::stop_token token) {
                     auto worker = pipeline.join_target(std::move(token));
                     pipeline.replicat.set_up_session(*worker);
                     return worker;
                   },
               .open_source_session =
                   [&] {
                     auto session =
                         session_on_demand(pipeline.registry, pipeline.settings.source, stop);
                     pipeline.extract.set_up_session(*session);
                     return session;
                   },
               .checkpoint = checkpoint,
               .rules = *pipeline.rules,
               .source_default_schema = pipeline.source_default_schema,
               .discards = discards,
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

void wait_for_trail(TrailReader& reader, const std::stop_token& capture_ended,
                    const std::stop_token& stop) try {
  std::stop_source either;
  const auto end_wait = [&] { either.request_stop(); };
  const std::stop_callback on_end(capture_ended, end_wait);
  const std::stop_callback on_stop(stop, end_wait);
  reader.wait(either.get_token());
} catch (const Stopped&) {
  throw_if_stopped(stop);
}

}  // namespace

void deliver(Pipeline& pipeline, const std::stop_token& stop) {
  const auto target = pipeline.join_target(stop);
  const TargetState stored = target->read_state();
  TableStates states = parse_table_states(stored);
  Group& group = pipeline.replicat;
  group.run_opening_statements(*target);
  DiscardFile discards(pipeline.home.files(), group.next_discard_options(),
                       stored.checkpoint.trail_id, stored.checkpoint.resume);
  if (any_before(states, Phase::indexed))
    load(pipeline, *target, stored.checkpoint, states, discards, stop);
  pipeline.monitor.enter(Status::Phase::catching_up);

  const FileTrail trail = pipeline.home.trail();
  const auto reader = trail.open_reader();
  ReplicatOptions options = group.replicat_options(stop);
  options.batch_size = pipeline.options.batch_size;
  options.source_default_schema = pipeline.source_default_schema;
  const ReplicatContext context{*target, *reader, group.parameters.rules, group.environment,
                                discards};
  std::optional<Replicat> replicat(std::in_place, context, stored.checkpoint, states, options);
  const auto release_trail = [&] {
    trail.save_checkpoint(kTrailReader, replicat->trail_position());
    if (group.parameters.purges_trail) trail.purge();
  };
  replicat->make_durable();
  release_trail();

  const Position consistent_from = latest_start(states);
  bool lacks_foreign_keys = any_before(states, Phase::live);
  for (;;) {
    throw_if_stopped(stop);
    const bool trail_is_whole = pipeline.capture_ended.stop_requested();
    const std::optional<AppliedBatch> batch = replicat->apply_next();
    if (!batch && replicat->is_deferring()) {
      replicat->wait();
    } else if (!batch) {
      if (trail_is_whole) return replicat->make_durable();
      group.activity.note_end(0);
      wait_for_trail(*reader, pipeline.capture_ended.get_token(), stop);
    }
    if (!batch) continue;
    group.count(*batch, *replicat, stop);
    if (batch->durable) release_trail();
    const Checkpoint checkpoint = replicat->checkpoint();
    const bool consistent = checkpoint.resume >= consistent_from;
    if (consistent && std::exchange(lacks_foreign_keys, false)) {
      states = replicat->states();
      replicat.reset();
      const auto source = pipeline.open_source(stop);
      require_tables_exist(source->catalog(), states);
      add_foreign_keys(source->catalog(), *target, checkpoint, *pipeline.rules, states);
      replicat.emplace(context, checkpoint, states, options);
    }
    const bool current = consistent && batch->heartbeat && batch->heartbeat->run == pipeline.run;
    pipeline.monitor.record(*batch, checkpoint.resume, current);
    if (batch->stops) return log::info("an event action stops the pipeline");
    if (!current || !pipeline.options.until_caught_up) continue;
    replicat->make_durable();
    pipeline.has_caught_up = true;
    return;
  }
}

}  // namespace strait
