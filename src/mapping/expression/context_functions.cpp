// Functions that read more than the current row.

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include "base/text.h"
#include "mapping/expression/decimal.h"
#include "mapping/expression/functions.h"
#include "mapping/expression/getenv.h"

namespace strait {
namespace {

Evaluator before(const Expr& call, Compiler& compiler) {
  compiler.dependencies.old_row = true;
  compiler.mark_unreproducible("the row before the change");
  return compiler.column(call.arguments[0], &Frame::before);
}

Evaluator after(const Expr& call, Compiler& compiler) {
  compiler.mark_unreproducible("@AFTER");
  return compiler.column(call.arguments[0], &Frame::after);
}

Evaluator before_or_after(const Expr& call, Compiler& compiler) {
  return [old = before(call, compiler), recent = after(call, compiler)](Frame& frame) {
    const Datum value = old(frame);
    return value.state == Datum::State::missing ? recent(frame) : value;
  };
}

Evaluator lookup(const Expr& call, Compiler& compiler) {
  return compiler.lookup_result(call.arguments[0]);
}

Evaluator token(const Expr& call, Compiler& compiler) {
  if (call.arguments[0].kind == Expr::Kind::call)
    throw BadExpression(call, "@TOKEN takes a name in quotes", true);
  compiler.mark_unreproducible("a token");
  return [name = user_token_name(call.arguments[0].text)](Frame& frame) {
    const auto value = find_token(frame.record.tokens, name);
    return value ? decode_token(*value) : Datum();
  };
}

Evaluator database_function(const Expr& call, Compiler& compiler) {
  if (call.arguments[0].kind != Expr::Kind::text)
    throw BadExpression(call, "@DBFUNCTION takes SQL in quotes");
  compiler.mark_unreproducible("@DBFUNCTION");
  return [sql = UserSql{{"SELECT " + call.arguments[0].text}}](Frame& frame) {
    if (frame.environment.session == nullptr) return Datum();
    const std::vector<SqlField> row = frame.environment.session->run(sql, {});
    if (row.empty() || !row[0].bytes) return Datum{Datum::State::null};
    return Datum::of(row[0].type, frame.arena.copy(*row[0].bytes));
  };
}

/// Rows that earlier releases dealt out must stay where they are, so the hash never changes.
Evaluator range(const Expr& call, Compiler& compiler) {
  const auto bucket = whole_number(call.arguments[0].text);
  const auto buckets = whole_number(call.arguments[1].text);
  if (!bucket || !buckets || *bucket < 1 || *bucket > *buckets) {
    throw BadExpression(call,
                        "@RANGE takes the number of this range, from 1, and the number of ranges");
  }
  std::vector<Evaluator> parts = compiler.compile_all(std::span(call.arguments).subspan(2));
  if (const TableSchema* table = compiler.table(); table != nullptr && parts.empty()) {
    for (const ColumnIndex index : compiler.range_key.value_or(table->key))
      parts.push_back(compiler.compile({Expr::Kind::name, table->columns[index].name}));
    if (parts.empty()) {
      throw BadExpression(call,
                          fmt::format("{} has no key; give @RANGE columns that no update changes",
                                      table->name.display()));
    }
  }
  compiler.dependencies.range = true;
  return [parts, wanted = static_cast<uint64_t>(*bucket - 1),
          count = static_cast<uint64_t>(*buckets)](Frame& frame) {
    if (frame.environment.ignores_ranges) return Datum::truth(true);
    uint64_t hash = 0;
    for (const Evaluator& part : parts) {
      const Datum value = part(frame);
      if (value.state > Datum::State::null) return value;
      hash = XXH3_64bits_withSeed(value.bytes.data(), value.bytes.size(), hash);
    }
    return Datum::truth(hash % count == wanted);
  };
}

}  // namespace

std::string user_token_name(std::string_view name) { return '@' + ascii_upper(name); }

std::string encode_token(const Datum& value) {
  if (!value.is_present()) return {};
  const char kind = value.is_numeric() ? 'n' : value.type == LogicalType::binary ? 'b' : 't';
  return kind + std::string(value.bytes);
}

Datum decode_token(std::string_view encoded) {
  if (encoded.empty()) return {Datum::State::null};
  if (encoded.front() == 'n') return Datum::number(encoded.substr(1));
  return Datum::of(encoded.front() == 'b' ? LogicalType::binary : LogicalType::text,
                   encoded.substr(1));
}

std::vector<Function> context_functions() {
  constexpr Arity kOne{1, 1};
  return {
      {"@BEFORE", "column",
       "Its value before the change; also written `BEFORE column` and `BEFORE.column`", kOne,
       nullptr, before},
      {"@AFTER", "column", "Its value after the change; also written as @BEFORE is", kOne, nullptr,
       after},
      {"@BEFOREAFTER", "column", "The value before if there is one, else the value after", kOne,
       nullptr, before_or_after},
      {"@GETVAL", "id.name", "A result of the SQLEXEC with that ID; also written `id.name`", kOne,
       nullptr, lookup},
      {"@TOKEN", "'name'", "What TOKENS attached under that name, or MISSING", kOne, nullptr,
       token},
      {"@DBFUNCTION", "'sql'",
       "What the group's database gives for `SELECT sql`, asked for each row", kOne, nullptr,
       database_function},
      {"@RANGE",
       "i, n [, column, ...]",
       "Whether the key, KEYCOLS or those columns hash to range i of n",
       {2, kAnyNumber},
       nullptr,
       range},
      {"@GETENV",
       "'group' [, 'key']",
       "A fact of the change or of the process; see below",
       {1, 4},
       nullptr,
       compile_getenv},
  };
}

}  // namespace strait
