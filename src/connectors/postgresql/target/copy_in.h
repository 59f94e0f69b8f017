#pragma once

#include <span>
#include <string>

#include "connectors/postgresql/target/bound_table.h"

namespace strait::postgresql {

/// One COPY into a table, from its start to finish(). The arguments must outlive it.
class CopyIn {
 public:
  enum class Format { text, binary };

  CopyIn(Connection& connection, const BoundTable& table, std::span<const ColumnIndex> columns,
         Format format);

  /// `row` has a value for each column of the source. Only for the text format.
  void add_row(const Value* row);

  /// Rows that are already in the format, without the binary header and trailer.
  void add_encoded(std::string_view bytes);

  void finish();

 private:
  void send_buffer();

  Connection& connection_;
  const BoundTable& table_;
  std::span<const ColumnIndex> columns_;
  Format format_;
  std::string buffer_;
};

}  // namespace strait::postgresql
