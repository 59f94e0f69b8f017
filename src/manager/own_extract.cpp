#include <fmt/core.h>

#include <algorithm>

#include "apply/cascade_rules.h"
#include "base/log.h"
#include "base/random_id.h"
#include "base/task_group.h"
#include "capture/extract.h"
#include "manager/file_ledger.h"
#include "manager/own_groups.h"
#include "manager/watch_source.h"

namespace strait {
namespace {

using Severity = Finding::Severity;

class OwnExtract {
 public:
  OwnExtract(OwnGroup& own, Group& group)
      : own_(own),
        group_(group),
        rules_(own.parameters.rules),
        ledger_(own.home.files(), own.ledger_path()) {}

  void set_up(const std::stop_token& stop) {
    const auto source = own_.open_source(ledger_, stop);
    choose(*source);
    std::vector<TableId> ids;
    std::vector<TableId> added;
    for (const auto& [id, name] : tables_) {
      ids.push_back(id);
      if (!own_.state.has_started || !own_.state.tables.contains(id)) added.push_back(id);
    }
    if (own_.state.has_started && added.size() == ids.size()) {
      throw Error("cannot resume " + own_.name,
                  "it has none of its earlier tables, so its log would start afresh",
                  fmt::format("keep one of them for one more run, or run `strait remove {}` first",
                              own_.name));
    }
    own_.save_state();  // So that `strait remove` finds whatever a crash leaves.
    add_trails();
    for (const TableId id : lacking_old_rows_) source->log_whole_rows(id);
    source->prepare(ids, added);
    for (const TableId id : added) {
      if (own_.state.has_started)
        log::warn(fmt::format("{} is captured from now on; the trail has none of its earlier rows",
                              tables_.at(id).display()));
    }
    own_.state.tables = tables_;
    own_.state.has_started = true;
    own_.save_state();
    log::info(fmt::format("capturing {} table{} from {}", ids.size(), ids.size() == 1 ? "" : "s",
                          own_.url.text));
  }

  void capture(bool until_caught_up, const std::stop_token& stop) {
    std::vector<std::unique_ptr<TrailWriter>> writers(own_.state.trails.size());
    std::vector<TrailWriter*> trails(writers.size());
    for (size_t i = 0; i < writers.size(); ++i) {
      writers[i] = own_.trail(i).open_writer({});
      trails[i] = writers[i].get();
    }
    const auto session = session_on_demand(own_.registry, own_.url, stop);
    group_.environment.session = session.get();
    group_.run_opening_statements(*session);
    Wakeup heartbeat_now;
    run_extract(
        {.open_source =
             [&](std::stop_token token) { return own_.open_source(ledger_, std::move(token)); },
         .trails = trails,
         .rules = rules_,
         .tables = tables_,
         .environment = group_.environment,
         .files = own_.home.files(),
         .discards = group_.next_discard_options(),
         .clock = system_clock(),
         .run = run_,
         .heartbeat_now = heartbeat_now,
         .on_durable =
             [&](const CapturedBatch& batch, const std::stop_token&) {
               group_.count(batch.changes, batch.discards);
               if (batch.is_current) forget_dropped_tables();
               return !(until_caught_up && batch.is_current);
             }},
        stop);
  }

  void watch(const std::stop_token& stop) {
    watch_source(
        {.open_source =
             [&](std::stop_token token) { return own_.open_source(ledger_, std::move(token)); },
         .selects = [&](const TableName& name) { return !captures_of(name).empty(); },
         .new_table_advice = "start the group again to capture it"},
        stop);
  }

 private:
  [[nodiscard]] std::vector<Route> captures_of(const TableName& name) const {
    std::vector<Route> routes;
    for (size_t trail = 0; trail < own_.parameters.trails.size(); ++trail)
      std::ranges::move(find_captures(rules_, name, names_, trail), std::back_inserter(routes));
    return routes;
  }

