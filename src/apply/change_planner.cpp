#include "apply/change_planner.h"

#include <fmt/core.h>

#include <algorithm>

namespace strait {
namespace {

/// Checks that the old row can be found, and gives the new one any match column it lacks.
void complete_match(const TableBinding& binding, const Value* before, Value* after) {
  for (const ColumnIndex index : binding.match) {
    if (before == nullptr || before[index].is_absent()) {
      const std::string table = binding.source->name.display();
      throw Error(fmt::format("cannot tell which row of {} was changed", table),
                  fmt::format("the source's log lacks the old value of column {}",
                              binding.source->columns[index].name),
                  fmt::format("run the same command with --reload {}", table));
    }
    if (after != nullptr && after[index].is_absent()) after[index] = before[index];
  }
}

bool has_whole_key(const TableBinding& binding, const Value* row) {
  return row == nullptr ||
         std::ranges::all_of(binding.match, [&](ColumnIndex i) { return row[i].has_bytes(); });
}

}  // namespace

ChangePlanner::Table::Table(TableBinding binding, const GuardRules& rules, Target& target,
                            Arena& arena)
    : binding_(std::move(binding)),
      guard_(binding_, rules, [&arena](std::string_view bytes) { return arena.copy(bytes); }),
      strategy_(choose_strategy(binding_)),
      writer_(target.table_writer(binding_)),
      pending_(binding_, arena) {}

std::unique_ptr<ChangePlanner::Table> ChangePlanner::open(TableBinding binding,
                                                          const GuardRules& rules) {
  return std::make_unique<Table>(std::move(binding), rules, target_, arena_);
}

Value* ChangePlanner::decode(const Table& table, std::string_view image) {
  const std::span<Value> row = arena_.allocate<Value>(table.binding_.target_index.size());
  decode_row(image, row);
  return row.data();
}

ChangePlanner::Change ChangePlanner::prepare(Table& table, const Record& record) {
  Value* after = record.kind == RecordKind::remove ? nullptr : decode(table, record.after);
  Value* before = nullptr;
  if (record.kind != RecordKind::insert) {
    before = record.before.empty() ? after : decode(table, record.before);
    complete_match(table.binding_, before, after);
  }
  if (!table.guard_.is_idle()) {
    if (after != nullptr) altered_values_ += table.guard_.admit(after);
    if (before != nullptr && before != after) table.guard_.admit_match(before);
  }
  return {record.kind, before, after};
}

void ChangePlanner::add(Table& table, const Change& change, ApplyMode mode) {
  const size_t entries = table.pending_.entries();
  if (mode == ApplyMode::merged && hold(table, change.kind, change.before, change.after)) {
    if (!std::exchange(table.listed_, true)) holding_.push_back(&table);
    held_entries_ += table.pending_.entries() - entries;
    return;
  }
  write_held(table);
  write_now(table, change.kind, {change.before, change.after});
}

void ChangePlanner::write_held(Table& table) {
  if (table.strategy_ == TableStrategy::total_order) {
    write_held();
  } else {
    table.pending_.write(*table.writer_, reordering_);
  }
}

bool ChangePlanner::hold(Table& table, RecordKind kind, const Value* before, Value* after) {
  if (table.strategy_ == TableStrategy::table_order && kind == RecordKind::insert) {
    table.pending_.append(after);
    return true;
  }
  if (table.strategy_ != TableStrategy::merge || !has_whole_key(table.binding_, before) ||
      !has_whole_key(table.binding_, after)) {
    return false;
  }
  switch (kind) {
    case RecordKind::insert: return table.pending_.insert(after);
    case RecordKind::update: return table.pending_.update(before, after);
    default: return table.pending_.remove(before);
  }
}

void ChangePlanner::write_now(Table& table, RecordKind kind, const RowChange& change) {
  RowSet set{RowSet::Kind::remove, {}, {&change, 1}};
  if (kind != RecordKind::remove) {
    set.kind = kind == RecordKind::insert ? RowSet::Kind::insert : RowSet::Kind::update;
    columns_to_write(table.binding_, set.kind, change, columns_);
    set.columns = columns_;
  }
  table.writer_->write(set);
}

void ChangePlanner::write_held() {
  for (Table* table : holding_) {
    table->pending_.write(*table->writer_, reordering_);
    table->listed_ = false;
  }
  holding_.clear();
  held_entries_ = 0;
}

void ChangePlanner::flush() {
  write_held();
  arena_.clear();
}

}  // namespace strait
