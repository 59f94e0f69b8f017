// A replay commits its changes with a mark in a checkpoint of its own, having first written those
// that failed again to FILE.left. After a crash, the mark tells which of the two files is true.

#include "apply/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/failpoint.h"

namespace strait {
namespace {

constexpr const char* kUnit = "strait_replay";
constexpr const char* kReplayed = "replayed";

std::string leftovers_of(const std::string& path) { return path + ".left"; }

/// The policies and events have had their say. Only what keeps a change from its table stays.
RuleSet without_policies(RuleSet rules) {
  for (TableRule& rule : rules.rules) {
    rule.errors = {};
    std::erase_if(rule.events, [](const EventAction& action) {
      return action.kind != EventAction::Kind::ignore && action.kind != EventAction::Kind::discard;
    });
  }
  return rules;
}

struct Entry {
  Discard discard;
  bool is_overtaken = false;
};

/// A later update that set only some columns leaves the others to an earlier one.
void leave_out(Entry& entry, uint64_t overtaken) {
  Discard& discard = entry.discard;
  const TableSchema& table = *discard.schema;
  std::vector<Value> row(table.columns.size());
  decode_row(discard.after, row);
  std::string after;
  bool sets_any = discard.keys.size() > 1;
  for (size_t i = 0; i < row.size(); ++i) {
    const bool is_key = std::ranges::count(table.key, i) > 0;
    if (!is_key && column_key(discard.keys.back(), table.columns[i]) == overtaken)
      row[i] = Value::absent();
    sets_any |= !is_key && !row[i].is_absent();
    append_value(after, row[i]);
  }
  discard.after = std::move(after);
  entry.is_overtaken |= !sets_any;
}

std::vector<Entry> read_entries(FileSystem& files, const std::string& path) {
  std::vector<Entry> entries;
  std::unordered_map<uint64_t, std::vector<size_t>> by_key;
  std::unordered_map<uint64_t, std::vector<size_t>> by_column;
  read_discards(files, path, [&](Discard discard, uint64_t) {
    if (discard.kind == Discard::Kind::note) return;
    if (discard.kind == Discard::Kind::overtaken) {
      for (const uint64_t key : discard.keys) {
        for (const size_t index : std::exchange(by_key[key], {}))
          entries[index].is_overtaken = true;
        for (const size_t index : std::exchange(by_column[key], {})) leave_out(entries[index], key);
      }
      return;
    }
    for (const uint64_t key : discard.keys) by_key[key].push_back(entries.size());
    by_key[table_key(*discard.schema, discard.target)].push_back(entries.size());
    if (discard.operation == RecordKind::update && !discard.keys.empty()) {
      for (const Column& column : discard.schema->columns)
        by_column[column_key(discard.keys.back(), column)].push_back(entries.size());
    }
    entries.push_back({std::move(discard)});
  });
  return entries;
}

Error refusal(const Discard& discard, const std::string& cause) {
  return {"cannot replay a change to " + discard.schema->name.display(), cause, ""};
}

class Replay {
 public:
  Replay(Target& target, const Routing& routing, Environment& environment, DiscardFile& left)
      : left_(left), applier_(target, routing, environment, left) {
    applier_.mode = ApplyMode::ordered;
  }

  /// One change, or those of one transaction, which stand or fall together.
  void run(std::span<Entry> unit) {
    ReplayReport before = report;
    const uint64_t left_before = left_.unsettled();
    const std::optional<Error> error = applier_.attempt(kUnit, [&] {
      const Discard& first = unit.front().discard;
      applier_.begin_transaction(
          {first.position, first.csn, first.transaction_id, first.commit_time});
      for (const Entry& entry : unit) {
        applier_.context.is_last = &entry == &unit.back();
        apply(entry);
        applier_.context.is_first = false;
      }
      applier_.flush();
      if (left_.unsettled() > left_before)
        throw refusal(first,
                      "it lacks a value that its filter tests, or follows a change that failed");
    });
    if (!error) return;
    applier_.abandon();
    report = std::move(before);
    if (report.first_error.empty()) report.first_error = error->failure() + ": " + error->cause();
    for (Entry& entry : unit) {
      ++(entry.is_overtaken ? report.overtaken : report.left);
      entry.discard.error = error->failure() + ": " + error->cause();
      entry.discard.sqlstate = error->error_code().sqlstate;
      if (!entry.is_overtaken) left_.add(entry.discard);
    }
  }

