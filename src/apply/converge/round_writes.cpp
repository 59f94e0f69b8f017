// The part of Round that writes what it has judged.

#include <algorithm>

#include "apply/converge/round.h"

namespace strait {
namespace {

constexpr const char* kWritesSavepoint = "strait_writes";

bool is_about_a_row(const Error& error) {
  const std::string& state = error.error_code().sqlstate;
  return state.starts_with("22") || state.starts_with("23") || state == sqlstate::kNoRow;
}

}  // namespace

using enum RecordKind;

bool Round::lacks_columns(Table& table) {
  if (table.lacks_columns) return *table.lacks_columns;
  const TableBinding& binding = table.planned.binding();
  const std::optional<TargetTable> now = context_.target.describe(binding.target.name);
  return table.lacks_columns.emplace(
      now && std::ranges::count(now->columns, false, &TargetColumn::generated) >
                 std::ssize(binding.target_index));
}

std::optional<Round::Write> Round::write_for(uint32_t index) {
  KeyedRow& row = rows_[index];
  const TableBinding& binding = row.table->planned.binding();
  const size_t width = binding.target_index.size();
  const bool is_there = row.found != nullptr;
  if (!row.is_changed || (!is_there && (!row.exists || row.image == nullptr))) return std::nullopt;
  Value* const key = arena_.allocate<Value>(width).data();
  for (const ColumnIndex i : binding.match) key[i] = row.key[i];
  Write write{index, row.last_step, &row.table->planned, {remove, key, nullptr}};
  if (!row.exists) return write;

  Value* const image = row.image != nullptr ? row.image : key;
  const std::vector<TableKeys::Delta>& deltas = row.table->keys.deltas();
  for (size_t i = 0; i < deltas.size(); ++i) {
    Value& value = image[deltas[i].index];
    const bool was_null =
        row.version != nullptr ? row.version->nulls.contains(deltas[i].name) : value.is_null();
    value = was_null && is_zero(row.sums[i]) ? Value::null() : Value(arena_.copy(row.sums[i]));
  }
  const bool is_whole =
      std::none_of(image, image + width, [](const Value& v) { return v.is_absent(); });
  const bool is_parked = row.version != nullptr && row.version->parked;
  if (!is_whole && row.image != nullptr && !is_parked && (!is_there || row.is_contested)) {
    throw Error("cannot settle a conflict in " + binding.target.name.display(),
                "the other node's trail lacks some values of the row that wins",
                "take COMPRESSUPDATES out of its Extract's file, and reload the table");
  }
  write.change = is_there ? ChangePlanner::Change{update, key, image}
                          : ChangePlanner::Change{insert, nullptr, image};
  // The other node's row gets a column that was added here with its default, so this one must too.
  write.replaces =
      is_there && is_whole && row.is_contested && row.image != nullptr && lacks_columns(*row.table);
  if (!is_there) inserted_.push_back(index);
  return write;
}

/// With `swaps`, all rows go before any comes back, as they may hold each other's unique values.
std::shared_ptr<const Error> Round::try_writes(ChangePlanner& planner, std::span<Write> writes,
                                               bool swaps) {
  Target& target = context_.target;
  target.savepoint(kWritesSavepoint);
  try {
    const auto replaces = [&](const Write& write) {
      return write.replaces || (swaps && write.change.kind == update && write.row != kNoRow);
    };
    const ApplyMode mode = writes.size() > 1 && !swaps ? ApplyMode::merged : ApplyMode::ordered;
    for (const Write& write : writes) {
      if (replaces(write))
        planner.add(*write.table, {remove, write.change.before, nullptr}, ApplyMode::ordered);
    }
    for (const Write& write : writes) {
      const ChangePlanner::Change again{insert, nullptr, write.change.after};
      planner.add(*write.table, replaces(write) ? again : write.change, mode);
    }
    planner.write_held();
    target.release_savepoint(kWritesSavepoint);
    return nullptr;
  } catch (const Error& error) {
    if (!is_about_a_row(error)) throw;
    target.roll_back_to(kWritesSavepoint);
    planner.drop_held();
    return std::make_shared<Error>(error);
  }
}

void Round::write_all_that_can(ChangePlanner& planner, std::span<Write> writes) {
  const std::shared_ptr<const Error> failure = try_writes(planner, writes, false);
  for (Write& write : writes) write.failure = failure;
  if (!failure || writes.size() == 1) return;
  write_all_that_can(planner, writes.first(writes.size() / 2));
  write_all_that_can(planner, writes.subspan(writes.size() / 2));
}

/// Leaves those that the database refuses in any order.
void Round::write_carefully(ChangePlanner& planner, std::vector<Write>& writes) {
  constexpr int kMostPasses = 4;
  size_t before = SIZE_MAX;
  for (int pass = 0; pass < kMostPasses && !writes.empty() && writes.size() < before; ++pass) {
    before = writes.size();
    write_all_that_can(planner, writes);
    std::erase_if(writes, [](const Write& write) { return !write.failure; });
  }
  const auto may_swap = [&](const Write& write) {
    if (write.row == kNoRow || write.failure->error_code().sqlstate != sqlstate::kDuplicate)
      return false;
    const size_t width = write.table->binding().target_index.size();
    return std::none_of(write.change.after, write.change.after + width,
                        [](const Value& value) { return value.is_absent(); }) &&
           !lacks_columns(*rows_[write.row].table);
  };
  const auto others = std::ranges::stable_partition(writes, may_swap);
  const std::span<Write> swapping(writes.begin(), others.begin());
  if (swapping.size() > 1 && !try_writes(planner, swapping, true))
    writes.erase(writes.begin(), others.begin());
}

void Round::park(const Write& write) {
  const TableBinding& binding = write.table->binding();
  const Value* image = write.change.kind == remove ? write.change.before : write.change.after;
  KeyedRow* row = write.row == kNoRow ? nullptr : &rows_[write.row];
  std::optional<int64_t> conflict;
  if (row != nullptr && row->version != nullptr && row->version->parked)
    conflict = row->version->parked->conflict;
  if (write.step != kNoRow) {
    if (conflict) context_.conflicts.settle(*conflict);
    if (row != nullptr && row->found != nullptr) read_rows(*row->table, {&write.row, 1}, true);
    const Rank& rank = steps_[write.step].transaction->rank;
    conflict =
        context_.conflicts.add({binding,
                                ConflictKind::refused,
                                Conflict::Outcome::parked,
                                write.change.kind,
                                {context_.state.node, 0, row != nullptr ? row->found : nullptr},
                                {rank.node, rank.stamp, image},
                                write.failure->cause()});
  }
  if (row == nullptr) return;
  if (row->version == nullptr) {
    row->version = &context_.versions.add(row->id, row->table->keys.table());
    row->version->head = steps_[write.step].transaction->rank;
    row->version->is_deleted = !row->exists;
    for (const auto& [index, name] : row->table->keys.deltas()) {
      if (image[index].is_null()) row->version->nulls.insert(name);
    }
  }
  ParkedRow parked{conflict.value_or(0), binding.target.name, serialize_schema(*binding.source)};
  for (size_t i = 0; i < binding.target_index.size(); ++i) append_value(parked.image, image[i]);
  row->version->parked = std::move(parked);
  row->version->owed.clear();
  const std::vector<TableKeys::Delta>& deltas = row->table->keys.deltas();
  for (size_t i = 0; i < deltas.size(); ++i) {
    const std::string owed = add_delta(
        row->sums[i], '-', row->found != nullptr ? row->found[deltas[i].index] : Value::null());
    if (!is_zero(owed)) row->version->owed[deltas[i].name] = owed;
  }
  row->version = nullptr;  // It is finished.
}

void Round::finish(KeyedRow& row) {
  RowVersion& version = *row.version;
  if (version.parked) context_.conflicts.settle(version.parked->conflict);
  version.parked.reset();
  version.owed.clear();
  const std::vector<TableKeys::Delta>& deltas = row.table->keys.deltas();
  for (size_t i = 0; i < deltas.size() && !row.exists; ++i)
    version.owed[deltas[i].name] = row.sums[i];
}

void Round::write(ChangePlanner& planner, ApplyMode mode) {
  std::vector<Write> writes;
  writes.reserve(rows_.size() + unkeyed_.size());
  for (uint32_t row = 0; row < rows_.size(); ++row) {
    if (std::optional<Write> write = write_for(row)) writes.push_back(std::move(*write));
  }
  for (const uint32_t step : unkeyed_)
    writes.push_back({kNoRow, step, &steps_[step].table->planned, steps_[step].change});
  has_inserted_ = !inserted_.empty() || !unkeyed_.empty();
  if (mode == ApplyMode::ordered) {
    std::ranges::stable_sort(writes, {}, &Write::step);
    write_carefully(planner, writes);
    for (const Write& write : writes) park(write);
  } else {
    for (const Write& write : writes) {
      if (!write.replaces) {
        planner.add(*write.table, write.change, mode);
        continue;
      }
      planner.add(*write.table, {remove, write.change.before, nullptr}, ApplyMode::ordered);
      planner.add(*write.table, {insert, nullptr, write.change.after}, ApplyMode::ordered);
    }
    planner.write_held();
  }
  for (KeyedRow& row : rows_) {
    if (row.version != nullptr) finish(row);
  }
}

}  // namespace strait
