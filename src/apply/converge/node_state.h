#pragma once

#include "apply/converge/row_version.h"
#include "apply/own_table.h"
#include "mapping/table_rule.h"

namespace strait {

/// A stamp for each of some nodes. One that is not there has 0.
using Stamps = std::map<std::string, UnixMicros, std::less<>>;

[[nodiscard]] UnixMicros stamp_of(const Stamps& stamps, std::string_view node);

/// What a node had heard from the others at one place in its trail.
struct Outlook {
  Stamps seen;
  Stamps needs;
  UnixMicros epoch = 0;

  void take(const Mark& news);
  [[nodiscard]] Rank rank(const NodeRules& rules, std::string_view node, UnixMicros stamp) const;
};

/// All that the Replicats of one node share, beside the versions of rows.
struct NodeState {
  struct Peer {
    std::string owner;       ///< The Replicat that applies its trail.
    UnixMicros applied = 0;  ///< Its last transaction with changes.
    Outlook outlook;
  };

  std::string node;
  std::string rules;  ///< As judging_rules() had them.
  Checkpoint local;   ///< The versions have the node's own writes up to here.
  Outlook own_outlook;
  std::map<std::string, Peer> peers;

  Stamps in_versions;  ///< The latest of each node that a version may have.
  bool has_parked = false;
  std::map<std::string, Stamps> truncates;  ///< By a table's hash, until every node has them.

  [[nodiscard]] bool has_versions() const { return has_parked || !in_versions.empty(); }

  /// Every other node has this node's writes up to there, and all that they still send has too.
  [[nodiscard]] UnixMicros seen_by_all(const NodeRules& rules, std::string_view writer) const;
};

[[nodiscard]] NodeState parse_node(const std::string& text);

/// The row that holds a NodeState. Its lock makes a node's Replicats take turns.
class NodeRow {
 public:
  /// Call it outside a transaction.
  NodeRow(Target& target, const NodeRules& rules);

  [[nodiscard]] NodeState read();

  // In a transaction.
  [[nodiscard]] NodeState lock();
  void save(const NodeState& state);

 private:
  [[nodiscard]] NodeState parse() const;

  Target& target_;
  const NodeRules& rules_;
  OwnTable table_;
  std::string stored_;
};

[[nodiscard]] TableName versions_table(const TargetTraits& traits, const std::string& mesh);

/// All in a file that decides who wins.
[[nodiscard]] std::string judging_rules(const RuleSet& rules);

/// Throws if they have changed while the node has judged a conflict that a peer is yet to judge.
void require_steady_rules(Target& target, const RuleSet& rules);

/// Undoes on the target all that the Replicat `owner` set up as part of a node.
void leave_mesh(Target& target, const std::string& mesh, const std::string& owner);

/// Whether the database is a node of some other mesh.
[[nodiscard]] bool is_in_other_mesh(Target& target, const std::string& mesh);

}  // namespace strait
