#include "verify/fix_planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "base/random_id.h"
#include "model/chunk.h"

namespace strait {
namespace {

using Values = std::vector<Value>;

/// A value of the column's type that no row is likely to have, or nullopt for NULL or none.
std::optional<std::string> unused_value(const ColumnPair& column, size_t serial) {
  const ColumnType& type = column.target.type;
  const std::string random = random_id();
  if (!column.formats.read_as) return fmt::format("'{}'", random);
  switch (type.logical) {
    case LogicalType::integer:
      return std::to_string((uint64_t{1} << (type.precision.value_or(64) - 1)) - 1 - serial);
    case LogicalType::decimal: {
      const int digits = std::clamp(type.precision.value_or(18) - type.scale.value_or(0), 1, 18);
      return std::to_string(std::stoll(std::string(digits, '9')) - static_cast<int64_t>(serial));
    }
    case LogicalType::text:
    case LogicalType::padded_text:
    case LogicalType::binary:
      return fmt::format("~{:x}~{}", serial, random).substr(0, type.precision.value_or(32));
    case LogicalType::uuid:
      return fmt::format("00000000-0000-0000-{}-{}", random.substr(0, 4), random.substr(4));
    case LogicalType::date: return fmt::format("{}-01-01", 10000 + serial);
    case LogicalType::timestamp:
    case LogicalType::instant: return fmt::format("{}-01-01 00:00:00", 10000 + serial);
    default: return std::nullopt;
  }
}

class FixPlanner {
 public:
  FixPlanner(Inspector& target, const Pair& pair) : target_(target), pair_(pair) {
    selection_ = pair.target.selection;
    for (const ColumnPair& column : pair.columns) columns_.push_back(&column);
    for (const ColumnPair& column : pair.excluded) {
      columns_.push_back(&column);
      selection_.columns.push_back({column.target.name, column.formats.read_as});
    }
  }

  void add(size_t key, const Surplus& surplus, const KeyRows* with_excluded) {
    auto unwanted = surplus.target;
    size_t next = 0;
    for (auto [row, count] : surplus.source) {
      while (count > 0 && next < unwanted.size()) {
        const uint64_t times = std::min(count, unwanted[next].second);
        updates_.push_back(update(key, *unwanted[next].first, *row, times));
        count -= times;
        unwanted[next].second -= times;
        if (unwanted[next].second == 0) ++next;
      }
      if (count > 0) inserts_.push_back({key, count, {}, to_insert(*row, with_excluded)});
    }
    for (; next < unwanted.size(); ++next) {
      deletes_.push_back({key, unwanted[next].second, decode(*unwanted[next].first)});
    }
  }

  std::vector<RepairStep> finish(bool may_park) {
    std::vector<RepairStep> steps;
    const auto add_step = [&](std::span<const Fix> fixes) { steps.push_back(render(fixes)); };
    for (const Fix& fix : deletes_) add_step({&fix, 1});
    const std::vector<Fix> parking = may_park ? park_holders() : std::vector<Fix>();
    std::vector<Fix> entangled = parking;
    for (const Fix& fix : updates_) {
      if (fix.entangled) {
        entangled.push_back(fix);
      } else {
        add_step({&fix, 1});
      }
    }
    if (!entangled.empty()) add_step(entangled);
    for (const Fix& fix : inserts_) add_step({&fix, 1});
    return steps;
  }

 private:
  struct Fix {
    size_t key = 0;
    uint64_t times = 1;
    Values before;
    Values after;
    bool entangled = false;
  };

  Values decode(const FoundRow& row, size_t width = 0) const {
    Values values(columns_.size());
    decode_row(row.image, std::span(values).first(width == 0 ? pair_.columns.size() : width));
    return values;
  }

  Value to_write(size_t column, Value value) {
    if (columns_[column]->target.generated) return Value::absent();
    return for_target(columns_[column]->formats, value, owned_.emplace_back());
  }

  Values to_insert(const FoundRow& row, const KeyRows* with_excluded) {
    Values values = decode(row);
    if (with_excluded != nullptr) {
      const auto* same = std::ranges::find(with_excluded->rows, row.hash, &FoundRow::hash);
      if (same != with_excluded->rows.end()) values = decode(*same, columns_.size());
    }
    for (size_t i = 0; i < values.size(); ++i) values[i] = to_write(i, values[i]);
    return values;
  }

