#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "base/log.h"
#include "base/random_id.h"
#include "base/task_group.h"
#include "base/units.h"
#include "manager/pipeline.h"

namespace strait {
namespace {

/// About two seconds, since a first failure is more often a typing mistake than a restart.
constexpr int kTriesAtFirstStart = 6;

/// Where a URL leads, less who logs in and how.
std::string address(const DatabaseUrl& url) {
  std::string text = url.text.substr(0, url.text.find('?'));
  const size_t authority = text.find("//") + 2;
  const size_t at = text.find('@', authority);
  if (at < text.find('/', authority)) text.erase(authority, at + 1 - authority);
  const std::vector<std::string> parts = absl::StrSplit(url.text, absl::ByAnyChar("?&"));
  for (const std::string& part : std::span(parts).subspan(1)) {
    for (const char* leading : {"host", "port=", "dbname=", "service="}) {
      if (part.starts_with(leading)) text += '&' + part;
    }
  }
  return text;
}

PipelineSettings settings_for(const Home& home, const ReplicateOptions& options,
                              const std::optional<PipelineSettings>& stored) {
  PipelineSettings settings = stored.value_or(PipelineSettings{random_id()});
  // The source proves who it is. A target without our checkpoint would just be loaded afresh.
  if (stored && address(stored->target) != address(options.target)) {
    throw Error(
        fmt::format("cannot replicate to {}", options.target.text),
        fmt::format("the home {} already replicates to {}", home.path(), stored->target.text),
        fmt::format("give each pipeline its own --home; if the target has moved, change "
                    "its URL in {}",
                    home.settings_path()));
  }
  settings.source = with_stored_password(options.source, settings.source);
  settings.target = with_stored_password(options.target, settings.target);
  settings.filter = {options.tables.value_or(settings.filter.include),
                     options.exclude.value_or(settings.filter.exclude)};
  settings.unfit = options.unfit.value_or(settings.unfit);
  return settings;
}

void run_groups(Pipeline& pipeline, const std::stop_token& stop) {
  TaskGroup tasks(stop);
  const std::stop_token token = tasks.token();
  tasks.spawn([&] { pipeline.monitor.run(token); });
  tasks.spawn([&] { watch_source(pipeline, token); });
  tasks.spawn([&] { pipeline.persist([&] { capture(pipeline, token); }, token); });
  tasks.spawn([&] {
    pipeline.persist([&] { deliver(pipeline, token); }, token);
    tasks.stop();
  });
  tasks.join();
}

void say_goodbye(Pipeline& pipeline, bool interrupted) {
  const Status status = pipeline.monitor.snapshot();
  const Status::Flow& applied = status.applied;
  log::info(fmt::format("{} after applying {} changes in {} transactions",
                        interrupted ? "stopped" : "caught up", format_count(applied.changes),
                        format_count(applied.transactions)));
  if (const uint64_t altered = status.altered_values) {
    log::warn(fmt::format("values that --unfit altered in this run: {}", format_count(altered)));
  }
  if (status.source_log && status.source_log->expires) {
    return log::info("resume with the same command before the source purges its log");
  }
  log::info(
      "the source keeps its log for Strait until you resume with the same command, or run "
      "`strait remove`");
}

}  // namespace

void replicate(const Registry& registry, const Home& home, const ReplicateOptions& options,
               const std::stop_token& stop) {
  const auto lock = home.occupy();
  log::attach_file(home.log_path());
  const std::optional<PipelineSettings> stored = load_settings(home);
  const PipelineSettings settings = settings_for(home, options, stored);
  Pipeline pipeline{registry,
                    home,
                    options,
                    settings,
                    {settings.id, random_id()},
                    random_number(),
                    system_clock(),
                    FileLedger(home.files(), home.ledger_path()),
                    Monitor(home, system_clock())};
  bool established = stored.has_value();
  const bool new_address = stored && (stored->source.text != settings.source.text ||
                                      stored->target.text != settings.target.text);
  try {
    if (established) pipeline.monitor.enter(Status::Phase::starting);
    pipeline.persist(
        [&] { set_up(pipeline, stored ? stored->filter : TableFilter(), established, stop); }, stop,
        [&](int failures) {
          return (established && !new_address) || failures < kTriesAtFirstStart;
        });
    run_groups(pipeline, stop);
  } catch (const Stopped&) {
    if (!established) return;
  } catch (const std::exception& error) {
    pipeline.monitor.record_error(error);
    if (established) pipeline.monitor.enter(Status::Phase::failed);
    throw;
  }
  pipeline.monitor.enter(Status::Phase::stopped);
  say_goodbye(pipeline, stop.stop_requested());
}

}  // namespace strait
