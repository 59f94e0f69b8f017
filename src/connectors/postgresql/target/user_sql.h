#pragma once

#include "connectors/postgresql/connection.h"
#include "engine/sql_session.h"

namespace strait::postgresql {

/// As SqlSession::run.
[[nodiscard]] std::vector<SqlField> run_user_sql(Connection& connection, const UserSql& sql,
                                                 std::span<const SqlArgument> arguments);

}  // namespace strait::postgresql
