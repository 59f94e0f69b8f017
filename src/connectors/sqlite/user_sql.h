#pragma once

#include "connectors/sqlite/database.h"
#include "engine/sql_session.h"

namespace strait::sqlite {

/// As SqlSession::run.
[[nodiscard]] std::vector<SqlField> run_user_sql(Database& database, const UserSql& sql,
                                                 std::span<const SqlArgument> arguments);

}  // namespace strait::sqlite
