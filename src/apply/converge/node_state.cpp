#include "apply/converge/node_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apply/conflict_log.h"
#include "base/json_limits.h"
#include "base/text.h"
#include "mapping/layer.h"

namespace strait {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint, trail_id, trail_sequence, trail_offset, resume)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outlook, seen, needs, epoch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeState::Peer, owner, applied, outlook)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeState, node, rules, local, own_outlook, peers, in_versions,
                                   has_parked, truncates)

namespace {

constexpr const char* kNodeTable = "nodes";

/// Covers the mesh's table of versions too.
constexpr int kNodeStateVersion = 1;

std::string serialize_node(const NodeState& state) {
  nlohmann::json json = state;
  json["version"] = kNodeStateVersion;
  return json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace

NodeState parse_node(const std::string& text) try {
  const auto json = parse_stored_json(text, "it");
  if (json.at("version") > kNodeStateVersion) throw state_too_new(json.at("version"));
  return json;
} catch (const Error&) {
  throw;
} catch (const std::exception& error) {
  throw Error("cannot read Strait's table of nodes", error.what(), "undo any edit to it");
}

UnixMicros stamp_of(const Stamps& stamps, std::string_view node) {
  const auto found = stamps.find(node);
  return found == stamps.end() ? 0 : found->second;
}

void Outlook::take(const Mark& news) {
  epoch = std::max(epoch, news.epoch);
  if (news.from.empty()) return;
  seen[news.from] = std::max(stamp_of(seen, news.from), news.seen);
  needs[news.from] = std::max(stamp_of(needs, news.from), news.needed);
}

Rank Outlook::rank(const NodeRules& rules, std::string_view node, UnixMicros stamp) const {
  return {node == rules.preferred ? stamp : epoch, stamp, std::string(node)};
}

UnixMicros NodeState::seen_by_all(const NodeRules& rules, std::string_view writer) const {
  UnixMicros least = INT64_MAX;
  for (const std::string& name : rules.peers) {
    if (name == writer) continue;
    const auto peer = peers.find(name);
    least = std::min(least, peer == peers.end() ? 0 : stamp_of(peer->second.outlook.seen, writer));
  }
  return least;
}

NodeRow::NodeRow(Target& target, const NodeRules& rules)
    : target_(target),
      rules_(rules),
      table_(target, own_table_name(target.traits(), kNodeTable),
             {{0, "mesh", text_type(32)}, {0, "state", text_type()}}, 1) {
  const auto exists = [&] {
    return !run_sql(target, "SELECT 1 FROM @1 WHERE mesh = ?", {table_.quoted_name()}, {rules.mesh})
                .empty();
  };
  try {
    if (!exists())
      run_sql(target, "INSERT INTO @1 VALUES (?, ?)", {table_.quoted_name()},
              {rules.mesh, serialize_node({rules.name})});
  } catch (const Error& error) {
    if (error.error_code().sqlstate != sqlstate::kDuplicate) throw;
  }
}

NodeState NodeRow::parse() const {
  if (stored_.empty()) throw lease_lost();
  NodeState state = parse_node(stored_);
  if (state.node == rules_.name) return state;
  throw Error(
      "cannot use the NODE at " + rules_.place.text,
      fmt::format("this database is already the node {} of the mesh {}", state.node, rules_.mesh),
      "give all groups of one database the same name");
}

NodeState NodeRow::read() {
  stored_.clear();
  table_.find(0, Value(rules_.mesh), 1, [&](Row row) { stored_ = row[1].bytes(); });
  return parse();
}

NodeState NodeRow::lock() {
  const std::vector<SqlField> row =
      run_sql(target_, "SELECT state FROM @1 WHERE mesh = ? FOR UPDATE", {table_.quoted_name()},
              {rules_.mesh});
  stored_ = row.empty() ? "" : row.front().bytes.value_or("");
  return parse();
}

void NodeRow::save(const NodeState& state) {
  const std::string text = serialize_node(state);
  if (text != stored_)
    table_.write(RowSet::Kind::update, std::array{Value(rules_.mesh), Value(text)});
}

TableName versions_table(const TargetTraits& traits, const std::string& mesh) {
  return own_table_name(traits, "versions_" + mesh);
}

std::string judging_rules(const RuleSet& rules) {
  std::set<std::string> columns;
  for (const auto& [table, listed] : rules.deltas) {
    for (const Name& column : listed)
      columns.insert(ascii_lower(table.display() + '.' + column.text));
  }
  return fmt::format("{} {}", rules.node.value().preferred, fmt::join(columns, " "));
}

void require_steady_rules(Target& target, const RuleSet& rules) {
  const TargetTraits traits = target.traits();
  const TableName name = own_table_name(traits, kNodeTable);
  if (!target.describe(name)) return;
  const auto row = run_sql(target, "SELECT state FROM @1 WHERE mesh = ?",
                           {traits.spelling.quoted(name)}, {rules.node.value().mesh});
  if (row.empty()) return;
  const NodeState state = parse_node(row.front().bytes.value_or(""));
  const UnixMicros judged = stamp_of(state.in_versions, state.node);
  if (state.rules == judging_rules(rules) ||
      std::ranges::all_of(state.peers, [&](const auto& peer) {
        return stamp_of(peer.second.outlook.seen, state.node) >= judged;
      }))
    return;
  throw Error(
      "cannot change the preferred node or the delta columns yet",
      fmt::format("the node {} has settled conflicts by the old ones, and a peer may not have",
                  state.node),
      "pause the writes, run with the old settings until all is idle, and then change them");
}

void leave_mesh(Target& target, const std::string& mesh, const std::string& owner) {
  const TargetTraits traits = target.traits();
  const TableName name = own_table_name(traits, kNodeTable);
  const std::string nodes = traits.spelling.quoted(name);
  if (!target.describe(name)) return;
  for (;;) {
    const auto row = run_sql(target, "SELECT state FROM @1 WHERE mesh = ?", {nodes}, {mesh});
    if (row.empty()) break;
    const std::string stored = row.front().bytes.value_or("");
    NodeState state = parse_node(stored);
    size_t others = 0;
    bool is_in = false;
    for (auto& [node, peer] : state.peers) {
      is_in |= peer.owner == owner;
      if (peer.owner == owner) peer.owner.clear();
      others += peer.owner.empty() ? 0 : 1;
    }
    if (others > 0 && !is_in) return;
    // The node's other Replicats may be running, so only the state that was read is replaced.
    others > 0 ? run_sql(target, "UPDATE @1 SET state = ? WHERE mesh = ? AND state = ?", {nodes},
                         {serialize_node(state), mesh, stored})
               : run_sql(target, "DELETE FROM @1 WHERE mesh = ?", {nodes}, {mesh});
  }
  run_sql(target, "DROP TABLE IF EXISTS @1",
          {traits.spelling.quoted(versions_table(traits, mesh))});
  if (target.has_rows(name)) return;
  drop_empty_conflict_log(target);
  run_sql(target, "DROP TABLE @1", {nodes});
}

bool is_in_other_mesh(Target& target, const std::string& mesh) {
  const TargetTraits traits = target.traits();
  const TableName name = own_table_name(traits, kNodeTable);
  return target.describe(name) && !run_sql(target, "SELECT 1 FROM @1 WHERE mesh <> ?",
                                           {traits.spelling.quoted(name)}, {mesh})
                                       .empty();
}

}  // namespace strait
