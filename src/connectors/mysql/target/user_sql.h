#pragma once

#include "connectors/mysql/connection.h"
#include "engine/sql_session.h"

namespace strait::mysql {

/// As SqlSession::run.
[[nodiscard]] std::vector<SqlField> run_user_sql(Connection& connection, const UserSql& sql,
                                                 std::span<const SqlArgument> arguments);

}  // namespace strait::mysql