  ReplayReport report;

 private:
  void apply(const Entry& entry) {
    const Discard& discard = entry.discard;
    if (!schemas_ || *schemas_->front() != *discard.schema)
      schemas_ = std::make_shared<SchemaSet>(1, discard.schema);
    applier_.router().use_schemas(schemas_);
    TableRouter::Destination* to = nullptr;
    for (TableRouter::Destination* route : applier_.router().destinations(0)) {
      if (route->route.target == discard.target &&
          (to == nullptr || route->route.rule->key == discard.rule))
        to = route;
    }
    if (discard.kind == Discard::Kind::capture)
      throw refusal(discard, "the Extract discarded it; mend its row with `strait repair`");
    if (to == nullptr) throw refusal(discard, "no MAP takes it to " + discard.target.display());
    if (entry.is_overtaken || discard.position < to->state.start) {
      ++report.overtaken;
      return;
    }
    if (discard.operation == RecordKind::truncate)
      throw refusal(discard, "its transaction has a truncate, which would now remove later rows");
    ++applier_.context.ordinal;
    applier_.add_to(*to, discard.record());
    ++report.applied;
  }

  DiscardFile& left_;
  Applier applier_;
  std::shared_ptr<const SchemaSet> schemas_;
};

/// Returns where the old file went.
std::string keep_leftovers(FileSystem& files, const std::string& path) {
  std::string archive = fmt::format("{}.{}", path, system_clock().now());
  if (files.exists(path)) files.rename(path, archive);
  files.rename(leftovers_of(path), path);
  files.sync_directory(parent_directory(path));
  return archive;
}

void store_mark(Target& target, const char* mark) {
  target.begin();
  target.commit({.resume = mark}, Durability::durable);
}

}  // namespace

void require_no_replay(FileSystem& files, const std::string& path) {
  if (path.empty() || !files.exists(leftovers_of(path))) return;
  throw Error("cannot start", fmt::format("a replay of {} was cut short", path),
              "run `strait replay` again to finish it");
}

ReplayReport replay_discards(Target& target, const Lease& group, const Routing& routing,
                             Environment& environment, FileSystem& files,
                             const DiscardOptions& options) {
  const std::string& path = options.path;
  const Checkpoint reached = target.read_state().checkpoint;
  if (reached.trail_id.empty()) {
    throw Error("cannot replay " + path, "this database does not have the group's checkpoint",
                "check the login, and let the group run once");
  }
  target.begin();
  target.commit(reached, Durability::durable);

  const Lease lease{group.pipeline + 'r', group.owner, group.mark};
  target.take_over(lease);
  if (target.read_state().checkpoint.resume == kReplayed && files.exists(leftovers_of(path)))
    keep_leftovers(files, path);
  files.remove(leftovers_of(path));
  store_mark(target, "");

  // Opening it cuts off the discards that the group did not commit, and will meet again.
  const DiscardFile committed(files, {.path = path, .group = options.group}, reached.trail_id,
                              reached.resume);
  std::vector<Entry> entries = read_entries(files, path);
  ReplayReport report;
  if (!entries.empty()) {
    publish_file(files, leftovers_of(path), "");
    DiscardFile left(files, {leftovers_of(path), UINT64_MAX, false, options.group}, "", "");
    const RuleSet rules = without_policies(routing.rules);
    environment.session = &target;
    environment.in_transaction = true;
    target.begin();
    Replay replay(target, {rules, routing.states, routing.source_default_schema, true}, environment,
                  left);
    for (auto first = entries.begin(); first != entries.end();) {
      const auto end = std::find_if(first + 1, entries.end(), [&](const Entry& next) {
        return first->discard.kind != Discard::Kind::transaction ||
               next.discard.kind != Discard::Kind::transaction ||
               next.discard.position != first->discard.position;
      });
      replay.run({first, end});
      first = end;
    }
    left.sync();
    failpoint("replay.before_commit");
    target.commit({.resume = kReplayed}, Durability::durable);
    failpoint("replay.after_commit");
    report = replay.report;
    report.archive = keep_leftovers(files, path);
  }
  target.forget(lease.pipeline);
  return report;
}

}  // namespace strait
