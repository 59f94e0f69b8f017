#pragma once

#include "engine/source.h"
#include "mapping/table_rule.h"

namespace strait {

/// Tells a source what the DDL and SEQUENCE parameters of an Extract ask of it. A pipeline also has
/// `applies`, whose statements a table must pass too. The rules must outlive the context.
void ask_for_definitions(SourceContext& context, const RuleSet& captures, const RuleSet* applies);

/// Whether that has new tables logged with their whole old rows from the start.
[[nodiscard]] bool logs_whole_rows(const RuleSet& captures, const RuleSet* applies);

}  // namespace strait
