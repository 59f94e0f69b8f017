#pragma once

#include <optional>
#include <set>
#include <vector>

#include "mapping/error_policy.h"
#include "mapping/names.h"
#include "model/schema_change.h"

namespace strait {

/// One INCLUDE or EXCLUDE of a DDL or DDLERROR parameter.
struct DdlClause {
  enum class Scope { unsaid, mapped, unmapped, other, all };

  bool includes = true;
  Scope scope = Scope::unsaid;
  std::string operation;    ///< OPTYPE, in upper case; empty for any.
  std::string object_type;  ///< OBJTYPE, likewise.
  std::optional<TablePattern> name;
};

/// One operation of a schema change, as clauses test it. An index goes by its table's name.
struct DdlSubject {
  DdlOperation operation;
  const TableName& table;
  bool is_mapped = true;
};

/// Whether it meets some INCLUDE and no EXCLUDE. One that is not mapped must be asked for by scope.
[[nodiscard]] bool passes(const std::vector<DdlClause>& clauses, const DdlSubject& subject,
                          bool exact_names);

struct DdlErrorRule {
  ErrorPolicy errors;
  int retries = 0;  ///< Before the policy's response.
  Duration retry_delay{};
  std::vector<DdlClause> clauses;
};

/// The DDL, DDLOPTIONS, DDLERROR and SEQUENCE parameters of one file.
struct DdlRules {
  bool is_given = false;
  std::vector<DdlClause> clauses;
  bool keeps_dropped_tables = false;
  bool keeps_dropped_columns = false;
  std::vector<DdlErrorRule> errors;
  bool ignores_missing_tables = false;
  std::vector<TablePattern> sequences;
  bool takes_replicated = false;
  bool takes_applications = true;

  [[nodiscard]] bool takes_origin(bool is_replicated) const {
    return is_replicated ? takes_replicated : takes_applications;
  }

  /// The operations on the table that the clauses leave out.
  [[nodiscard]] std::set<DdlOperation> left_out(const TableName& table, bool is_mapped,
                                                bool exact_names) const;
};

}  // namespace strait
