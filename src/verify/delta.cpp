#include "verify/delta.h"

#include <fmt/core.h>

#include <algorithm>

#include "verify/mapped_table.h"
#include "verify/trail_changes.h"

namespace strait {
namespace {

constexpr size_t kKeyBytes = size_t{64} << 20;
constexpr size_t kBytesPerKey = 80;

class ChangeFinder {
 public:
  ChangeFinder(const StoredRun& base, Sides& sides) : base_(base), sides_(sides) {}

  /// Whether a delta is possible so far.
  bool start(const Pair& pair) {
    const StoredRun::Table* earlier = base_.find(pair);
    if (earlier == nullptr || !earlier->is_complete()) {
      give_up(pair, "the base run did not compare it as it is now");
    } else if (pair.key_size() == 0) {
      give_up(pair, "it has no key");
    } else {
      base_.read_keys(pair, [&](const KeyRecord& record) { add(pair, record.key); });
    }
    return !found_[&pair].why_full;
  }

  void search_column(const Pair& pair, const std::string& name) {
    const TablePlanRecord& marks = base_.find(pair)->plan;
    const ColumnPair* column = find_delta_column(pair, name);
    if (column == nullptr) return give_up(pair, fmt::format("it has no column {}", name));
    if (pair.source.mapped) return give_up(pair, "its rows pass a mapping");
    if (marks.delta_column != name || !marks.source_mark || !marks.target_mark) {
      return give_up(pair, fmt::format("the base run has no highest {} for it", name));
    }
    const auto search = [&](Side& side, const ReadPlan& plan, const std::string& by,
                            const std::string& mark) {
      Selection keys = plan.selection;
      keys.columns.resize(keys.key_size);
      RowEncoder encoder(plan);
      side.database().scan_since(
          keys, by, mark, [&](Row row, std::string_view) { add(pair, encoder.key_of(row)); });
    };
    search(*sides_.source, pair.source, column->source.name, *marks.source_mark);
    search(*sides_.target, pair.target, column->target.name, *marks.target_mark);
  }

  void search_trail(const PipelineLink& pipeline, const Feed& checkpoint,
                    std::vector<const Pair*> pairs) {
    std::erase_if(pairs, [&](const Pair* pair) {
      if (pair->replicated != nullptr && !pair->replicated->cascades.empty()) {
        give_up(*pair, "the trail does not show the rows that cascades change in it");
        return true;
      }
      if (pair->source.mapped && pair->source.mapped->logged_schema() == nullptr) {
        give_up(*pair, "the trail does not show what its mapping makes of each change");
        return true;
      }
      if (pair->replicated != nullptr && base_.find(*pair)->plan.trail_id == checkpoint.trail_id) {
        return false;
      }
      give_up(*pair, "the trail does not have its changes since the base run");
      return true;
    });
    if (pairs.empty()) return;
    TrailPosition start{UINT64_MAX, 0};
    for (const Pair* pair : pairs) start = std::min(start, base_.find(*pair)->plan.trail);
    try {
      TrailChanges(pipeline.trail, start, pairs).read([&](const PairChange& change) {
        add(change);
      });
    } catch (const Error&) {
      for (const Pair* pair : pairs) give_up(*pair, "the trail since the base run is gone");
    }
  }

  std::map<const Pair*, ChangedKeys> finish() { return std::move(found_); }

 private:
  void add(const PairChange& change) {
    if (change.kind != PairChange::Kind::row) {
      return give_up(*change.pair, "it was truncated, or the trail does not name its changed keys");
    }
    RowEncoder encoder(change.pair->source);
    for (const Row row : {change.before, change.after}) {
      if (!row.empty()) add(*change.pair, encoder.key_of(row));
    }
  }

  void add(const Pair& pair, std::string_view key) {
    ChangedKeys& changed = found_[&pair];
    if (changed.why_full || !changed.keys.emplace(key).second) return;
    bytes_ += key.size() + kBytesPerKey;
    if (bytes_ > kKeyBytes) give_up(pair, "too many of its rows have changed");
  }

  void give_up(const Pair& pair, std::string why) {
    ChangedKeys& changed = found_[&pair];
    for (const std::string& key : changed.keys) bytes_ -= key.size() + kBytesPerKey;
    changed = {{}, std::move(why)};
  }

  const StoredRun& base_;
  Sides& sides_;
  std::map<const Pair*, ChangedKeys> found_;
  size_t bytes_ = 0;
};

}  // namespace

const ColumnPair* find_delta_column(const Pair& pair, const std::string& name) {
  for (const auto* columns : {&pair.columns, &pair.excluded}) {
    for (const ColumnPair& column : *columns) {
      if (column.source.name == name) return &column;
    }
  }
  return nullptr;
}

void mark_base(TablePlanRecord& plan, const Pair& pair, const std::optional<Feed>& checkpoint,
               const CompareOptions& options, Sides& sides) {
  if (checkpoint) {
    plan.trail_id = checkpoint->trail_id;
    plan.trail = {checkpoint->trail_sequence, checkpoint->trail_offset};
  }
  const ColumnPair* column = find_delta_column(pair, options.delta_column);
  if (column == nullptr || pair.source.mapped) return;
  plan.delta_column = options.delta_column;
  plan.source_mark = sides.source->database().maximum(pair.source.selection, column->source.name);
  plan.target_mark = sides.target->database().maximum(pair.target.selection, column->target.name);
}

std::map<const Pair*, ChangedKeys> find_changed_keys(
    const CompareContext& context, const CompareOptions& options, const StoredRun& base,
    const std::vector<const Pair*>& pairs, const std::optional<Feed>& checkpoint, Sides& sides) {
  ChangeFinder finder(base, sides);
  std::vector<const Pair*> possible;
  std::ranges::copy_if(pairs, std::back_inserter(possible),
                       [&](const Pair* pair) { return finder.start(*pair); });
  if (options.delta_column.empty()) {
    finder.search_trail(*context.pipeline, *checkpoint, possible);
  } else {
    for (const Pair* pair : possible) finder.search_column(*pair, options.delta_column);
  }
  return finder.finish();
}

}  // namespace strait
