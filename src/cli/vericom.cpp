#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "cli/tool_flags.h"
#include "cli/tools.h"
#include "manager/json_file.h"
#include "manager/verification/archive.h"
#include "manager/verification/client.h"
#include "manager/verification/report_text.h"

namespace strait {
namespace {

using namespace verification;

enum VericomExit { kSuccess, kBadSyntax, kNoServer, kLacksCompanion, kNotInSync, kLostServer };

constexpr uint64_t kListedRuns = 1000;

constexpr const char* kVericomUsage = R"(usage: strait vericom -j JOB [FLAG...]
       strait vericom -runs [-j JOB] | -status RUN [-w] | -cancel RUN

Exits 0 in sync (with -nw: started), 1 bad syntax or an unknown name, 2 no such home,
3 a flag lacks its companion, 4 not in sync, 5 Manager cannot be reached.)";

std::vector<ToolFlag> vericom_flags() {
  return {{{"-j", "-job"}, "JOB", "The job to run"},
          {{"-g"}, "GROUP", "Only this group of it"},
          {{"-c"}, "PAIR", "Only this compare pair of the group"},
          {{"-w"}, nullptr, "Wait for the end (the default)"},
          {{"-wp"}, "MINUTES", "Wait, and show the progress so often"},
          {{"-nw"}, nullptr, "Return once it has started"},
          {{"-rP", "-p", "-profile"}, "PROFILE", "In place of the job's and the pairs'"},
          {{"-repair"}, nullptr, "Repair what is out of sync"},
          {{"-rR"}, nullptr, "Only the rows that the last run left out of sync"},
          {{"-rdN"}, nullptr, "Every row, even of pairs with delta processing"},
          {{"-rO"}, nullptr, "Write XML from the last run's rows, and run nothing"},
          {{"-rN"}, "THREADS", "Pairs compared at once"},
          {{"-rD"}, "SECONDS", "The wait before a suspect row is read again"},
          {{"-rC"}, nullptr, "No such wait"},
          {{"+rC"}, nullptr, "Wait, even if the profile says not to"},
          {{"-rOb"}, nullptr, "Keep out-of-sync rows as binary"},
          {{"-rOx"}, nullptr, "As XML"},
          {{"-rO2"}, nullptr, "As both"},
          {{"-rO0"}, nullptr, "As neither"},
          {{"-rOs"}, "ROWS", "Rows in an XML chunk"},
          {{"-pS"}, "PARTITION", "Only these rows of the source"},
          {{"-pSq"}, "PREDICATE", "The same, in SQL"},
          {{"-pT"}, "PARTITION", "Only these rows of the target"},
          {{"-pTq"}, "PREDICATE", "The same, in SQL"},
          {{"-runs"}, nullptr, "List the latest runs"},
          {{"-status"}, "RUN", "Show a run"},
          {{"-cancel"}, "RUN", "Cancel a run"},
          {{"-json", "--json"}, nullptr, "Print JSON"},
          {{"-rTi"}},
          {{"-rTc"}},
          {{"-rTs"}, "NUMBER"}};
}

RunRequest request_of(const ToolFlags& flags) {
  std::ignore = flags.one_of({"-rO", "-rR", "-rdN"}) + flags.one_of({"-rO", "-repair"}) +
                flags.one_of({"-pS", "-pSq"}) + flags.one_of({"-pT", "-pTq"});
  RunRequest request{.job = flags["-j"],
                     .group = flags["-g"],
                     .pair = flags["-c"],
                     .profile = flags["-rP"],
                     .repairs = flags.has("-repair"),
                     .rechecks = flags.has("-rR"),
                     .reads_all = flags.has("-rdN"),
                     .source_rows = {flags["-pS"], flags["-pSq"]},
                     .target_rows = {flags["-pT"], flags["-pTq"]}};
  for (const auto& [flag, name] : {std::pair("-rN", parameter::kThreads),
                                   {"-rD", parameter::kDelay},
                                   {"-rOs", parameter::kChunkRows}}) {
    if (flags.has(flag)) request.parameters[name] = flags[flag];
  }
  if (const std::string flag = flags.one_of({"-rC", "+rC"}); !flag.empty())
    request.parameters[parameter::kConfirms] = flag == "+rC" ? "true" : "false";
  const std::map<std::string, const char*> formats{
      {"-rOb", "binary"}, {"-rOx", "xml"}, {"-rO2", "both"}, {"-rO0", "none"}};
  if (const std::string flag = flags.one_of({"-rOb", "-rOx", "-rO2", "-rO0"}); !flag.empty())
    request.parameters[parameter::kFormat] = formats.at(flag);
  return request;
}

/// With times as text, or null.
template <typename Record>
nlohmann::json shown_json(const Record& record) {
  nlohmann::json fields = record;
  for (const char* field : {"started", "finished"})
    fields[field] =
        fields[field] == 0 ? nlohmann::json() : nlohmann::json(format_time(fields[field]));
  return fields;
}

class Vericom {
 public:
  Vericom(const Registry& registry, const ToolFlags& flags)
      : registry_(registry), flags_(flags), home_(flags.home()) {}

