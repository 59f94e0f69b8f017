#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mapping/names.h"

namespace strait {

enum class ConflictKind : uint8_t {
  insert_row_exists,
  update_row_exists,
  update_row_missing,
  delete_row_exists,
  delete_row_missing,
  truncated,  ///< The table was emptied by a node that the change's own had not heard from.
  refused,    ///< By a constraint or a type.
};

/// As RESOLVECONFLICT spells it.
[[nodiscard]] std::string_view to_string(ConflictKind kind);

/// One set of COMPARECOLS.
struct ColumnSet {
  enum class Kind { all, key, key_and_modified, key_including, all_excluding };

  Kind kind = Kind::key;
  std::vector<Name> listed;
};

/// One group of columns in a RESOLVECONFLICT clause.
struct Resolution {
  enum class Method { overwrite, ignore, discard, max, max_or_equal, min, min_or_equal, delta };

  Method method = Method::overwrite;
  Name deciding_column;
  std::vector<Name> columns;  ///< Empty for all that no other group has.
};

/// COMPARECOLS and RESOLVECONFLICT of one MAP statement.
struct ConflictRules {
  std::optional<ColumnSet> on_update;
  std::optional<ColumnSet> on_delete;
  std::map<ConflictKind, std::vector<Resolution>> resolutions;

  [[nodiscard]] bool is_given() const { return on_update || on_delete || !resolutions.empty(); }
};

/// DELTACOLS, for tables of the node's own database.
struct DeltaColumns {
  TablePattern table;
  std::vector<Name> columns;
};

/// The NODE parameter: the group's database takes writes, and so do its peers.
struct NodeRules {
  Place place;
  std::string name;
  std::string mesh = "default";

  // A Replicat's.
  std::vector<std::string> peers;
  std::string local_trail;  ///< Where the Extract of the same database writes.
  std::string preferred;    ///< Empty for none.
};

}  // namespace strait
