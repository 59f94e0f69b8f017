#pragma once

#include "connectors/postgresql/inspect/query.h"

namespace strait::postgresql {

/// Inspector::look_up, inside a transaction.
void look_up_rows(const RowQuery& query, std::span<const Value> keys,
                  const Inspector::RowSink& sink);

}  // namespace strait::postgresql
