#include "apply/converge/round.h"

#include <algorithm>
#include <numeric>

namespace strait {

using enum RecordKind;

namespace {

/// The other node may keep a UUID as text. Here it would take another spelling, or be refused.
bool has_misspelt_key(const TableBinding& binding, const Value* row) {
  constexpr std::string_view kPattern = "00000000-0000-0000-0000-000000000000";
  const auto fits = [](char c, char wanted) {
    return wanted == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  };
  return row != nullptr && std::ranges::any_of(binding.match, [&](ColumnIndex i) {
           return binding.source->columns[i].type.logical == LogicalType::uuid &&
                  !std::ranges::equal(row[i].bytes(), kPattern, fits);
         });
}

}  // namespace

Round::Table& Round::table_for(ChangePlanner::Table& planned) {
  Table*& table = by_planned_[&planned];
  if (table != nullptr) return *table;
  const TableBinding& binding = planned.binding();
  table = &tables_.emplace_back(
      planned, TableKeys(context_.target, binding.target.name, *binding.source, context_.rules),
      binding.match_is_unique && !binding.source->key.empty());
  if (!table->is_keyed && !binding.source->key.empty()) {
    throw Error("cannot judge the changes to " + binding.target.name.display(),
                "it has a key on the other node, and no unique index on that key here",
                "add the index, and start again");
  }
  return *table;
}

uint32_t Round::row_for(Table& table, const Value* key) {
  const RowId id = table.keys.id_of(key);
  const auto [entry, is_new] = by_id_.try_emplace(id, rows_.size());
  if (is_new) {
    rows_.push_back({id, &table, key});
    table.rows.push_back(entry->second);
  }
  return entry->second;
}

const Round::Table& Round::add(ChangePlanner::Table& planned, const ChangePlanner::Change& change,
                               const std::shared_ptr<const PeerTransaction>& transaction) {
  if (transactions_.empty() || transactions_.back() != transaction)
    transactions_.push_back(transaction);
  Table& table = table_for(planned);
  const auto add_step = [&](uint32_t row, const ChangePlanner::Change& part) {
    steps_.push_back({row, &table, part, transaction.get()});
  };
  if (!table.is_keyed) {
    add_step(kNoRow, change);
    return table;
  }
  const bool had_bad_key = has_misspelt_key(planned.binding(), change.before);
  const bool has_bad_key = has_misspelt_key(planned.binding(), change.after);
  if (has_bad_key) {
    clashes_.push_back({static_cast<uint32_t>(steps_.size()), ConflictKind::refused,
                        Conflict::Outcome::parked, 0});
    add_step(kRefused, change);
  }
  if (had_bad_key || has_bad_key) {
    if (!had_bad_key && change.before != nullptr)
      add_step(row_for(table, change.before), {remove, change.before, nullptr});
    if (!has_bad_key && change.after != nullptr)
      add_step(row_for(table, change.after), {insert, nullptr, change.after});
    return table;
  }
  const uint32_t row = row_for(table, change.kind == remove ? change.before : change.after);
  const auto is_moved = [&](ColumnIndex i) { return change.before[i] != change.after[i]; };
  const uint32_t old_row =
      change.kind == update && std::ranges::any_of(planned.binding().match, is_moved)
          ? row_for(table, change.before)
          : row;
  if (old_row != row) add_step(old_row, {remove, change.before, nullptr});
  add_step(row, old_row != row ? ChangePlanner::Change{insert, nullptr, change.after} : change);
  return table;
}

void Round::add_parked(ChangePlanner::Table& table, const Value* key) {
  row_for(table_for(table), key);
}

void Round::read_rows(Table& table, std::span<const uint32_t> rows, bool whole) {
  if (rows.empty()) return;
  const TableBinding& binding = table.planned.binding();
  const size_t width = binding.target_index.size();
  std::vector<ColumnIndex> wanted = binding.match;
  for (const TableKeys::Delta& delta : table.keys.deltas()) wanted.push_back(delta.index);
  if (whole) {
    wanted.resize(width);
    std::iota(wanted.begin(), wanted.end(), 0);
  }
  const bool keeps_values = wanted.size() > binding.match.size();
  std::vector<RowChange> keys;
  keys.reserve(rows.size());
  for (const uint32_t row : rows) keys.push_back({rows_[row].key});
  std::vector<Value> spread(width);
  table.planned.writer().lock(keys, wanted, [&](Row found) {
    for (size_t i = 0; i < wanted.size(); ++i) spread[wanted[i]] = found[i];
    // Under a loose collation, the row may have another spelling of the key, and is then another.
    const auto entry = by_id_.find(table.keys.id_of(spread.data()));
    if (entry == by_id_.end()) return;
    KeyedRow& row = rows_[entry->second];
    row.found = row.key;
    if (!keeps_values) return;
    const std::span<Value> kept = arena_.allocate<Value>(width);
    for (const ColumnIndex i : wanted)
      kept[i] = spread[i].has_bytes() ? Value(arena_.copy(spread[i].bytes())) : spread[i];
    row.found = kept.data();
  });
}

void Round::lock() {
  for (Table& table : tables_) {
    if (table.rows.empty()) continue;
    // In about the order of the index, which visits each of its pages once.
    const ColumnIndex first = table.planned.binding().match.front();
    std::ranges::sort(table.rows, {}, [&](uint32_t row) {
      const std::string_view key = rows_[row].key[first].bytes();
      return std::pair(key.size(), key);
    });
    read_rows(table, table.rows, false);
  }
}

bool Round::fetch_versions() {
  if (!context_.versions.has_any()) return true;
  std::vector<RowId> ids(rows_.size());
  std::ranges::transform(rows_, ids.begin(), &KeyedRow::id);
  context_.versions.fetch(ids);
  for (Table& table : tables_) {
    std::vector<uint32_t> missed;
    for (const uint32_t index : table.rows) {
      KeyedRow& row = rows_[index];
      row.version = context_.versions.find(row.id);
      if (row.version != nullptr && !row.version->is_deleted && row.found == nullptr)
        missed.push_back(index);
    }
    read_rows(table, missed, false);
    if (std::ranges::any_of(missed, [&](uint32_t row) { return rows_[row].found != nullptr; }))
      return false;
  }
  return true;
}

void Round::start(KeyedRow& row) {
  row.exists = row.found != nullptr;
  RowVersion* version = row.version;
  for (const auto& [index, name] : row.table->keys.deltas()) {
    const bool owes = version != nullptr && version->owed.contains(name);
    row.sums.push_back(add_delta(owes ? version->owed.at(name) : "", '+',
                                 row.exists ? row.found[index] : Value::null()));
  }
  if (version == nullptr || !version->parked) return;
  row.exists = !version->is_deleted;
  row.is_changed = true;
  const TableSchema earlier = parse_schema(version->parked->schema);
  std::vector<Value> values(earlier.columns.size());
  decode_row(arena_.copy(version->parked->image), values);
  const TableSchema& schema = *row.table->planned.binding().source;
  row.image = arena_.allocate<Value>(schema.columns.size()).data();
  for (size_t i = 0; i < schema.columns.size(); ++i) {
    if (const Column* column = earlier.find_column(schema.columns[i].name))
      row.image[i] = values[column - earlier.columns.data()];
  }
}

/// A truncate outranks every write that had not seen it.
bool Round::is_behind_truncate(uint32_t step) {
  const NodeState& state = context_.state;
  if (state.truncates.empty()) return false;
  const auto found = state.truncates.find(std::to_string(steps_[step].table->keys.table()));
  if (found == state.truncates.end()) return false;
  bool is_behind = false;
  for (const auto& [node, stamp] : found->second) {
    if (steps_[step].transaction->has_seen(node, stamp)) continue;
    is_behind = true;
    if (node == state.node)
      clashes_.push_back({step, ConflictKind::truncated, Conflict::Outcome::local, stamp});
  }
  return is_behind;
}

/// Each node records the conflicts that a write of its own is in. Between two nodes, changes come
/// in the order of their causes, so a row that is not as a change expects is recorded too.
void Round::note_clash(uint32_t step, const KeyedRow& row, bool wins) {
  const Step& change = steps_[step];
  const RecordKind kind = change.change.kind;
  const Rank* head = row.version != nullptr ? &row.version->head : nullptr;
  const bool is_concurrent = head != nullptr && head->node == context_.state.node &&
                             !change.transaction->has_seen(head->node, head->stamp);
  const bool has_drifted =
      head == nullptr && context_.rules.node->peers.size() == 1 && row.exists == (kind == insert);
  if (!is_concurrent && !has_drifted) return;
  using enum ConflictKind;
  clashes_.push_back({step,
                      kind == insert   ? insert_row_exists
                      : kind == update ? (row.exists ? update_row_exists : update_row_missing)
                                       : (row.exists ? delete_row_exists : delete_row_missing),
                      wins ? Conflict::Outcome::remote : Conflict::Outcome::local,
                      is_concurrent ? head->stamp : 0});
}

void Round::add_up(KeyedRow& row, const Step& step, bool wins) {
  const std::vector<TableKeys::Delta>& deltas = row.table->keys.deltas();
  const ChangePlanner::Change& change = step.change;
  RowVersion* version = row.version;
  if (deltas.empty() || change.kind == remove) return;
  const Rank born = version != nullptr ? version->born : Rank();
  const bool is_unknown = !row.exists && (version == nullptr || version->head.node.empty());
  const bool starts = change.kind == insert || is_unknown;
  const bool counts =
      starts ? step.transaction->rank >= born : step.transaction->has_seen(born.node, born.stamp);
  if (version != nullptr && change.kind == insert && counts) version->born = step.transaction->rank;
  if (version != nullptr && wins) version->nulls.clear();
  for (size_t i = 0; i < deltas.size(); ++i) {
    const Value after = change.after[deltas[i].index];
    if (version != nullptr && wins && after.is_null()) version->nulls.insert(deltas[i].name);
    if (!counts) continue;
    // Without its old row, an update stands for both.
    const Value before = starts                          ? Value::null()
                         : change.before == change.after ? Value()
                                                         : change.before[deltas[i].index];
    row.sums[i] = add_delta(add_delta(starts ? "" : row.sums[i], '+', after), '-', before);
    row.is_changed = true;
  }
}

void Round::judge(uint32_t index) {
  const Step& step = steps_[index];
  KeyedRow& row = rows_[step.row];
  const bool wins = row.version == nullptr || step.transaction->rank >= row.version->head;
  note_clash(index, row, wins);
  row.is_contested |= row.version != nullptr;
  // With one peer, all that it sends later outranks this.
  if (row.version == nullptr && context_.rules.node->peers.size() > 1)
    row.version = &context_.versions.add(row.id, row.table->keys.table());
  add_up(row, step, wins);
  row.last_step = index;
  if (!wins) return;
  Value* const after = step.change.after;
  const size_t width = row.table->planned.binding().target_index.size();
  for (size_t i = 0; after != nullptr && row.image != nullptr && i < width; ++i) {
    if (after[i].is_absent()) after[i] = row.image[i];
  }
  row.image = after;
  row.exists = after != nullptr;
  row.is_changed = true;
  if (row.version == nullptr) return;
  row.version->head = step.transaction->rank;
  row.version->is_deleted = !row.exists;
}

void Round::judge() {
  for (KeyedRow& row : rows_) start(row);
  for (uint32_t step = 0; step < steps_.size(); ++step) {
    if (steps_[step].row == kRefused || is_behind_truncate(step)) continue;
    steps_[step].row == kNoRow ? unkeyed_.push_back(step) : judge(step);
  }
  record_clashes();
}

void Round::record_clashes() {
  std::map<Table*, std::set<uint32_t>> to_read;
  for (const Clash& clash : clashes_) {
    const Step& step = steps_[clash.step];
    if (step.row < kRefused && rows_[step.row].found != nullptr)
      to_read[step.table].insert(step.row);
  }
  for (const auto& [table, rows] : to_read)
    read_rows(*table, std::vector(rows.begin(), rows.end()), true);
  for (const Clash& clash : clashes_) {
    const auto& [row, table, change, transaction] = steps_[clash.step];
    context_.conflicts.add(
        {table->planned.binding(),
         clash.kind,
         clash.outcome,
         change.kind,
         {context_.state.node, clash.local_time, row < kRefused ? rows_[row].found : nullptr},
         {transaction->rank.node, transaction->rank.stamp,
          change.kind == remove ? change.before : change.after},
         row == kRefused ? "its key is not a UUID in lower case with hyphens" : ""});
  }
}

std::vector<RowId> Round::inserted_ids() const {
  std::vector<RowId> ids;
  ids.reserve(inserted_.size());
  for (const uint32_t row : inserted_) ids.push_back(rows_[row].id);
  return ids;
}

}  // namespace strait
