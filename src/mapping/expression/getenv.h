#pragma once

#include "mapping/expression/compiler.h"

namespace strait {

[[nodiscard]] Evaluator compile_getenv(const Expr& call, Compiler& compiler);

/// The groups of @GETENV, each with its keys.
[[nodiscard]] std::map<std::string_view, std::vector<std::string_view>> getenv_keys();

/// The change's operation, in GoldenGate's words.
[[nodiscard]] std::string_view operation_name(const Frame& frame, const TableSchema& table);

// A token of the user's, as a trail holds it. One that is MISSING is left out.
[[nodiscard]] std::string user_token_name(std::string_view name);
[[nodiscard]] std::string encode_token(const Datum& value);
[[nodiscard]] Datum decode_token(std::string_view encoded);

}  // namespace strait
