#include "apply/converge/local_writes.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/wait.h"

namespace strait {
namespace {

constexpr size_t kMostHeldWrites = 16 << 10;
constexpr size_t kMostHeldTrailBytes = 8 << 20;
constexpr size_t kMostCachedVersions = 64 << 10;
constexpr size_t kMostLocalTables = 10'000;

}  // namespace

void LocalWrites::go_to_stored_position() {
  Checkpoint& local = context_.state.local;
  if (local.trail_id != context_.trail.trail_id())
    local = {context_.trail.trail_id(), context_.trail_start.sequence, context_.trail_start.offset};
  writes_.clear();
  watched = nullptr;
  if (reached_ == local) return;
  cursor_.seek({local.trail_sequence, local.trail_offset});
  reached_ = local;
  is_new_ = false;
}

void LocalWrites::pass_seen_writes() { read(true, 0); }
void LocalWrites::read_to_end() { read(false, 0); }

bool LocalWrites::read_to_fence(uint64_t fence, Duration patience) {
  std::stop_source wait;
  const std::stop_callback on_stop(context_.stop, [&] { wait.request_stop(); });
  const std::jthread alarm([&](const std::stop_token& done) {
    try {
      context_.clock.sleep(patience, done);
      wait.request_stop();
    } catch (const Stopped&) {
      return;
    }
  });
  try {
    while (!read(false, fence)) context_.trail.wait(wait.get_token());
    return true;
  } catch (const Stopped&) {
    throw_if_stopped(context_.stop);
    return false;
  }
}

bool LocalWrites::read(bool stops_at_unseen, uint64_t fence) try {
  NodeState& state = context_.state;
  const UnixMicros seen = state.seen_by_all(*context_.rules.node, state.node);
  reached_.reset();
  has_fence_ = false;
  bool is_at_fence = false;
  while (const Record* record = is_at_fence ? nullptr : cursor_.next()) {
    if (record->kind == RecordKind::begin) {
      begin(record->transaction);
    } else if (record->kind == RecordKind::commit || record->kind == RecordKind::progress) {
      if (record->position > state.local.resume) state.local.resume = record->position;
      state.local.trail_sequence = cursor_.position().sequence;
      state.local.trail_offset = cursor_.position().offset;
      is_at_fence = has_fence_;
      is_new_ = false;
    } else if (!is_new_) {
      continue;
    } else if (record->kind == RecordKind::mark) {
      take_mark(parse_mark(record->text), fence);
    } else if (record->kind == RecordKind::ddl || record->kind == RecordKind::reshape) {
      key_names_.clear();
    } else if (is_row_change(record->kind) || record->kind == RecordKind::truncate) {
      if (stops_at_unseen && stamp_ > seen) {
        cursor_.put_back();
        break;
      }
      // A write that all have seen matters only as it outdates a version.
      if (stamp_ > seen || context_.versions.has_any()) take_change(*record);
    }
    if (writes_.size() >= kMostHeldWrites || cursor_.held_bytes() >= kMostHeldTrailBytes) {
      throw_if_stopped(context_.stop);
      store_writes();
    }
  }
  store_writes();
  reached_ = state.local;
  return is_at_fence;
} catch (const MalformedBytes& error) {
  throw cursor_.malformed(error);
}

void LocalWrites::begin(const TransactionHeader& header) {
  const NodeRules& node = *context_.rules.node;
  is_new_ = header.position >= context_.state.local.resume;
  stamp_ = header.commit_time;
  // A trail from before the database became a node may still be there.
  if (header.origin_node.empty()) is_new_ = false;
  if (!is_new_ || header.origin_node == node.name) return;
  throw Error("cannot use the NODE at " + node.place.text,
              fmt::format("its LOCALTRAIL is from the node {}", header.origin_node),
              fmt::format("name the trail of the Extract that has NODE {}", node.name));
}

void LocalWrites::take_mark(const Mark& mark, uint64_t fence) {
  context_.state.own_outlook.take(mark);
  has_fence_ |= fence != 0 && mark.fence == fence;
  if (mark.reloaded.empty()) return;
  for (const TableName& table : context_.target.list_tables()) {
    if (table.display() == mark.reloaded) forget_table(table);
  }
}

void LocalWrites::forget_table(const TableName& table) {
  store_writes();
  if (context_.state.has_parked) context_.conflicts.settle_all_of(table);
  context_.versions.drop_table(table_hash(context_.target, table));
}

const LocalWrites::Table& LocalWrites::table_of(SchemaSlot slot) {
  const SchemaRef& schema = (*cursor_.schemas())[slot];
  auto found = tables_.find(schema.get());
  if (found != tables_.end()) return found->second;
  found = tables_
              .emplace(schema.get(),
                       Table{schema, {context_.target, schema->name, *schema, context_.rules}})
              .first;
  key_names_[found->second.keys.table()] = found->second.keys.key_names();
  return found->second;
}

void LocalWrites::require_same_key(const TableName& table, const TableKeys& keys) const {
  const auto own = key_names_.find(keys.table());
  if (own == key_names_.end() || own->second == keys.key_names()) return;
  throw Error("cannot judge the changes to " + table.display(),
              fmt::format("this node knows its rows by ({}), and the other by ({})", own->second,
                          keys.key_names()),
              "give the table the same key on all nodes, and reload it");
}

void LocalWrites::take_change(const Record& record) {
  NodeState& state = context_.state;
  if (record.kind == RecordKind::truncate) {
    met_watched |= watched != nullptr;
    for (const SchemaSlot slot : record.slots) {
      const TableName table = (*cursor_.schemas())[slot]->name;
      forget_table(table);
      state.truncates[std::to_string(table_hash(context_.target, table))][state.node] = stamp_;
    }
    return;
  }
  const Table& table = table_of(record.slot);
  if (table.schema->key.empty()) return;
  const auto decoded = [&](std::string_view image) -> Value* {
    if (image.empty()) return nullptr;
    const std::span<Value> row = arena_.allocate<Value>(table.schema->columns.size());
    decode_row(image, row);
    return row.data();
  };
  const UnixMicros epoch = state.own_outlook.rank(*context_.rules.node, state.node, stamp_).epoch;
  const auto add = [&](const RowId& id, RecordKind kind, const Value* row) {
    writes_.push_back({id, &table, kind, row, stamp_, epoch});
    met_watched |= watched != nullptr && watched->contains(id);
  };
  const Value* before = decoded(record.before);
  Value* after = decoded(record.after);
  if (after == nullptr) return add(table.keys.id_of(before), RecordKind::remove, before);
  for (size_t i = 0; before != nullptr && i < table.schema->columns.size(); ++i) {
    if (after[i].is_absent()) after[i] = before[i];
  }
  const RowId id = table.keys.id_of(after);
  const RowId old_id = before != nullptr ? table.keys.id_of(before) : id;
  if (old_id != id) add(old_id, RecordKind::remove, before);
  add(id, old_id != id ? RecordKind::insert : record.kind, after);
}

void LocalWrites::store_writes() {
  std::vector<RowId> ids(writes_.size());
  std::ranges::transform(writes_, ids.begin(), &Write::id);
  context_.versions.fetch(ids);
  for (const Write& write : std::exchange(writes_, {})) store(write);
  if (context_.versions.cached() >= kMostCachedVersions) context_.versions.flush();
  if (tables_.size() >= kMostLocalTables) tables_.clear();
  arena_.clear();
  cursor_.release();
}

void LocalWrites::store(const Write& write) {
  const TableKeys& keys = write.table->keys;
  RowVersion* known = context_.versions.find(write.id);
  RowVersion& version = known != nullptr ? *known : context_.versions.add(write.id, keys.table());
  version.head = {write.epoch, write.stamp, context_.state.node};
  // Also if it loses before it is stored, since the peer has yet to judge it by the same rules.
  UnixMicros& latest = context_.state.in_versions[context_.state.node];
  latest = std::max(latest, write.stamp);
  version.is_deleted = write.kind == RecordKind::remove;
  if (write.kind == RecordKind::insert && !keys.deltas().empty()) {
    version.born = version.head;
    version.owed.clear();
  }
  version.nulls.clear();
  for (const auto& [index, name] : keys.deltas()) {
    if (write.row[index].is_null()) version.nulls.insert(name);
    if (version.is_deleted)
      version.owed[name] = add_delta(version.owed[name], '+', write.row[index]);
  }
  if (!version.parked) return;
  if (version.is_deleted || version.owed.empty()) {
    context_.conflicts.settle(version.parked->conflict);
    version.parked.reset();
    return;
  }
  // Only the sums are still to be written.
  const TableSchema& schema = *write.table->schema;
  version.parked->schema = serialize_schema(schema);
  version.parked->image.clear();
  for (size_t i = 0; i < schema.columns.size(); ++i)
    append_value(version.parked->image,
                 std::ranges::count(schema.key, i) > 0 ? write.row[i] : Value());
}

}  // namespace strait
