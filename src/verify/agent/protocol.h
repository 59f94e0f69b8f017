#pragma once

#include "verify/packing.h"
#include "verify/side.h"

/// What a server and an agent say to each other. docs/agent.md specifies it.
namespace strait::agent {

/// Rises with any change to this file, as neither end converts.
inline constexpr const char* kVersion = "1";

inline constexpr char kRequest = 'Q';
inline constexpr char kBatch = 'B';  ///< Any number of them come before some replies.
inline constexpr char kReply = 'R';

/// Starts a request. Most stand for the method of Side or Inspector with that name.
enum class Operation {
  list_tables,
  describe,
  split,
  maximum,
  scan_since,
  begin_reading,  ///< It has no reply.
  end_reading,
  raw_format,
  digests,
  feeds,
  table_states,
  find_feed,
  fed_tables,
  flush_log,
  tables_with_backlog,
  hash_rows,
  bucket_digests,
  bring,
  fetch,
  begin_repair,
  try_fixes,
  commit_repair,
  roll_back_repair,
};

/// A RowFix, which the agent makes into SQL itself.
struct Fix {
  Selection rows;
  std::string before;  ///< For decode_row, or empty.
  std::string after;
};

}  // namespace strait::agent

namespace strait::packing {

void fields(auto& coder, agent::Fix& it) { coder(it.rows, it.before, it.after); }
void fields(auto& coder, TableName& it) { coder(it.schema, it.name); }
void fields(auto& coder, ValueLimits& it) {
  coder(it.least, it.greatest, it.max_bytes, it.highest_character, it.nul, it.zero_dates,
        it.infinity, it.nan, it.negative_zero, it.json_spelling);
}
void fields(auto& coder, ColumnType& it) {
  coder(it.logical, it.native, it.precision, it.scale, it.limits);
}
void fields(auto& coder, InspectorTraits& it) {
  coder(it.dialect, it.database_identity, it.default_schema, it.has_one_schema, it.case_blind_names,
        it.places_reads, it.loosely_typed);
}
void fields(auto& coder, ListedTable& it) { coder(it.name, it.id, it.derived); }
void fields(auto& coder, InspectedColumn& it) {
  coder(it.name, it.type, it.nullable, it.generated, it.constrained, it.index_order);
}
void fields(auto& coder, InspectedTable& it) {
  coder(it.name, it.columns, it.keys, it.parents, it.estimated_rows);
}
void fields(auto& coder, Selection::Column& it) { coder(it.name, it.as); }
void fields(auto& coder, Selection& it) { coder(it.table, it.columns, it.key_size, it.predicate); }
void fields(auto& coder, KeyRange& it) { coder(it.from, it.below, it.buckets); }
void fields(auto& coder, ReadPoint& it) {
  coder(it.upper_bound, it.id_mask, it.first_unknown, it.running, it.first_unseen);
}
void fields(auto& coder, Feed& it) {
  coder(it.kind, it.name, it.slot, it.publications, it.enabled, it.applied, it.trail_id,
        it.trail_sequence, it.trail_offset, it.still_copying);
}
void fields(auto& coder, FeedSource& it) { coder(it.connected, it.confirmed); }
void fields(auto& coder, FedTable& it) { coder(it.name, it.columns, it.predicate); }
void fields(auto& coder, Tolerance& it) {
  coder(it.precision, it.scale, it.time_zone, it.trim, it.empty_as_null);
}
void fields(auto& coder, GuardTerms& it) { coder(it.source, it.target, it.policy); }
void fields(auto& coder, Format& it) {
  coder(it.kind, it.tolerance, it.zone_name, it.signed_zero, it.loosely_typed, it.guard_terms);
}
void fields(auto& coder, ReadPlan& it) { coder(it.selection, it.formats, it.search); }
void fields(auto& coder, FoundRow& it) { coder(it.image, it.hash.low, it.hash.high, it.count); }
void fields(auto& coder, KeyRows& it) { coder(it.rows, it.versions); }
void fields(auto& coder, Digest& it) { coder(it.rows, it.low_sum, it.high_sum); }
void fields(auto& coder, ScanFigures& it) {
  coder(it.rows, it.bytes, it.skipped, it.time, it.until_first_row);
}
void fields(auto& coder, HashedRange& it) { coder(it.total, it.figures); }

}  // namespace strait::packing
