#include "manager/own_groups.h"

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/random_id.h"
#include "base/task_group.h"
#include "base/text.h"
#include "base/units.h"
#include "manager/file_ledger.h"
#include "manager/json_file.h"
#include "manager/pipeline_files.h"
#include "manager/settings.h"
#include "params/read.h"

namespace strait {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestName = 64;

bool is_group_name(const std::string& name) {
  return !name.empty() && name.size() <= kLongestName &&
         ascii_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-$#") ==
             name.npos;
}

bool load_state(OwnGroup& own) {
  GroupState& state = own.state;
  const bool exists =
      read_json_file(own.home.files(), own.state_path(), [&](const nlohmann::json& json) {
        state = {json.at("id"), json.at("file"), json.at("extract"), json.at("started")};
        for (const std::string& trail : json.at("trails").get<std::vector<std::string>>())
          state.trails.push_back(own.home.resolve(trail));
        for (const auto& table : json.at("tables"))
          state.tables[table.at("id")] = {table.at("schema"), table.at("name")};
      });
  if (exists) require_valid_id(state.id, own.state_path());
  return exists;
}

/// `what` is a parameter file or a group's name. Relative paths in the file, and in the commands
/// that it runs, start at the home, so this goes there.
OwnGroup open_group(const Registry& registry, const Home& given, const std::string& what,
                    bool must_exist) {
  FileSystem& files = given.files();
  OwnGroup own{registry, {files, fs::absolute(given.path()).lexically_normal()}};
  const Home& home = own.home;
  std::string path = fs::absolute(what).lexically_normal();
  const bool by_name = is_group_name(what) && !fs::is_regular_file(path);
  if (by_name) {
    own.name = ascii_lower(what);
    path = load_state(own) ? home.resolve(own.state.file) : home.parameters_path(own.name);
  }
  ParameterFile file = read_parameters(files, path, {home.path(), true});
  require_accepted(path, file);
  own.parameters = std::move(file.parameters);
  const Parameters& parameters = own.parameters;
  const auto refusal = [&](std::string cause, std::string remedy) {
    return Error("cannot use " + path, std::move(cause), std::move(remedy));
  };
  if (parameters.kind != FileKind::extract && parameters.kind != FileKind::replicat)
    throw refusal("it is not an Extract's or a Replicat's file", "give the file of one group");
  if (!is_group_name(parameters.group))
    throw refusal("it names no group",
                  "start it with EXTRACT or REPLICAT and a name of letters and digits");
  if (by_name && parameters.group != own.name)
    throw refusal("it is the file of group " + parameters.group,
                  "make its first line name " + own.name);
  own.name = parameters.group;
  if (files.exists(home.settings_path()) &&
      (own.name == kCaptureGroup || own.name == kApplyGroup)) {
    throw refusal("that group is part of the home's pipeline", "run it with `strait replicate`");
  }
  for (const Diagnostic& notice : file.diagnostics) log::info(to_string(notice));
  if (parameters.only_checks && !must_exist) return own;

  own.lock = home.occupy(own.name);
  log::attach_file(home.log_path());
  const bool is_extract = parameters.kind == FileKind::extract;
  if (!load_state(own)) {
    if (must_exist)
      throw refusal(fmt::format("group {} has never run in {}", own.name, home.path()),
                    "name its home with --home or STRAIT_HOME");
    own.state = {.id = random_id(), .is_extract = is_extract};
  }
  if (own.state.is_extract != is_extract)
    throw refusal("the home has a group of that name and of the other kind",
                  "give this group another name");
  own.state.file = path;
  fs::current_path(home.path());
  set_variables(parameters);
  own.url = resolve_login(registry, parameters.login, path);
  return own;
}

/// The remedies of the layers below name the options of `strait replicate`.
Error in_terms_of_groups(const Error& error, const std::string& name) {
  std::string remedy = error.remedy();
  const auto mentions = [&](const char* option) {
    return error.remedy().find(option) != std::string::npos;
  };
  if (mentions("--reload") || mentions("--exclude")) {
    remedy += fmt::format(
        "\n  note: those options are `strait replicate`'s. Here, leave the table out with "
        "TABLEEXCLUDE or MAPEXCLUDE and mend it with "
        "`strait repair --params`, or start afresh after `strait remove {}`",
        name);
  }
  if (mentions("--unfit"))
    remedy += "\n  note: in a Replicat's file, --unfit is written UNFIT 'case=action'";
  return {error.failure(), error.cause(), remedy};
}

}  // namespace