  int run() {
    const std::string action = flags_.one_of({"-runs", "-status", "-cancel", "-rO"});
    const std::string waits = flags_.one_of({"-nw", flags_.has("-wp") ? "-wp" : "-w"});
    const std::chrono::seconds poll(flags_.has("-wp") ? 60 * flags_.number("-wp", 1, 1440) : 3600);
    const RunRequest request = request_of(flags_);
    if (action == "-runs") return list_runs();
    if (action == "-rO") {
      const std::vector<std::string> files = write_last_xml(registry_, home_, request);
      if (flags_.has("-json")) return print({{"files", files}});
      for (const std::string& path : files) fmt::print("{}\n", path);
      return kSuccess;
    }
    const uint64_t id =
        action.empty() ? submit_run(home_, request) : flags_.number(action, 1, INT64_MAX);
    Repository repository(registry_, home_, ServerSettings(home_));
    const bool is_open = !repository.run(id).has_ended();
    if (!flags_.has("-json")) fmt::print("Run ID: ({}, 0, 0)\n", id);
    std::fflush(stdout);
    if (action == "-cancel" && is_open) cancel_run(home_, id);
    if (waits == "-nw" && action.empty())
      return flags_.has("-json") ? print({{"id", id}}) : kSuccess;
    if (is_open && waits != "-nw" && (action != "-status" || !waits.empty())) {
      while (!await_run(home_, id, poll)) {
        if (flags_.has("-wp"))
          log::info(fmt::format("{} compare pairs are done", repository.pairs(id).size()));
      }
    }
    const Run run = show(repository, id);
    return run.is_in_sync() || !run.has_ended() || action == "-cancel" ? kSuccess : kNotInSync;
  }

 private:
  static int print(const nlohmann::json& json) {
    fmt::print("{}\n", json_report(json));
    return kSuccess;
  }

  [[nodiscard]] nlohmann::json run_json(const Run& run) const {
    nlohmann::json fields = shown_json(run);
    fields.update({{"completion", run.completion()}, {"report", Archive(home_, run).job_report()}});
    return fields;
  }

  int list_runs() const {
    auto runs = nlohmann::json::array();
    for (const Run& run :
         Repository(registry_, home_, ServerSettings(home_)).runs(flags_["-j"], kListedRuns)) {
      runs.push_back(run_json(run));
      if (flags_.has("-json")) continue;
      fmt::print("{:>8}  {:<19}  {:<11}  {}\n", run.id,
                 run.started == 0 ? "" : format_local_time(run.started), run.completion(),
                 run.request.job);
    }
    return flags_.has("-json") ? print({{"runs", runs}}) : kSuccess;
  }

  Run show(Repository& repository, uint64_t id) const {
    constexpr size_t kShownErrors = 10;
    Run run = repository.run(id);
    const Archive archive(home_, run);
    auto pairs = nlohmann::json::array();
    run.counts = {};
    for (const PairResult& pair : repository.pairs(id)) {
      run.counts.add(pair);
      pairs.push_back(shown_json(pair));
      pairs.back()["report"] = archive.pair_report(pair);
      if (pair.status == PairStatus::error && run.counts.errors <= kShownErrors)
        log::error(fmt::format("{}: {}: {}", pair.group, pair.name, pair.error));
      if (pair.has_tried_repair)
        log::info(fmt::format("{}: {}: {} rows repaired, {} not", pair.group, pair.name,
                              pair.repaired, pair.not_repaired));
    }
    if (!run.error.empty()) log::error(run.error);
    if (flags_.has("-json")) {
      nlohmann::json fields = run_json(run);
      fields["pairs"] = std::move(pairs);
      print(fields);
    } else {
      fmt::print("{}", run_summary(run, archive.job_report()));
    }
    return run;
  }

  const Registry& registry_;
  const ToolFlags& flags_;
  const Home home_;
};

int refuse_vericom(VericomExit code, const std::string& cause, const char* remedy) {
  log::error(Error("cannot run vericom", cause, remedy).what());
  return code;
}

}  // namespace

int run_vericom(const ToolCall& call) try {
  const ToolFlags flags(vericom_flags(), call.arguments);
  if (flags.prints_about(kVericomUsage, call.version)) return kSuccess;
  if (call.arguments.empty()) throw BadSyntax("no job is named");
  if (flags.has("-c") && !flags.has("-g"))
    return refuse_vericom(kLacksCompanion, "-c lacks -g", "name the pair's group");
  if (!flags.has("-j") && flags.one_of({"-runs", "-status", "-cancel"}).empty())
    return refuse_vericom(kLacksCompanion, "no job is named", "name it after -j");
  if (!flags.names_this_host() || !local_file_system().exists(flags.home().path()))
    return refuse_vericom(kNoServer, "there is no server's home at that address",
                          "run it on the server's host, and name the home with --home");
  return Vericom(call.registry, flags).run();
} catch (const Error& error) {
  log::error(error.what());
  return error.is_transient() ? kLostServer : kBadSyntax;
}

}  // namespace strait
