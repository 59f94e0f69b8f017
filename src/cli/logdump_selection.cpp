#include "cli/logdump_selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "mapping/table_filter.h"
#include "trail/inspector.h"

namespace strait {
namespace {

constexpr std::array kKinds{RecordKind::begin,   RecordKind::insert,    RecordKind::update,
                            RecordKind::remove,  RecordKind::truncate,  RecordKind::reshape,
                            RecordKind::diverge, RecordKind::ddl,       RecordKind::counter,
                            RecordKind::mark,    RecordKind::heartbeat, RecordKind::commit,
                            RecordKind::progress};

RecordKind parse_kind(const std::string& name) {
  std::vector<std::string_view> known;
  for (const RecordKind kind : kKinds) {
    if (to_string(kind) == name) return kind;
    known.push_back(to_string(kind));
  }
  throw Error(fmt::format("cannot select records of kind {:?}", name), "there is no such kind",
              fmt::format("choose from {}", fmt::join(known, ", ")));
}

std::span<const SchemaSlot> slots_of(const Record& record) {
  switch (record.kind) {
    case RecordKind::insert:
    case RecordKind::update:
    case RecordKind::remove:
    case RecordKind::reshape:
    case RecordKind::ddl:
    case RecordKind::diverge: return {&record.slot, 1};
    case RecordKind::truncate: return record.slots;
    default: return {};
  }
}

class RecordFilter {
 public:
  explicit RecordFilter(const LogdumpOptions& options) : options_(options) {
    for (const std::string& name : options.kinds) kinds_.push_back(parse_kind(name));
  }

  /// Whether no later record can be selected.
  [[nodiscard]] bool is_complete() const { return past_last_csn_ || selected_ == options_.limit; }

  void scan(const std::string& file, const TrailBlock& block,
            const std::function<void(const SelectedRecord&)>& visit) {
    if (block.chunk.schemas != schemas_) match_tables(block.chunk.schemas);
    for (RecordReader reader(block.chunk); !reader.at_end() && !is_complete();) {
      const Record& record = *reader.next();
      if (record.kind == RecordKind::begin) enter(record.transaction);
      if (passes_transaction_filters() && passes_record_filters(record)) {
        tables_.clear();
        for (const SchemaSlot slot : slots_of(record)) tables_.push_back((*schemas_)[slot].get());
        visit({file, block, record, tables_, csn_, transaction_id_});
        ++selected_;
      }
      if (record.kind == RecordKind::commit) csn_ = transaction_id_ = std::nullopt;
    }
  }

 private:
  void match_tables(const std::shared_ptr<const SchemaSet>& schemas) {
    schemas_ = schemas;
    slot_matches_.clear();
    for (const SchemaRef& schema : *schemas) {
      slot_matches_.push_back(schema && matches_any(options_.tables, schema->name));
    }
  }

  void enter(const TransactionHeader& transaction) {
    csn_ = transaction.csn;
    transaction_id_ = transaction.transaction_id;
    past_last_csn_ = options_.to_csn && transaction.csn > *options_.to_csn;
  }

  [[nodiscard]] bool passes_transaction_filters() const {
    return (!options_.from_csn || csn_ >= options_.from_csn) &&
           (!options_.to_csn || (csn_ && !past_last_csn_)) &&
           (!options_.transaction_id || transaction_id_ == options_.transaction_id);
  }

  [[nodiscard]] bool passes_record_filters(const Record& record) const {
    if (!kinds_.empty() && std::ranges::find(kinds_, record.kind) == kinds_.end()) return false;
    return options_.tables.empty() ||
           std::ranges::any_of(slots_of(record),
                               [&](SchemaSlot slot) -> bool { return slot_matches_[slot]; });
  }

  const LogdumpOptions& options_;
  std::vector<RecordKind> kinds_;
  std::shared_ptr<const SchemaSet> schemas_;
  std::vector<bool> slot_matches_;
  std::vector<const TableSchema*> tables_;
  std::optional<uint64_t> csn_;
  std::optional<uint64_t> transaction_id_;
  uint64_t selected_ = 0;
  bool past_last_csn_ = false;
};

}  // namespace

void select_records(const LogdumpOptions& options,
                    const std::function<void(const SelectedRecord&)>& visit) {
  RecordFilter filter(options);
  trail::Inspector inspector(local_file_system(), options.trail, options.keys);
  while (!filter.is_complete()) {
    const std::optional<TrailBlock> block = inspector.next();
    if (!block) return;
    try {
      filter.scan(inspector.path(), *block, visit);
    } catch (const MalformedBytes& malformed) {
      throw trail::damage(inspector.path(), block->start.offset, malformed.what());
    }
  }
}

}  // namespace strait