void OwnGroup::save_state() const {
  // Paths within the home are kept relative, so that it can be moved.
  const auto from_home = [&](const std::string& path) {
    const std::string inside = fs::path(path).lexically_relative(home.path());
    return inside.starts_with("..") ? path : inside;
  };
  nlohmann::json json{{"id", state.id},
                      {"file", from_home(state.file)},
                      {"extract", state.is_extract},
                      {"started", state.has_started},
                      {"trails", nlohmann::json::array()},
                      {"tables", nlohmann::json::array()}};
  for (const std::string& trail : state.trails) json["trails"].push_back(from_home(trail));
  for (const auto& [id, table] : state.tables)
    json["tables"].push_back({{"id", id}, {"schema", table.schema}, {"name", table.name}});
  write_json_file(home.files(), state_path(), std::move(json));
}

std::unique_ptr<Source> OwnGroup::open_source(Ledger& ledger, std::stop_token stop) const {
  return registry.open_source(url, {state.id, &ledger, &home.files(), home.scratch_path()},
                              std::move(stop));
}

void run_group(const Registry& registry, const Home& home, const RunOptions& options,
               const std::stop_token& stop) {
  OwnGroup own = open_group(registry, home, options.group, false);
  if (own.parameters.only_checks)
    return log::info("the file is accepted; take out CHECKPARAMS to run it");
  const bool is_extract = own.state.is_extract;
  if (is_extract && !options.trail.empty())
    throw Error("cannot use --trail", "an Extract's trails are named in its file",
                "write EXTTRAIL there");
  std::vector<std::string> trails =
      options.trail.empty() ? own.parameters.trails : std::vector{options.trail};
  if (trails.empty() && !is_extract) trails = own.state.trails;
  if (trails.empty()) {
    throw Error("cannot start " + own.name, "it has no trail",
                is_extract ? "add a line such as EXTTRAIL dirdat/ea"
                           : "name it the first time, as in --trail dirdat/ea");
  }
  for (std::string& trail : trails) {
    trail = own.home.resolve(trail.find('/') == trail.npos ? "dirdat/" + trail : trail);
    if (trail != own.home.resolve(own.home.trail_path()) ||
        !home.files().exists(own.home.settings_path()))
      continue;
    throw Error("cannot use the trail " + trail, "it belongs to the home's pipeline",
                "add statements to the pipeline's files, or use another trail");
  }
  own.parameters.trails = trails;

  Group group(own.home, own.parameters, own.name, trails.front());
  try {
    TaskGroup tasks(stop);
    tasks.spawn([&] { group.repeat_statements(registry, own.url, tasks.token()); });
    tasks.spawn([&] {
      (is_extract ? run_own_extract : run_own_replicat)(own, group, options, tasks.token());
      tasks.stop();
    });
    tasks.join();
    group.run_closing_statements(registry, own.url);
  } catch (const Error& error) {
    group.report_totals();
    throw in_terms_of_groups(error, own.name);
  }
  group.report_totals();
  log::info(fmt::format("{} stopped after {} changes", group.environment.group,
                        format_count(group.changes())));
}

ReplayReport replay_own_group(const Registry& registry, const Home& home, const std::string& name,
                              const std::stop_token& stop) {
  const OwnGroup own = open_group(registry, home, name, true);
  if (own.state.is_extract) {
    throw Error("cannot replay the discards of " + own.name,
                "it is an Extract, and a trail takes no change out of order",
                "mend the rows with `strait repair`");
  }
  Group group(own.home, own.parameters, own.name, own.state.trails.at(0));
  const auto target = registry.open_target(own.url, stop);
  const Lease lease{own.state.id, random_id()};
  target->take_over(lease);
  group.set_up_session(*target);
  return replay_discards(*target, lease, {own.parameters.rules}, group.environment, home.files(),
                         group.next_discard_options());
}

void remove_group(const Registry& registry, const Home& home, const std::string& name,
                  const std::stop_token& stop) {
  const OwnGroup own = open_group(registry, home, name, true);
  if (own.state.is_extract) {
    FileLedger ledger(home.files(), own.ledger_path());
    own.open_source(ledger, stop)->remove();
    for (size_t i = 0; i < own.state.trails.size(); ++i) own.trail(i).destroy();
    home.files().remove(own.ledger_path());
  } else {
    registry.open_target(own.url, stop)->forget(own.state.id);
    own.trail(0).forget_readers(own.reader_name());
  }
  home.files().remove(own.state_path());
  home.files().sync_directory(parent_directory(own.state_path()));
  log::info(fmt::format("removed group {}; its parameter file and its discards stay", own.name));
}

}  // namespace strait
