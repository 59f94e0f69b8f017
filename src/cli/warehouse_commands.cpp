#include "cli/warehouse_commands.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "manager/json_file.h"
#include "manager/settings.h"

namespace strait {
namespace {

std::function<std::string(const std::string&)> is_word(size_t shortest, size_t longest) {
  return [=](const std::string& text) {
    const bool fits =
        text.size() >= shortest && text.size() <= longest &&
        std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
    return fits ? ""
                : fmt::format("write {} to {} letters, digits and underscores", shortest, longest);
  };
}

void print_set(const std::string& name, const JournalSets::Set& set, bool json) {
  auto subscribers = nlohmann::json::array();
  if (!json)
    fmt::print("set {}: window extended to {}, journalled to {}\n", name, set.current, set.last);
  for (const auto& [subscriber, consumed, locked] : set.subscribers) {
    subscribers.push_back({{"name", subscriber}, {"consumed", consumed}, {"locked", locked}});
    if (!json)
      fmt::print("  {}: consumed to {}{}\n", subscriber, consumed,
                 locked > consumed ? fmt::format(", locked to {}", locked) : "");
  }
  if (json)
    fmt::print("{}\n", json_report({{"set", name},
                                    {"window", set.current},
                                    {"last", set.last},
                                    {"subscribers", subscribers}}));
}

}  // namespace

void WarehouseCommands::add_set(CLI::App& command) {
  set_ = kDefaultJournalSet;
  command.add_option("--set", set_, "The set of journals")
      ->check(is_word(1, 50))
      ->type_name("NAME")
      ->capture_default_str();
  add_home(command, home_);
  command.add_flag("--json", json_, "Print JSON");
}

void WarehouseCommands::add_journal(Commands& commands) {
  CLI::App& journal =
      commands.add_group("journal", "Manage the subscribers and windows of the journals");
  const auto add = [&](const char* name, const char* summary,
                       std::function<void(JournalSets&)> step) -> CLI::App& {
    CLI::App& command = commands.add(
        name, summary, [this, step = std::move(step)] { return run_journal(step); }, &journal);
    command
        .add_option("--target", target_, "The journals' database (default: the pipeline's target)")
        ->type_name("URL");
    add_set(command);
    return command;
  };
  using Step = void (JournalSets::*)(const std::string&, const std::string&);
  const auto add_for_subscriber = [&](const char* name, const char* summary, Step step) {
    add(name, summary, [this, step](JournalSets& sets) { (sets.*step)(set_, subscriber_); })
        .add_option("subscriber", subscriber_, "Its name")
        ->required()
        ->type_name("NAME");
  };
  add_for_subscriber("subscribe", "Add a subscriber, which sees the changes from now on",
                     &JournalSets::subscribe);
  add("extend", "Take the changes that have been applied into the window",
      [this](JournalSets& sets) { sets.extend(set_); });
  add_for_subscriber("lock", "Show a subscriber its part of the window in the JV$ views",
                     &JournalSets::lock);
  add_for_subscriber("unlock", "Mark what it has locked as consumed", &JournalSets::unlock);
  add("purge", "Delete what all subscribers have consumed",
      [this](JournalSets& sets) { sets.purge(set_); });
  add_for_subscriber("unsubscribe", "Remove a subscriber", &JournalSets::unsubscribe);
  add("status", "Show the window and the subscribers", [](JournalSets&) {});
}

void WarehouseCommands::add_to(Commands& commands) {
  add_journal(commands);
  CLI::App& command = commands.add(
      "warehouse", "Create staging, history and journal tables, and the files that feed them",
      [this] { return run_warehouse(); });
  command.footer(
      "It starts nothing, so that the tables can be loaded by other means. Its note has the "
      "steps.");
  command.add_option("source", source_, "The database to read")->required()->type_name("URL");
  command.add_option("target", target_, "The database to write")->required()->type_name("URL");
  add_list(command, "--tables", request_.tables.include,
           "Only these, as table or schema.table (default: all)");
  add_list(command, "--exclude", request_.tables.exclude, "Leave these out");
  command
      .add_option("--name", request_.name,
                  "Starts the names of the groups, the files and the trail")
      ->check(is_word(2, 5))
      ->type_name("WORD")
      ->capture_default_str();
  add_set(command);
}

int WarehouseCommands::run_journal(const std::function<void(JournalSets&)>& step) {
  const DatabaseUrl url = target_.empty()
                              ? require_settings({local_file_system(), home_}, Needs::logins).target
                              : registry_.resolve(target_);
  const auto target = registry_.open_target(url, {});
  JournalSets sets(*target);
  step(sets);
  print_set(set_, sets.describe(set_), json_);
  return 0;
}

int WarehouseCommands::run_warehouse() {
  const WarehouseReport report =
      generate_warehouse(registry_, {local_file_system(), home_},
                         {registry_.resolve(source_),
                          registry_.resolve(target_),
                          {tidy(request_.tables.include), tidy(request_.tables.exclude)},
                          ascii_lower(request_.name),
                          set_},
                         {});
  if (json_) {
    fmt::print("{}\n", json_report({{"tables", report.tables}, {"files", report.files}}));
    return 0;
  }
  for (const std::string& file : report.files) fmt::print("wrote {}\n", file);
  fmt::print("{} has the next steps\n", report.files.back());
  return 0;
}

}  // namespace strait