  void choose(Source& source) {
    const std::vector<TableEntry> all = source.catalog().list_tables();
    names_.resize(all.size());
    std::ranges::transform(all, names_.begin(), &TableEntry::name);
    // A table that was renamed or dropped keeps the name that it was chosen under.
    tables_ = own_.state.tables;
    std::erase_if(tables_, [&](const auto& table) { return captures_of(table.second).empty(); });
    std::vector<TableName> known = names_;
    dropped_.clear();
    for (const auto& [id, name] : tables_) {
      known.push_back(name);
      if (std::ranges::count(all, id, &TableEntry::id) == 0) dropped_.push_back(id);
    }

    std::vector<Finding> findings = unmatched_statements(rules_, known);
    std::vector<TableId> present;
    for (const TableEntry& entry : all) {
      const std::vector<Route> routes =
          captures_of(tables_.contains(entry.id) ? tables_.at(entry.id) : entry.name);
      if (routes.empty()) continue;
      if (entry.why_not_capturable) {
        findings.push_back(
            {routes.front().rule->source.has_wildcard() ? Severity::warning : Severity::problem,
             fmt::format("{} cannot be captured: {}", entry.name.display(),
                         *entry.why_not_capturable),
             "leave it out with TABLEEXCLUDE"});
        continue;
      }
      tables_.emplace(entry.id, entry.name);
      present.push_back(entry.id);
      assess(source.catalog().describe(entry.id), routes, findings);
    }
    if (tables_.empty() && !has_problem(findings))
      findings.push_back({Severity::problem, "there is no table to capture",
                          "check the login and the TABLE statements"});
    std::ranges::move(source.check(present), std::back_inserter(findings));
    refuse_problems(findings);
    show_advice(findings, !own_.state.has_started);
  }

  void assess(const TableDefinition& table, const std::vector<Route>& routes,
              std::vector<Finding>& findings) {
    const auto schema = std::make_shared<TableSchema>(table.schema);
    for (const Route& route : routes) {
      if (RowMapper(schema, *route.rule, nullptr, rules_).needs_old_rows())
        lacking_old_rows_.insert(schema->id);
    }
    if (cascades_of(table).empty()) return;
    findings.push_back({Severity::problem,
                        fmt::format("foreign keys change rows of {} that the source does not log",
                                    schema->name.display()),
                        "replicate it with `strait replicate`, which works those changes out; or "
                        "leave it out with TABLEEXCLUDE"});
  }

  /// One that is added later starts where the others have come to.
  void add_trails() {
    std::optional<Position> resume;
    for (const std::string& path : own_.state.trails) {
      const Position reached = FileTrail(own_.home.files(), path).open_writer({})->durable_resume();
      resume = std::min(resume.value_or(reached), reached);
    }
    for (const std::string& path : own_.parameters.trails) {
      if (std::ranges::count(own_.state.trails, path) > 0) continue;
      own_.home.files().create_directories(parent_directory(path));
      const auto writer = FileTrail(own_.home.files(), path).open_writer({});
      if (!writer->durable_resume().empty() && writer->durable_resume() != resume) {
        throw Error("cannot write the trail " + path,
                    "it has changes from another group, or ends before a gap",
                    "name another trail, or delete its files");
      }
      if (!resume || resume->empty()) continue;
      ChunkBuilder start;
      start.progress(*resume);
      writer->append(start.take());
      writer->sync();
    }
    own_.state.trails = own_.parameters.trails;
    own_.save_state();
  }

  /// The trails have their last changes by now.
  void forget_dropped_tables() {
    if (dropped_.empty()) return;
    for (const TableId id : std::exchange(dropped_, {})) own_.state.tables.erase(id);
    own_.save_state();
  }

  OwnGroup& own_;
  Group& group_;
  const RuleSet& rules_;
  FileLedger ledger_;
  const uint64_t run_ = random_number();
  std::vector<TableName> names_;
  std::map<TableId, TableName> tables_;
  std::vector<TableId> dropped_;
  std::set<TableId> lacking_old_rows_;
};

}  // namespace

void run_own_extract(OwnGroup& own, Group& group, const RunOptions& options,
                     const std::stop_token& stop) {
  OwnExtract extract(own, group);
  persist([&] { extract.set_up(stop); }, system_clock(), stop,
          [&](const Error&, int failures) {
            return own.state.has_started || failures < kTriesAtFirstStart;
          });
  TaskGroup watcher(stop);
  watcher.spawn([&] { extract.watch(watcher.token()); });
  persist([&] { extract.capture(options.until_caught_up, stop); }, system_clock(), stop,
          [](const Error&, int) { return true; });
}

}  // namespace strait
