#pragma once

#include "connectors/mysql/server_charsets.h"
#include "connectors/mysql/target/lease.h"

namespace strait::mysql {

[[nodiscard]] std::unique_ptr<TableWriter> open_table_writer(Session& session,
                                                             ServerCharsets& charsets,
                                                             const TableBinding& binding);

[[nodiscard]] std::unique_ptr<BulkWriter> open_bulk_writer(Session& session, PipelineState& state,
                                                           const TableBinding& binding);

}  // namespace strait::mysql
