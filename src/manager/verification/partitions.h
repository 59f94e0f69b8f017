#pragma once

#include "manager/verification/pair_list.h"
#include "manager/verification/run.h"

namespace strait::verification {

/// Which rows of a group's pairs a run reads.
class Partitions {
 public:
  /// Both must outlive it.
  Partitions(const XmlElement& group, const RunRequest& request)
      : of_group_(group.all("sql-partition")), request_(request) {}

  // SQL conditions; empty for every row.
  [[nodiscard]] std::string source(const XmlElement& pair) const {
    return predicate(pair, "source", request_.source_rows);
  }
  [[nodiscard]] std::string target(const XmlElement& pair) const {
    return predicate(pair, "target", request_.target_rows);
  }

  /// Whether a repair would take rows that only one side's partition hides for differences.
  [[nodiscard]] bool is_lopsided(const XmlElement& pair) const;

  /// Gives an error to pairs that would each call the other's rows extra, and delete them.
  void refuse_shared_targets(std::vector<ListedPair>& pairs, const Survey& survey) const;

 private:
  [[nodiscard]] std::string predicate(const XmlElement& pair, const char* side,
                                      const PartitionChoice& choice) const;

  const std::vector<const XmlElement*> of_group_;
  const RunRequest& request_;
};

/// Whether the group or one of its pairs has that partition for the `source` or the `target`.
[[nodiscard]] bool has_partition(const XmlElement& group, const char* side,
                                 const std::string& name);

}  // namespace strait::verification
