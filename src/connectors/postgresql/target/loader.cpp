#include "connectors/postgresql/target/loader.h"

#include <numeric>

namespace strait::postgresql {

std::vector<Attribute> attributes_of(const BoundTable& table) {
  std::vector<Attribute> attributes;
  attributes.reserve(table.columns.size());
  for (const BoundColumn& column : table.columns) attributes.push_back(column.attribute);
  return attributes;
}

Loader::Loader(Session& session, PipelineState& state, const TableBinding& binding, bool native,
               std::string opening)
    : session_(session),
      state_(state),
      table_(session.direct(), binding),
      all_columns_(table_.columns.size()),
      native_(native),
      opening_(std::move(opening)) {
  std::iota(all_columns_.begin(), all_columns_.end(), 0);
}

Loader::~Loader() {
  try {
    if (in_transaction_) session_.rollback();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The connection is lost or about to be closed, which rolls back as well.
  }
}

CopyIn& Loader::copy() {
  if (copy_) return *copy_;
  Connection& connection = session_.direct();
  in_transaction_ = true;
  connection.query(table_.action, opening_);
  const bool binary = native_ && copies_as_binary(attributes_of(table_));
  return copy_.emplace(connection, table_, all_columns_,
                       binary ? CopyIn::Format::binary : CopyIn::Format::text);
}

void Loader::write_rows(std::span<const Value> values) {
  const size_t width = all_columns_.size();
  ensure(!native_ && width > 0 && values.size() % width == 0, "a load writes whole rows");
  CopyIn& rows = copy();
  for (size_t start = 0; start < values.size(); start += width) rows.add_row(&values[start]);
}

void Loader::write_native(std::string_view bytes) {
  ensure(native_, "native bytes go to a writer that was opened for them");
  copy().add_encoded(bytes);
}

void Loader::commit() {
  copy().finish();
  state_.require_lease();
  session_.direct().query(table_.action, "COMMIT");
  in_transaction_ = false;
}

}  // namespace strait::postgresql