  Fix update(size_t key, const FoundRow& old_row, const FoundRow& new_row, uint64_t times) {
    Fix fix{key, times, decode(old_row), decode(new_row)};
    std::string ours;
    std::string theirs;
    for (size_t i = 0; i < pair_.columns.size(); ++i) {
      const FormatPair& formats = columns_[i]->formats;
      const bool same = normalize(formats.source, fix.after[i], ours) ==
                        normalize(formats.target, fix.before[i], theirs);
      fix.after[i] = same ? Value::absent() : to_write(i, fix.after[i]);
    }
    return fix;
  }

  /// Marks the updates that pass a unique value among them, and returns those that free the values.
  std::vector<Fix> park_holders() {
    std::vector<Fix> parking;
    for (size_t i = 0; i < pair_.columns.size(); ++i) {
      if (!columns_[i]->target.constrained) continue;
      std::multimap<std::string_view, Fix*> takers;
      for (Fix& fix : updates_) {
        if (fix.after[i].has_bytes()) takers.emplace(fix.after[i].bytes(), &fix);
      }
      for (Fix& holder : updates_) {
        if (holder.after[i].is_absent() || !holder.before[i].has_bytes()) continue;
        const auto [first, end] = takers.equal_range(holder.before[i].bytes());
        if (first == end || !park(holder, i, parking)) continue;
        for (auto taker = first; taker != end; ++taker) {
          taker->second->entangled = true;
        }
        holder.entangled = true;
      }
    }
    return parking;
  }

  bool park(Fix& holder, size_t column, std::vector<Fix>& parking) {
    Value parked = Value::null();
    if (!columns_[column]->target.nullable) {
      const auto unused = unused_value(*columns_[column], parking.size());
      if (!unused) return false;
      parked = Value(owned_.emplace_back(*unused));
    }
    Fix& fix = parking.emplace_back(Fix{holder.key, 1, holder.before, Values(columns_.size())});
    fix.after[column] = parked;
    // The row is found again by its other columns, whatever form the parked value is stored in.
    holder.before[column] = Value::absent();
    return true;
  }

  RepairStep render(std::span<const Fix> fixes) {
    RepairStep step;
    for (const Fix& fix : fixes) {
      step.keys.push_back(fix.key);
      if (!fix.after.empty() && std::ranges::all_of(fix.after, &Value::is_absent)) {
        step.failure = "only generated columns differ";
        continue;
      }
      try {
        step.statements.insert(step.statements.end(), fix.times,
                               target_.render(selection_, {fix.before, fix.after}));
      } catch (const Error& error) {
        if (error.is_transient()) throw;
        step.failure = error.failure() + ": " + error.cause();
      }
    }
    return step;
  }

  Inspector& target_;
  const Pair& pair_;
  Selection selection_;
  std::vector<const ColumnPair*> columns_;
  std::deque<std::string> owned_;
  std::vector<Fix> deletes_, updates_, inserts_;
};

}  // namespace

std::vector<RepairStep> plan_fixes(Inspector& target, const Pair& pair, const Reading& reading,
                                   std::span<const size_t> keys, std::span<const KeyRows> excluded,
                                   bool may_park) {
  FixPlanner planner(target, pair);
  std::vector<RepairStep> steps;
  for (const size_t key : keys) {
    try {
      planner.add(key, reading.surplus(key), excluded.empty() ? nullptr : &excluded[key]);
    } catch (const Error& error) {
      // One value that the target cannot hold must not keep the other rows from being repaired.
      steps.push_back({.keys = {key}, .failure = error.failure() + ": " + error.cause()});
    }
  }
  std::ranges::move(planner.finish(may_park), std::back_inserter(steps));
  return steps;
}

ReadPlan with_excluded_columns(const Pair& pair) {
  ReadPlan plan = pair.source;
  for (const ColumnPair& column : pair.excluded) {
    plan.selection.columns.push_back({column.source.name, column.formats.read_as});
  }
  return plan;
}

}  // namespace strait
