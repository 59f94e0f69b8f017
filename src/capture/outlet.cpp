#include "capture/outlet.h"

#include <fmt/core.h>

namespace strait {
namespace {

DiscardOptions numbered(DiscardOptions options, size_t trail) {
  if (trail > 0 && !options.path.empty()) options.path += fmt::format("-{}", trail + 1);
  return options;
}

void move_counts(TableCounts& from, TableCounts& to) {
  for (const auto& [route, counts] : std::exchange(from, {})) to[route] += counts;
}

}  // namespace

Outlet::Outlet(const ExtractContext& context, size_t index)
    : trail(*context.trails[index].writer),
      discards(context.files, numbered(context.discards, context.trails[index].number),
               trail.trail_id(), trail.durable_resume()),
      mapper(context.rules, context.trails[index].number, context.tables, context.environment,
             discards),
      selector(context.rules, context.trails[index].number, context.tables),
      appended(trail.durable_resume()),
      run_(context.run),
      name_(context.trails[index].name) {
  mapper.start_at(trail.durable_resume());
}

void Outlet::append(const Chunk& chunk, CapturedBatch& batch) {
  // A crash may keep what was appended and not synced.
  discards.sync();
  trail.append(chunk);
  schemas_ = chunk.schemas;
  if (schemas_ && by_slot_.size() < schemas_->size()) by_slot_.resize(schemas_->size());
  const std::string_view records = chunk.records;
  if (chunk.committed_size > 0) {
    appended = chunk.resume;
    count(records.substr(0, chunk.committed_size), batch);
    keep_counts(committed_);
    move_counts(open_, committed_);
  }
  count(records.substr(chunk.committed_size), batch);
  keep_counts(open_);
}

void Outlet::count(std::string_view records, CapturedBatch& batch) {
  const auto add = [&](SchemaSlot slot, RecordKind kind) {
    if (by_slot_[slot].operations() == 0) counted_.push_back(slot);
    by_slot_[slot].add(kind);
  };
  for (RecordReader reader(records, schemas_.get()); const Record* record = reader.next();) {
    switch (record->kind) {
      case RecordKind::insert:
      case RecordKind::update:
      case RecordKind::remove:
        ++open_changes_;
        add(record->slot, record->kind);
        break;
      case RecordKind::truncate:
        ++open_changes_;
        for (const SchemaSlot slot : record->slots) add(slot, record->kind);
        break;
      case RecordKind::begin:
        begun_ = {record->transaction.csn, record->transaction.commit_time};
        break;
      case RecordKind::heartbeat: saw_own_heartbeat_ |= record->heartbeat.run == run_; break;
      case RecordKind::commit:
        batch.transactions += open_changes_ > 0 ? 1 : 0;
        batch.changes += std::exchange(open_changes_, 0);
        batch.is_current = saw_own_heartbeat_;
        batch.last = begun_;
        break;
      default: break;
    }
  }
}

void Outlet::keep_counts(TableCounts& counts) {
  for (const SchemaSlot slot : counted_)
    counts[{(*schemas_)[slot]->name.display(), name_}] += std::exchange(by_slot_[slot], {});
  counted_.clear();
}

void Outlet::settle(CapturedBatch& batch) {
  move_counts(committed_, batch.tables);
  for (const auto& [route, counts] : discards.unsettled_counts())
    batch.tables[{route.first, name_}] += counts;
  batch.discards += discards.settle();
}

}  // namespace strait
