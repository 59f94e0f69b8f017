#pragma once

#include "connectors/postgresql/inspect/query.h"

// The Inspector's shortcuts, which work on the binary form of values.

namespace strait::postgresql {

/// For a range's bounds and its buckets.
[[nodiscard]] RowQuery::Terms conditions_for(const RowQuery& query, const KeyRange& range);

[[nodiscard]] std::string raw_format_of(const RowQuery& query);

void scan_raw_rows(const RowQuery& query, const KeyRange& range, const Inspector::RawSink& sink);

[[nodiscard]] std::vector<std::string> digest_rows(const RowQuery& query, const KeyRange& range,
                                                   size_t buckets);

[[nodiscard]] bool digests_are_faster(const RowQuery& query);

}  // namespace strait::postgresql
