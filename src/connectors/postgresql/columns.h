#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/postgresql/connection.h"
#include "model/schema.h"

namespace strait::postgresql {

/// The built-in types that have a logical type of their own. These numbers never change.
enum BuiltinType : Oid {
  kBool = 16,
  kBytea = 17,
  kInt8 = 20,
  kInt2 = 21,
  kInt4 = 23,
  kText = 25,
  kJson = 114,
  kFloat4 = 700,
  kFloat8 = 701,
  kMoney = 790,
  kBpchar = 1042,
  kVarchar = 1043,
  kDate = 1082,
  kTime = 1083,
  kTimestamp = 1114,
  kTimestamptz = 1184,
  kNumeric = 1700,
  kUuid = 2950,
  kJsonb = 3802,
};

/// A type as declared, and what lies beneath any domains.
struct DeclaredType {
  Oid oid = 0;
  int modifier = -1;
  Oid base_oid = 0;
  int base_modifier = -1;
  std::string base_name;  ///< For SQL. A cast to it never shortens or rounds.
  ColumnType described;

  /// Its binary form means the same on every server.
  bool portable_binary = false;
  bool is_enum = false;
};

/// A column as pg_attribute has it.
struct Attribute {
  int number = 0;
  std::string name;
  DeclaredType type;
  bool not_null = false;
  bool has_default = false;  ///< Or is an identity column.
  bool always_identity = false;
  bool generated = false;
  bool deterministic_collation = true;
};

/// `base` and `modifier` are those of the type beneath any domains.
[[nodiscard]] ColumnType describe_type(Oid base, int modifier, std::string native);

/// The table's columns in order; none when there is no such table.
[[nodiscard]] std::vector<Attribute> read_attributes(Connection& connection, Oid table);

/// The query behind read_attributes, for the table in $1, and what its rows say.
[[nodiscard]] const std::string& attributes_sql();
inline constexpr int kAttributeFields = 15;
[[nodiscard]] std::vector<Attribute> attributes_in(const Result& rows);

/// A type that has since been dropped is described as `other`.
[[nodiscard]] DeclaredType read_type(Connection& connection, Oid type, int modifier);

/// Whether these columns travel between servers in COPY's binary format, rather than its text.
[[nodiscard]] bool copies_as_binary(std::span<const Attribute> columns);

/// Equal on two servers when COPY of these columns from one goes into the other unaltered.
[[nodiscard]] std::string bulk_format(std::span<const Attribute> columns);

}  // namespace strait::postgresql
