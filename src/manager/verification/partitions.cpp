#include "manager/verification/partitions.h"

#include <algorithm>

namespace strait::verification {
namespace {

/// The one of that name, or for an empty name a default one; else null.
const XmlElement* find_partition(const std::vector<const XmlElement*>& partitions, const char* side,
                                 const std::string& name) {
  for (const XmlElement* partition : partitions) {
    const XmlElement& it = *partition;
    if ((!it.has("side") || it["side"] == side) &&
        (name.empty() ? it["default"] == "true" : it["name"] == name))
      return partition;
  }
  return nullptr;
}

}  // namespace

std::string Partitions::predicate(const XmlElement& pair, const char* side,
                                  const PartitionChoice& choice) const {
  if (!choice.predicate.empty()) return choice.predicate;
  const std::vector<const XmlElement*> own = pair.all("sql-partition");
  for (const std::string& name : {choice.name, std::string()}) {
    for (const auto* partitions : {&own, &of_group_}) {
      if (const XmlElement* partition = find_partition(*partitions, side, name))
        return partition->text;
    }
  }
  return {};
}

bool Partitions::is_lopsided(const XmlElement& pair) const {
  return request_.source_rows.is_given() != request_.target_rows.is_given() ||
         (!source(pair).empty() && target(pair).empty());
}

void Partitions::refuse_shared_targets(std::vector<ListedPair>& pairs, const Survey& survey) const {
  struct Uses {
    std::map<std::string, std::set<TableName>> sources;  ///< By the target's predicate.
    std::set<TableName> all_sources;
    bool are_all_routed = true;  ///< Each such pair reads the rows of all routes.
  };
  std::map<TableName, Uses> targets;
  for (const ListedPair& pair : pairs) {
    if (!pair.error.empty()) continue;
    Uses& uses = targets[pair.tables.target];
    uses.sources[target(*pair.element)].insert(pair.tables.source.name);
    uses.all_sources.insert(pair.tables.source.name);
    uses.are_all_routed &= survey.is_routed(pair.tables);
  }
  for (ListedPair& pair : pairs) {
    if (!pair.error.empty()) continue;
    const Uses& uses = targets.at(pair.tables.target);
    if (uses.are_all_routed || uses.all_sources.size() == 1 ||
        (!uses.sources.contains("") && uses.sources.at(target(*pair.element)).size() == 1))
      continue;
    pair.error = "another source table is paired with " + pair.tables.target.display() +
                 " too, so each needs a target partition of its own";
  }
}

bool has_partition(const XmlElement& group, const char* side, const std::string& name) {
  const auto has_it = [&](const XmlElement& owner) {
    return find_partition(owner.all("sql-partition"), side, name) != nullptr;
  };
  return has_it(group) || std::ranges::any_of(group.children, has_it);
}

}  // namespace strait::verification
