#pragma once

#include "mapping/routes.h"

namespace strait {

/// A schema change as a trail has it after one TABLE statement.
[[nodiscard]] SchemaChange captured_change(SchemaChange change, const Route& route,
                                           const RuleSet& rules);

/// Throws if a rename would take the table out from under a statement that filters or masks it.
void require_statement_for_new_name(const SchemaChange& change, const Route& route,
                                    const RuleSet& rules);

}  // namespace strait
