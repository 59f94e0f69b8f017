#include "cli/migration_commands.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/wait.h"
#include "cli/compare_reports.h"
#include "cli/signals.h"
#include "manager/json_file.h"

namespace strait {
namespace {

void print_cutover_json(const CutoverReport& report) {
  auto obstacles = nlohmann::json::array();
  for (const Finding& finding : report.obstacles)
    obstacles.push_back({{"message", finding.message}, {"remedy", finding.remedy}});
  fmt::print("{}\n",
             json_report(
                 {{"ready", report.is_ready()},
                  {"obstacles", obstacles},
                  {"comparison", report.comparison ? comparison_json(*report.comparison) : nullptr},
                  {"pipeline_stopped", report.has_stopped},
                  {"sequences_set", report.sequences},
                  {"left_out", report.left_out},
                  {"reverse_home",
                   report.reverse_home ? nlohmann::json(*report.reverse_home) : nullptr}}));
}

void print_cutover(const CutoverReport& report) {
  if (report.comparison) print_comparison(stdout, *report.comparison, false);
  for (const std::string& what : report.left_out) fmt::print("warning: {}\n", what);
  for (const Finding& finding : report.obstacles)
    fmt::print("problem: {}\n  remedy: {}\n", finding.message, finding.remedy);
  if (!report.is_ready()) return fmt::print("NOT READY: keep using the source\n");
  fmt::print("READY: the target equals the source, {} sequence{} set, and it can take writes\n",
             report.sequences, report.sequences == 1 ? " is" : "s are");
  if (report.reverse_home) {
    fmt::print("Its changes flow back to the source; see `strait status --home {}`.\n",
               *report.reverse_home);
  } else {
    fmt::print(
        "The pipeline is stopped. The source keeps its log for it until you run `strait "
        "remove`.\n");
  }
}

Error interrupted() { return {"the command did not finish", "it was interrupted", "run it again"}; }

}  // namespace

void MigrationCommands::add_to(Commands& commands) {
  CLI::App& resync = commands.add("resync", "Copy tables afresh while the others keep flowing",
                                  [this] { return run_resync(); });
  resync.footer("Returns once they are live again. A stopped pipeline is run until then.");
  resync.add_option("tables", tables_, "As table or schema.table")
      ->required()
      ->delimiter(',')
      ->type_name("GLOB");
  add_home(resync, home_);
  resync.add_flag("--json", json_, "Print JSON");

  CLI::App& cutover = commands.add(
      "cutover", "Finish a migration: drain, compare, set sequences, and give a verdict",
      [this] { return run_cutover(); });
  cutover.footer(
      "Stop the source's writers first. Exits 0 when the target can take over, and 1 when not.");
  add_home(cutover, home_);
  cutover.add_flag("--reverse", options_.reverses,
                   "Then replicate from the target to the source, so that you can go back");
  cutover.add_option("--quiet-seconds", quiet_seconds_, "How long the source must show no write")
      ->check(CLI::Range(0.0, 86400.0).description(""))
      ->type_name("SECONDS")
      ->capture_default_str();
  cutover.add_option("--jobs", options_.jobs, "Connections that compare at once")
      ->check(CLI::Range(1, 256).description(""))
      ->type_name("N")
      ->capture_default_str();
  cutover.add_flag("--json", json_, "Print JSON");
}

int MigrationCommands::run_resync() try {
  const std::vector<std::string> tables =
      resync(registry_, {local_file_system(), home_}, tidy(tables_), stop_on_signals(kFailure));
  log::clear_progress();
  if (json_) {
    fmt::print("{}\n", json_report({{"resynced", tables}}));
    return 0;
  }
  for (const std::string& table : tables) fmt::print("resynced {}\n", table);
  return 0;
} catch (const Stopped&) {
  throw interrupted();
}

int MigrationCommands::run_cutover() try {
  options_.quiet_time =
      std::chrono::duration_cast<Duration>(std::chrono::duration<double>(quiet_seconds_));
  const CutoverReport report =
      cutover(registry_, {local_file_system(), home_}, options_, stop_on_signals(kFailure));
  log::clear_progress();
  json_ ? print_cutover_json(report) : print_cutover(report);
  return report.is_ready() ? 0 : kFailure;
} catch (const Stopped&) {
  throw interrupted();
}

}  // namespace strait
