#include "connectors/postgresql/target/bound_table.h"

#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

BuiltinType wire_type(const DeclaredType& type) {
  const LogicalType logical = type.described.logical;
  const bool as_itself = logical == LogicalType::binary || logical == LogicalType::integer;
  return as_itself ? static_cast<BuiltinType>(type.base_oid) : kText;
}

}  // namespace

BoundTable::BoundTable(Connection& connection, TableBinding table_binding)
    : binding(std::move(table_binding)),
      relation(require_table(connection, binding.target.name)),
      action("write to table " + relation.name.display()) {
  for (const StoredColumn& stored :
       bound_columns(read_stored_columns(connection, relation.oid), binding)) {
    columns.push_back({stored, quote(stored.attribute.name), wire_type(stored.attribute.type)});
  }
}

std::string BoundTable::names(std::span<const ColumnIndex> indexes) const {
  std::string list;
  for (const ColumnIndex index : indexes) {
    if (!list.empty()) list += ", ";
    list += columns[index].quoted_name;
  }
  return list;
}

}  // namespace strait::postgresql
