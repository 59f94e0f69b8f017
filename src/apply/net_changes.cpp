#include "apply/net_changes.h"

#include <algorithm>
#include <map>

#include "base/bytes.h"

namespace strait {
namespace {

/// Fewer updates seldom share a page.
constexpr size_t kWorthReordering = 2000;

void write_set(TableWriter& writer, RowSet::Kind kind, const std::vector<RowChange>& rows) {
  if (!rows.empty()) writer.write({kind, {}, rows});
}

/// Roughly the order of an index on the value: right for natural numbers and for text of one
/// length.
uint64_t index_order(const Value& value, LogicalType type) {
  const std::string_view bytes = value.bytes();
  uint64_t order = 0;
  if (type == LogicalType::integer) {
    for (const char digit : bytes) order = order * 10 + static_cast<uint8_t>(digit - '0');
    return order;
  }
  for (size_t i = 0; i < sizeof order; ++i) {
    order = order << 8 | (i < bytes.size() ? static_cast<uint8_t>(bytes[i]) : 0U);
  }
  return order;
}

}  // namespace

void columns_to_write(const TableBinding& binding, RowSet::Kind kind, const RowChange& change,
                      std::vector<ColumnIndex>& columns) {
  columns.clear();
  const auto unchanged_key = [&](ColumnIndex index) {
    return kind == RowSet::Kind::update && binding.match_is_unique &&
           std::ranges::count(binding.match, index) > 0 &&
           change.before[index] == change.after[index];
  };
  for (size_t i = 0; i < binding.target_index.size(); ++i) {
    const auto index = static_cast<ColumnIndex>(i);
    if (!change.after[i].is_absent() && !unchanged_key(index)) columns.push_back(index);
  }
  // An update that changes nothing must still find its row.
  if (columns.empty() && kind == RowSet::Kind::update && !binding.match.empty()) {
    columns.push_back(binding.match.front());
  }
}

NetChanges::NetChanges(const TableBinding& binding, Arena& arena)
    : binding_(binding), arena_(arena) {
  for (size_t i = 0; i < binding.target_index.size(); ++i) {
    const bool in_key = std::ranges::count(binding.match, i) > 0;
    if (!in_key && !binding.target_column(i).constrained) continue;
    constrained_.push_back(static_cast<ColumnIndex>(i));
    only_key_constrained_ &= in_key;
  }
}

std::string_view NetChanges::key_of(const Value* row) {
  // Batches resemble each other, and growing the map costs more than filling it.
  if (expected_keys_ > 0) keys_.reserve(std::exchange(expected_keys_, 0));
  if (binding_.match.size() == 1) return row[binding_.match[0]].bytes();
  size_t size = 0;
  for (const ColumnIndex index : binding_.match) {
    size += varint_size(row[index].bytes().size()) + row[index].bytes().size();
  }
  char* const key = arena_.allocate<char>(size).data();
  char* out = key;
  for (const ColumnIndex index : binding_.match) {
    const std::string_view bytes = row[index].bytes();
    out = std::ranges::copy(bytes, write_varint(out, bytes.size())).out;
  }
  return {key, size};
}

uint32_t NetChanges::add_row(const Value* origin, Value* image) {
  rows_.push_back({origin, image, ++clock_});
  return static_cast<uint32_t>(rows_.size() - 1);
}

void NetChanges::append(Value* after) { add_row(nullptr, after); }

bool NetChanges::insert(Value* after) {
  KeyState& key = keys_.try_emplace(key_of(after), KeyState{kVacant, after}).first->second;
  if (key.row != kVacant) return false;
  key.row = add_row(nullptr, after);
  return true;
}

bool NetChanges::remove(const Value* before) {
  const auto [entry, first_seen] = keys_.try_emplace(key_of(before));
  if (first_seen) {
    add_row(before, nullptr);
    return true;
  }
  if (entry->second.row == kVacant) return false;
  rows_[std::exchange(entry->second.row, kVacant)].image = nullptr;
  return true;
}

bool NetChanges::update(const Value* before, Value* after) {
  const std::string_view old_key = key_of(before);
  const std::string_view new_key = before == after ? old_key : key_of(after);
  const bool moves = old_key != new_key;
  if (moves) {
    const auto taken = keys_.find(new_key);
    if (taken != keys_.end() && taken->second.row != kVacant) return false;
  }
  const auto [entry, first_seen] = keys_.try_emplace(old_key);
  uint32_t& row = entry->second.row;
  if (first_seen) {
    row = add_row(before, after);
  } else if (row == kVacant || has_successor(rows_[row])) {
    return false;
  } else {
    overlay(rows_[row], after);
  }
  if (moves) {
    const uint32_t moved = std::exchange(row, kVacant);
    keys_.try_emplace(new_key, KeyState{kVacant, after}).first->second.row = moved;
    keys_moved_ = true;
  }
  return true;
}

/// Whether another of the target's rows has moved to the key that this one had. Writing this one
/// after that move would fail, or, were it missing from the target, would change the other.
bool NetChanges::has_successor(const NetRow& row) {
  if (!keys_moved_ || row.origin == nullptr) return false;
  const uint32_t holder = keys_.at(key_of(row.origin)).row;
  return holder != kVacant && &rows_[holder] != &row && rows_[holder].origin != nullptr;
}

void NetChanges::overlay(NetRow& row, Value* after) {
  // The older image is left as it is, because `origin` and the key states may point to it.
  for (size_t i = 0; i < binding_.target_index.size(); ++i) {
    if (after[i].is_absent()) after[i] = row.image[i];
  }
  if (std::ranges::any_of(constrained_, [&](ColumnIndex i) { return after[i] != row.image[i]; })) {
    row.order = ++clock_;
  }
  row.image = after;
}

void NetChanges::write_updates(TableWriter& writer, std::vector<NetRow>& updates,
                               Reordering& reordering) {
  const bool has_key_order = !keys_moved_ && !binding_.match.empty();
  const bool ventures = has_key_order && !only_key_constrained_ && reordering.allowed &&
                        updates.size() >= kWorthReordering;
  reordering.tried |= ventures;
  const bool by_key = ventures || (has_key_order && only_key_constrained_);
  if (by_key) {
    // This order visits each page of the target once.
    const ColumnIndex first = binding_.match.front();
    const LogicalType type = binding_.source->columns[first].type.logical;
    for (NetRow& row : updates) row.order = index_order(row.origin[first], type);
  }
  std::ranges::sort(updates, {}, &NetRow::order);
  write_by_columns(writer, RowSet::Kind::update, updates, !by_key);
}

void NetChanges::write_by_columns(TableWriter& writer, RowSet::Kind kind,
                                  const std::vector<NetRow>& rows, bool keep_order) {
  // Grouping all rows of one shape gives up their order. To keep it, a set ends wherever the shape
  // changes.
  std::map<std::vector<ColumnIndex>, std::vector<RowChange>> sets;
  const auto write_sets = [&] {
    for (const auto& [columns, changes] : sets) writer.write({kind, columns, changes});
    sets.clear();
  };
  std::vector<ColumnIndex> columns;
  const size_t width = binding_.target_index.size();
  auto current = sets.end();
  for (const NetRow& row : rows) {
    const RowChange change{row.origin, row.image};
    const bool is_whole_again =
        kind == RowSet::Kind::insert && columns.size() == width &&
        std::none_of(row.image, row.image + width, std::mem_fn(&Value::is_absent));
    if (!is_whole_again) columns_to_write(binding_, kind, change, columns);
    if (!is_whole_again && (current == sets.end() || current->first != columns)) {
      if (keep_order) write_sets();
      current = sets.try_emplace(columns).first;
    }
    current->second.push_back(change);
  }
  write_sets();
}

void NetChanges::write(TableWriter& writer, Reordering& reordering) {
  if (rows_.empty()) return;
  // A key that ends up taken needs no check: the unique index refuses it if it was not free.
  std::vector<RowChange> changes;
  for (const auto& [bytes, key] : keys_) {
    if (key.free_at_first != nullptr && key.row == kVacant) changes.push_back({key.free_at_first});
  }
  write_set(writer, RowSet::Kind::expect_absent, changes);

  changes.clear();
  std::vector<NetRow> updates;
  std::vector<NetRow> inserts;
  for (const NetRow& row : rows_) {
    if (row.image != nullptr) {
      (row.origin != nullptr ? updates : inserts).push_back(row);
    } else if (row.origin != nullptr) {
      changes.push_back({row.origin});
    }
  }
  write_set(writer, RowSet::Kind::remove, changes);
  write_updates(writer, updates, reordering);
  // Rows that were appended may be a history, which the target numbers as they come.
  write_by_columns(writer, RowSet::Kind::insert, inserts, keys_.empty());
  clear();
}

bool NetChanges::holds_row(const Value* row) {
  const auto found = keys_.find(key_of(row));
  return found != keys_.end() && found->second.row != kVacant;
}

void NetChanges::clear() {
  // Assigning frees the memory, which one table's burst would otherwise keep for good.
  expected_keys_ = keys_.size();
  rows_ = decltype(rows_)();
  keys_ = decltype(keys_)();
  keys_moved_ = false;
}

}  // namespace strait
