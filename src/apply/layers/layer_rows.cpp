#include "apply/layers/layer_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "mapping/binding.h"

namespace strait {

int64_t& LayerRows::last_id(const std::string& set) {
  if (const auto known = last_ids_.find(set); known != last_ids_.end()) return known->second;
  if (!sets_) sets_.emplace(target_);
  const int64_t last = sets_->claim(set);
  return last_ids_[set] = last;
}

ChangePlanner::Change LayerRows::row(const TableRule& rule, RecordKind kind, const Value* image,
                                     size_t width, Frame& frame) {
  const TransactionHeader& transaction = frame.context.transaction;
  if (const std::pair commit(transaction.csn, transaction.commit_time);
      commit != commit_ || time_.empty()) {
    commit_ = commit;
    csn_ = std::to_string(transaction.csn);
    time_ = timestamp_text(transaction.commit_time);
  }
  const auto kept = [&](std::string_view text) { return Value(frame.arena.copy(text)); };
  const bool is_history = rule.layer == Layer::history;
  Value* const row = frame.arena.allocate<Value>(width + (is_history ? 4 : 3)).data();
  Value* const own = std::copy_n(image, width, row);
  own[0] = is_history ? kept(csn_) : kept(std::to_string(++last_id(rule.journal_set)));
  own[1] = kept(time_);
  if (is_history) {
    own[2] = Value(kind == RecordKind::insert   ? "INSERT"
                   : kind == RecordKind::update ? "UPDATE"
                                                : "DELETE");
    own[3] = kept(std::to_string(frame.context.rank));
  } else {
    own[2] = Value(kind == RecordKind::remove ? "D" : "I");
  }
  return {RecordKind::insert, nullptr, row};
}

void LayerRows::note_emptied(const TableRule& rule, const TableName& table,
                             const ChangeContext& context) {
  const UnixMicros time = context.transaction.commit_time;
  if (rule.layer == Layer::journal)
    return add_deletes(rule, table, copy_of_journal(table), "", time);
  run_sql(target_,
          "INSERT INTO @1 (EDW_SCN, EDW_COMMIT_TIMESTAMP, EDW_TRANS_TYPE, EDW_ROW_RANK) "
          "VALUES (@2, '@3', 'TRUNCATE', @4)",
          {target_.traits().spelling.quoted(table), std::to_string(context.transaction.csn),
           timestamp_text(time), std::to_string(context.rank)});
}

void LayerRows::undo_seed(const TableRule& rule, const TableName& journal, int64_t above,
                          UnixMicros time) {
  add_deletes(rule, journal, journal, fmt::format(" WHERE WINDOW_ID > {}", above), time);
}

void LayerRows::add_deletes(const TableRule& rule, const TableName& journal, const TableName& from,
                            const std::string& condition, UnixMicros time) {
  const SqlSpelling spelling = target_.traits().spelling;
  const std::optional<TargetTable> read = target_.describe(from);
  const std::optional<TargetTable> written = target_.describe(journal);
  if (!read || !written) {
    throw Error("cannot write a truncate to " + journal.display(),
                fmt::format("the deleted keys are read from {}, which is not on the target",
                            from.display()),
                "give the table a plain MAP beside its JOURNAL");
  }
  const std::vector<Column> own = layer_columns(Layer::journal, spelling);
  std::string columns;
  for (const TargetColumn& column : written->columns) {
    // One whose type has just changed has nothing that the old values would fit.
    const TargetColumn* old = find_column(*read, column.name);
    if (old != nullptr && std::ranges::count(own, column.name, &Column::name) == 0 &&
        target_.fit(old->type, column) != Fit::alters)
      columns += spelling.quoted(column.name) + ", ";
  }
  int64_t& last = last_id(rule.journal_set);
  run_sql(target_,
          "INSERT INTO @1 (@2WINDOW_ID, JRN_DATE, JRN_FLAG) "
          "SELECT @2@3 + row_number() OVER (), '@4', 'D' FROM @5",
          {spelling.quoted(journal), columns, std::to_string(last), timestamp_text(time),
           spelling.quoted(from) + condition});
  last = std::max(last, number_in(run_sql(target_, "SELECT max(WINDOW_ID) FROM @1",
                                          {spelling.quoted(journal)})));
}

void LayerRows::flush() {
  for (const auto& [set, last] : std::exchange(last_ids_, {})) sets_->set_last(set, last);
}

int64_t begin_history_seed(Target& target, const TableRule& rule, const TableName& table,
                           const ChangeContext& context, std::optional<uint64_t> unfinished_csn) {
  // A snapshot has the transaction of its own CSN, so it goes behind all of that one's changes.
  constexpr int64_t kReloadRank = 1'000'000'000'000'000;
  const uint64_t csn = context.transaction.csn;
  run_sql(target,
          "DELETE FROM @1 WHERE (EDW_ROW_RANK = 0 OR EDW_ROW_RANK >= @4) AND EDW_SCN IN (@2, @3)",
          {target.traits().spelling.quoted(table), std::to_string(csn),
           std::to_string(unfinished_csn.value_or(csn)), std::to_string(kReloadRank)});
  if (!target.has_rows(table)) return 0;
  LayerRows(target).note_emptied(rule, table,
                                 {.transaction = context.transaction, .rank = kReloadRank});
  return kReloadRank + 1;
}

}  // namespace strait
