#include "trail/verifier.h"
#include "model/mark.h"
#include "model/schema_change.h"

namespace strait::trail {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw MalformedBytes(otherwise);
}

}  // namespace

void Verifier::check(const Chunk& block) {
  const bool is_boundary = block.committed_size != 0;
  RecordReader reader(block);
  while (const Record* record = reader.next()) {
    check_record(*record, block);
    ++records_;
    require(is_boundary || inside_transaction_, "a block holds a commit but does not say so");
  }
  require(!is_boundary || (!inside_transaction_ && block.resume == resume_),
          "a block does not end with the commit that it claims");
}

void Verifier::check_record(const Record& record, const Chunk& block) {
  const bool stands_between =
      record.kind == RecordKind::begin || record.kind == RecordKind::progress;
  require(!stands_between || !inside_transaction_, "a transaction has no commit");
  require(stands_between || inside_transaction_, "a record lies outside any transaction");
  switch (record.kind) {
    case RecordKind::begin:
      require(record.transaction.position >= resume_, "a transaction is out of order or repeated");
      require(record.transaction.csn >= csn_, "a CSN is lower than the one before it");
      commit_position_ = record.transaction.position;
      csn_ = record.transaction.csn;
      inside_transaction_ = true;
      break;
    case RecordKind::commit:
      require(record.position > commit_position_, "a commit resumes before its own transaction");
      ++transactions_;
      inside_transaction_ = false;
      [[fallthrough]];
    case RecordKind::progress:
      require(record.position >= resume_, "a resume position goes backwards");
      resume_ = record.position;
      break;
    case RecordKind::ddl: std::ignore = parse_change(record.text); break;
    case RecordKind::mark: std::ignore = parse_mark(record.text); break;
    case RecordKind::counter: std::ignore = parse_counter(record.text); break;
    case RecordKind::insert:
    case RecordKind::update:
    case RecordKind::remove: check_change(record, *(*block.schemas)[record.slot]); break;
    default: break;
  }
}

void Verifier::check_change(const Record& record, const TableSchema& schema) {
  row_.resize(schema.columns.size());
  const bool is_remove = record.kind == RecordKind::remove;
  if (is_remove || !record.before.empty()) decode_row(record.before, row_);
  if (!is_remove || !record.after.empty()) decode_row(record.after, row_);
  for (ByteReader tokens(record.tokens); !tokens.empty();) {
    tokens.sized();
    tokens.sized();
  }
}

}  // namespace strait::trail
