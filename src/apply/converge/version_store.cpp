#include "apply/converge/version_store.h"

#include <algorithm>

#include "base/arena.h"
#include "base/bytes.h"
#include "mapping/expression/decimal.h"
#include "mapping/layer.h"

namespace strait {
namespace {

enum VersionColumn : ColumnIndex {
  kHigh,
  kLow,
  kTable,
  kStamp,
  kIsParked,
  kDetail,
  kVersionColumns
};

Value number_value(Arena& arena, uint64_t number) {
  return Value(arena.copy(std::to_string(static_cast<int64_t>(number))));
}

uint64_t number_of(Value value) { return whole_number(value.bytes()).value_or(0); }

}  // namespace

VersionStore::VersionStore(Target& target, const NodeRules& rules, NodeState& state)
    : target_(target),
      rules_(rules),
      state_(state),
      table_(target, versions_table(target.traits(), rules.mesh),
             {{0, "id_high", number_type()},
              {0, "id_low", number_type()},
              {0, "table_hash", number_type()},
              {0, "stamp", number_type()},
              {0, "parked", number_type()},
              {0, "detail", {LogicalType::binary, "bytes"}}},
             2) {}

void VersionStore::take_row(Row row) try {
  const RowId id{number_of(row[kHigh]), number_of(row[kLow])};
  if (by_id_.contains(id)) return;
  Slot& slot = slots_.emplace_back(id, decode_version(row[kDetail].bytes()),
                                   std::string(row[kDetail].bytes()));
  slot.version.table = number_of(row[kTable]);
  by_id_[id] = &slot;
} catch (const MalformedBytes& error) {
  throw Error("cannot read " + table_.quoted_name(), error.what(), "undo any edit to it");
}

void VersionStore::fetch(std::span<const RowId> ids) {
  if (!state_.has_versions()) return;
  Arena arena;
  std::vector<RowChange> keys;
  for (const RowId& id : ids) {
    if (by_id_.contains(id)) continue;
    const std::span<Value> key = arena.allocate<Value>(kVersionColumns);
    key[kHigh] = number_value(arena, id[0]);
    key[kLow] = number_value(arena, id[1]);
    keys.push_back({key.data()});
  }
  constexpr std::array<ColumnIndex, kVersionColumns> kAll{kHigh,  kLow,      kTable,
                                                          kStamp, kIsParked, kDetail};
  if (!keys.empty()) table_.writer().lock(keys, kAll, [&](Row row) { take_row(row); });
}

RowVersion* VersionStore::find(const RowId& id) {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : &found->second->version;
}

RowVersion& VersionStore::add(const RowId& id, uint64_t table) {
  return (by_id_[id] = &slots_.emplace_back(id, RowVersion{table}))->version;
}

std::vector<RowId> VersionStore::fetch_parked(size_t limit) {
  std::vector<RowId> ids;
  table_.find(kIsParked, Value("1"), limit, [&](Row row) {
    take_row(row);
    ids.push_back({number_of(row[kHigh]), number_of(row[kLow])});
  });
  return ids;
}

void VersionStore::flush() {
  Arena arena;
  std::vector<Value> added;
  std::vector<Value> changed;
  bool parking_changed = false;
  for (const Slot& slot : slots_) {
    const RowVersion& version = slot.version;
    const std::string detail = encode_version(version);
    if (detail == slot.stored) continue;
    for (const Rank* rank : {&version.head, &version.born}) {
      if (rank->node.empty()) continue;
      UnixMicros& latest = state_.in_versions[rank->node];
      latest = std::max(latest, rank->stamp);
    }
    parking_changed |= version.parked || (state_.has_parked && !slot.stored.empty() &&
                                          decode_version(slot.stored).parked);
    std::vector<Value>& rows = slot.stored.empty() ? added : changed;
    rows.insert(rows.end(), {number_value(arena, slot.id[0]), number_value(arena, slot.id[1]),
                             number_value(arena, version.table),
                             number_value(arena, std::max(version.head.stamp, version.born.stamp)),
                             Value(version.parked ? "1" : "0"), Value(arena.copy(detail))});
  }
  table_.write(RowSet::Kind::update, changed);
  table_.write(RowSet::Kind::insert, added);
  forget();
  if (parking_changed) note_parked();
}

void VersionStore::forget() {
  slots_.clear();
  by_id_.clear();
}

void VersionStore::note_parked() {
  state_.has_parked =
      !run_sql(target_, "SELECT 1 FROM @1 WHERE parked = 1 LIMIT 1", {table_.quoted_name()})
           .empty();
}

void VersionStore::drop_table(uint64_t table) {
  flush();
  if (!state_.has_versions()) return;
  run_sql(target_, "DELETE FROM @1 WHERE table_hash = @2",
          {table_.quoted_name(), std::to_string(table)});
  if (state_.has_parked) note_parked();
}

void VersionStore::purge() {
  UnixMicros horizon = INT64_MAX;
  for (const auto& [node, latest] : state_.in_versions) {
    const UnixMicros seen = state_.seen_by_all(rules_, node);
    if (seen < latest) horizon = std::min(horizon, seen);
  }
  for (auto& [table, stamps] : state_.truncates) {
    std::erase_if(stamps, [&](const auto& truncate) {
      return truncate.second <= state_.seen_by_all(rules_, truncate.first);
    });
  }
  std::erase_if(state_.truncates, [](const auto& table) { return table.second.empty(); });
  if (state_.in_versions.empty() || horizon == 0) return;
  run_sql(target_, "DELETE FROM @1 WHERE parked = 0 AND stamp <= @2",
          {table_.quoted_name(), std::to_string(horizon)});
  std::erase_if(state_.in_versions, [&](const auto& latest) { return latest.second <= horizon; });
}

}  // namespace strait
