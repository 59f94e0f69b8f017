#include "manager/node_lines.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "manager/pipeline_files.h"

namespace strait {
namespace {

constexpr const char* kWayBackTrail = "back/dirdat/aa";

/// A parameter file quotes a name as standard SQL does.
std::string quoted_name(const std::string& name) { return SqlSpelling().quoted(name); }

std::string spelled(const Name& name) { return name.quoted ? quoted_name(name.text) : name.text; }

std::string delta_entry(const std::string& given) {
  const size_t dot = given.rfind('.');
  if (dot == given.npos || dot == 0 || dot + 1 == given.size() || given.find('\n') != given.npos)
    throw Error("cannot use --delta " + given, "it is not a table and a column",
                "write table.column");
  return fmt::format("{} ({})",
                     absl::StrReplaceAll(quoted_name(given.substr(0, dot)), {{".", "\".\""}}),
                     quoted_name(given.substr(dot + 1)));
}

void write_nodes(PipelineSettings& settings, const std::string& from, const NodeRules& to) {
  settings.extract_text = with_line(with_line(settings.extract_text, "SEQUENCE", ""), "NODE",
                                    fmt::format("{}, MESH {}", from, to.mesh));
  settings.replicat_text = with_line(
      settings.replicat_text, "NODE",
      fmt::format("{}, PEERS ({}), LOCALTRAIL {}, MESH {}{}", to.name, from, to.local_trail,
                  to.mesh, to.preferred.empty() ? "" : ", PREFER " + to.preferred));
}

}  // namespace

void write_node_lines(PipelineSettings& settings, const SettingsChange& change) {
  std::vector<std::string> deltas;
  if (const RuleSet* there = change.way_there) {
    NodeRules node = there->node.value();
    const std::string from = std::exchange(node.name, node.peers.front());
    node.local_trail = "../dirdat/aa";
    write_nodes(settings, from, node);
    for (const auto& [table, columns] : there->deltas) {
      const std::string schema = table.schema.text.empty() ? "" : spelled(table.schema) + '.';
      for (const Name& column : columns)
        deltas.push_back(fmt::format("{}{} ({})", schema, spelled(table.table), spelled(column)));
    }
  } else {
    const bool is_node = has_line(settings.replicat_text, "NODE");
    if (!is_node && !change.goes_both_ways) {
      if (!change.preferred && !change.deltas) return;
      throw Error("cannot use --prefer or --delta", "the pipeline goes one way", "add --both-ways");
    }
    const bool is_known = settings.replicat && settings.replicat->rules.node;
    if (!is_node || change.preferred) {
      write_nodes(settings, "source",
                  {.name = "target",
                   .mesh = is_known ? settings.replicat->rules.node->mesh : settings.id,
                   .local_trail = kWayBackTrail,
                   .preferred = change.preferred.value_or("")});
    }
    if (!change.deltas) return;
    for (const std::string& given : *change.deltas) deltas.push_back(delta_entry(given));
  }
  settings.replicat_text =
      with_line(settings.replicat_text, "DELTACOLS", absl::StrJoin(deltas, ", "));
}

bool has_way_back(const PipelineSettings& settings) {
  const std::optional<NodeRules>& node = settings.replicat->rules.node;
  return node && node->local_trail == kWayBackTrail;
}

Home way_back_home(const Home& home) { return {home.files(), home.resolve(kWayBackHome)}; }

}  // namespace strait
