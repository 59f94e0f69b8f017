#pragma once

#include <optional>
#include <vector>

#include "connectors/postgresql/target/copy_in.h"
#include "connectors/postgresql/target/state.h"

namespace strait::postgresql {

/// The attributes of the table's bound columns, in source order.
[[nodiscard]] std::vector<Attribute> attributes_of(const BoundTable& table);

/// One COPY in a transaction of its own.
class Loader final : public BulkWriter {
 public:
  /// `opening` is the SQL that starts its transaction.
  Loader(Session& session, PipelineState& state, const TableBinding& binding, bool native,
         std::string opening);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader() override;

  void write_rows(std::span<const Value> values) override;
  void write_native(std::string_view bytes) override;
  void commit() override;

 private:
  CopyIn& copy();

  Session& session_;
  PipelineState& state_;
  BoundTable table_;
  std::vector<ColumnIndex> all_columns_;
  bool native_;
  std::string opening_;
  std::optional<CopyIn> copy_;
  bool in_transaction_ = false;
};

}  // namespace strait::postgresql
