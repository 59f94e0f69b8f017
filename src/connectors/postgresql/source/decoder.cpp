#include "connectors/postgresql/source/decoder.h"

#include <algorithm>

#include "connectors/postgresql/marks.h"
#include "connectors/postgresql/source/divergence.h"
#include "connectors/postgresql/source/savepoints.h"
#include "connectors/postgresql/source/slot.h"
#include "model/mark.h"

namespace strait::postgresql {
namespace {

constexpr size_t kBlockSize = 128 << 10;

/// A session with a replication origin may give its commit any time, even `infinity`.
UnixMicros read_time(ByteReader& body) {
  constexpr UnixMicros kEndOf9999 = 253'402'300'799'000'000;
  const auto time = static_cast<int64_t>(body.big_endian<uint64_t>());
  return std::clamp(time, -kPostgresEpoch, kEndOf9999 - kPostgresEpoch) + kPostgresEpoch;
}

}  // namespace

Decoder::Decoder(const DatabaseUrl& url, const SourceContext& context, NoticeBoard& notices,
                 Lsn resume, const std::stop_token& stop)
    : url_(url),
      stop_(stop),
      files_(*context.files),
      scratch_directory_(context.scratch_directory),
      own_prefix_(object_name(context)),
      mesh_(context.mesh),
      new_tables_(context.ddl),
      notices_(notices),
      relations_(url, context, stop),
      resume_(resume) {}

void Decoder::decode(std::string_view message) {
  ByteReader body(message);
  const uint8_t kind = body.byte();
  const bool is_between = !in_transaction_ && streaming_ == nullptr;
  const bool belongs_between = kind == 'B' || kind == 'S' || kind == 'c' || kind == 'A';
  if ((belongs_between && !is_between) || (kind == 'C' && !in_transaction_) ||
      (kind == 'E' && streaming_ == nullptr)) {
    throw MalformedBytes("a transaction's start or end is out of place");
  }
  switch (kind) {
    case 'B':
      transaction_ = {.commit = body.big_endian<uint64_t>(), .time = read_time(body)};
      transaction_.id = body.big_endian<uint32_t>();
      in_transaction_ = true;
      return;
    case 'C':
      body.bytes(1 + sizeof(Lsn));
      transaction_.end = body.big_endian<uint64_t>();
      return commit();
    case 'O':
      transaction().origin_commit = body.big_endian<uint64_t>();
      transaction().origin = body.zero_terminated();
      return;
    case 'S': return start_stream(body);
    case 'E':
      spool_block();
      std::exchange(streaming_, nullptr)->spool.flush();
      return;
    case 'c': return commit_stream(body);
    case 'A': return abort_stream(body);
    default: return decode_content(kind, body);
  }
}

void Decoder::decode_content(uint8_t kind, ByteReader& body) {
  if (streaming_ != nullptr) {
    const auto subtransaction = body.big_endian<uint32_t>();
    if (subtransaction != subtransaction_ || block_.size() >= kBlockSize) spool_block();
    if (std::exchange(subtransaction_, subtransaction) != subtransaction) {
      streaming_->transaction.reported_loss = false;  // The earlier report may be rolled back.
    }
  }
  if (kind == 'R') {
    const RelationPlan& plan = relations_.plan(body.rest());
    (streaming_ ? streaming_->relations : described_)[plan.relation] = {&plan, ++descriptions_};
    return;
  }
  if (streaming_ == nullptr) {
    if (!in_transaction_ && kind != 'M') throw MalformedBytes("a change is in no transaction");
    if (!in_transaction_ || transaction_.commit < resume_) return;
  }
  switch (kind) {
    case 'I': return decode_change(RecordKind::insert, body);
    case 'U': return decode_change(RecordKind::update, body);
    case 'D': return decode_change(RecordKind::remove, body);
    case 'T': return decode_truncate(body);
    case 'M': return decode_own_message(body);
    case 'Y': return;  // Types are looked up by number.
    default: throw MalformedBytes("a message is of an unknown kind");
  }
}

const RelationPlan& Decoder::plan_of(Oid relation) {
  const DescribedRelations& known = streaming_ ? streaming_->relations : described_;
  const auto found = known.find(relation);
  if (found == known.end()) throw MalformedBytes("a change is to a table that was not described");
  const RelationPlan& plan = *found->second.plan;
  return plan.is_stale ? relations_.plan(std::string(plan.message)) : plan;
}

ChunkBuilder& Decoder::output() {
  if (streaming_ != nullptr) return block_;
  if (!std::exchange(transaction_.begun, true)) {
    format_position(transaction_.commit, position_);
    const Lsn origin_commit = transaction_.origin_commit;
    out_.begin({position_, transaction_.commit, transaction_.id, transaction_.time,
                transaction_.origin, origin_commit == 0 ? "" : to_position(origin_commit)});
    if (!transaction_.mark.empty()) out_.mark(transaction_.mark);
  }
  return out_;
}

void Decoder::report_unlogged(SchemaSlot slot, std::string_view how) {
  if (!new_tables_) return output().diverge(slot, how);
  const TableDefinition table{relations_.schema(slot)};
  write({.before = table, .after = table, .unlogged = std::string(how)});
}

void Decoder::report_stray() {
  if (std::exchange(transaction().reported_loss, true)) return;
  for (const SchemaSlot slot : relations_.slots_of_trees()) {
    report_unlogged(slot,
                    "the log has rows of a partition that has since been detached or "
                    "dropped, and that may have been this table's");
  }
}

void Decoder::decode_change(RecordKind kind, ByteReader& body) {
  const RelationPlan& plan = plan_of(body.big_endian<uint32_t>());
  if (plan.has_shapes && kind == RecordKind::insert && new_tables_)
    return decode_shape(read_shape_row(body));
  if (transaction().is_from_mesh) return;
  if (plan.stray) report_stray();
  if (plan.table == 0) return;
  if (kind != RecordKind::insert && !plan.identifies_rows) {
    report_unlogged(plan.slot, "its replica identity does not tell which row was changed");
    return;
  }
  tuples_.decode(kind, plan, body, output());
}

void Decoder::decode_truncate(ByteReader& body) {
  const auto count = body.big_endian<uint32_t>();
  body.byte();  // CASCADE has been expanded into the list, and sequences are not replicated.
  std::set<Oid> relations;
  std::map<TableId, SchemaSlot> tables;
  for (uint32_t i = 0; i < count; ++i) {
    const RelationPlan& plan = plan_of(body.big_endian<uint32_t>());
    relations.insert(plan.relation);
    if (plan.table != 0) tables.emplace(plan.table, plan.slot);
  }
  std::vector<SchemaSlot> slots;
  for (const auto& [table, slot] : tables) {
    if (relations_.covers(table, relations)) {
      slots.push_back(slot);
    } else {
      report_unlogged(slot, "only some of its partitions were truncated");
    }
  }
  if (!slots.empty()) output().truncate(slots);
}

void Decoder::decode_own_message(ByteReader& body) {
  const bool transactional = (body.byte() & 1) != 0;
  body.big_endian<uint64_t>();
  const std::string_view prefix = body.zero_terminated();
  if (!transactional) return;
  if (prefix == kNudgePrefix) output();  // An empty transaction, whose commit moves the target on.
  if (prefix == kMarkPrefix) return decode_mark(body.bytes(body.big_endian<uint32_t>()));
  if (prefix != own_prefix_) return;
  ByteReader content(body.bytes(body.big_endian<uint32_t>()));
  const size_t size = content.rest().size();
  const auto kind = static_cast<MessageKind>(size == 0 ? 0 : content.byte());
  if (kind == MessageKind::heartbeat && size == 1 + 2 * sizeof(uint64_t)) {
    const Heartbeat heartbeat{content.big_endian<uint64_t>(),
                              static_cast<UnixMicros>(content.big_endian<uint64_t>())};
    for (const Counter& counter : notices_.take_counters(heartbeat.sent_at))
      output().counter(serialize_counter(counter));
    output().heartbeat(heartbeat);
  } else if (kind == MessageKind::notice && size == 1 + sizeof(uint64_t)) {
    decode_notice(content.big_endian<uint64_t>());
  }
}

void Decoder::decode_mark(std::string_view text) {
  const MarkUse use = use_of_mark(text, mesh_);
  if (use == MarkUse::news) {
    output().mark(text);
  } else if (use != MarkUse::ignore && transaction().mark.empty()) {
    transaction().mark = text;
    transaction().is_from_mesh = use == MarkUse::writer_in_mesh;
  }
}

void Decoder::decode_notice(uint64_t ticket) {
  const auto notice = notices_.find(ticket);
  if (!notice) return;
  transaction().tickets.push_back(ticket);
  const TableSchema& schema = notice->baseline.schema;
  if (new_tables_ && notice->baseline.facts.columns.empty())
    return write({TableDefinition{schema}});
  if (new_tables_ && notice->earlier_name != schema.name) {
    SchemaChange rename{TableDefinition{schema}, TableDefinition{schema}};
    rename.before->schema.name = notice->earlier_name;
    write(rename);
  }
  const SchemaSlot slot = relations_.slot_for(schema);
  notice->divergence ? report_unlogged(slot, *notice->divergence) : output().reshape(slot);
}

void Decoder::write(const SchemaChange& change) {
  output().ddl(relations_.slot_for(change.table()), serialize_change(change));
}

void Decoder::decode_shape(const ShapeRow& row) {
  const Baseline* known = relations_.baseline(row.table);
  if (known == nullptr && !row.after) return;
  if (known == nullptr && !row.is_seed() && !new_tables_->selects(row.after->baseline.schema.name))
    return relations_.pass_over(row.after->baseline);
  output();  // Even without a record, the baseline goes with a transaction in the trail.
  if (row.is_seed() && row.after) {
    const Baseline& now = row.after->baseline;
    std::optional<std::string> how;
    if (row.notes.contains("lapsed")) how = "capture did not follow it for a while";
    if (row.notes.contains("adopted") && known != nullptr)
      how = find_divergence(known->facts, now.facts, true);
    if (how) report_unlogged(relations_.slot_for(now.schema), *how);
  } else if (auto change = change_in(
                 known != nullptr ? row : ShapeRow{row.table, {}, row.after, row.notes})) {
    if (change->after) add_prerequisites(relations_.catalog(), *change->after);
    write(*change);
  }
  relations_.change_baseline(transaction().id, streaming_ ? subtransaction_ : transaction_.id,
                             row.table,
                             row.before && !row.is_seed() ? &row.before->baseline : nullptr,
                             row.after ? std::optional(row.after->baseline) : std::nullopt);
}

void Decoder::commit() {
  in_transaction_ = false;
  if (!transaction_.begun) return;
  relations_.commit(transaction_.id, transaction_.commit);
  resume_ = transaction_.end;
  format_position(resume_, position_);
  out_.commit(position_);
  has_boundary_ = true;
  for (const uint64_t ticket : transaction_.tickets) notices_.committed(ticket, resume_);
}

void Decoder::start_stream(ByteReader& body) {
  const auto id = body.big_endian<uint32_t>();
  if (body.byte() != 0) {
    relations_.roll_back(id, id);
    streams_.insert_or_assign(id, Stream{Spool(files_, scratch_directory_), {.id = id}});
  }
  const auto found = streams_.find(id);
  if (found == streams_.end()) throw MalformedBytes("a streamed transaction lacks its start");
  streaming_ = &found->second;
}

void Decoder::spool_block() {
  if (block_.size() > 0) streaming_->spool.append(subtransaction_, block_.take().records);
}

void Decoder::abort_stream(ByteReader& body) {
  const auto found = streams_.find(body.big_endian<uint32_t>());
  if (found == streams_.end()) return;
  const auto subtransaction = body.big_endian<uint32_t>();
  relations_.roll_back(found->first, subtransaction);
  if (subtransaction == found->first) {
    streams_.erase(found);
    return;
  }
  // Its records are dropped at the commit, as this message cannot be relied on.
  // The server describes each table again, as the rollback may have undone a change to it.
  found->second.relations.clear();
}

void Decoder::commit_stream(ByteReader& body) {
  auto entry = streams_.extract(body.big_endian<uint32_t>());
  if (!entry) throw MalformedBytes("a streamed transaction commits that did not start");
  Stream& stream = entry.mapped();
  // The server now counts what it described in the stream as known to later transactions.
  for (const auto& [relation, description] : stream.relations) {
    Described& known = described_[relation];
    if (known.order < description.order) known = description;
  }
  body.byte();
  transaction_ = std::move(stream.transaction);
  transaction_.commit = body.big_endian<uint64_t>();
  transaction_.end = body.big_endian<uint64_t>();
  transaction_.time = read_time(body);
  if (transaction_.commit < resume_) return relations_.roll_back(transaction_.id, transaction_.id);
  // Rows after a rollback that the server did not report were read by the wrong baseline.
  misread_ =
      relations_.take_back(transaction_.id, find_aborted(relations_.writers(transaction_.id)));
  if (stream.spool.empty() && misread_.empty()) {
    outcomes_.reset();
    return relations_.commit(transaction_.id, transaction_.commit);
  }
  in_transaction_ = true;
  replaying_ = std::move(stream.spool);
}

std::set<uint32_t> Decoder::find_aborted(std::set<uint32_t> writers) {
  writers.erase(transaction_.id);
  if (writers.empty()) return writers;
  if (!outcomes_) outcomes_.emplace(url_, stop_);
  return find_rolled_back(*outcomes_, writers);
}

void Decoder::replay() {
  if (!replaying_->empty())
    replaying_->replay(std::bind_front(&Decoder::find_aborted, this), output());
  if (!replaying_->empty()) return;
  for (const SchemaSlot slot : std::exchange(misread_, {}))
    report_unlogged(slot, "a change of it was rolled back, which the log showed too late");
  outcomes_.reset();
  replaying_.reset();
  commit();
}

void Decoder::note_progress(Lsn lsn) {
  if (in_transaction_ || streaming_ != nullptr || lsn <= resume_) return;
  resume_ = lsn;
  out_.progress(to_position(lsn));
  has_boundary_ = true;
}

void Decoder::forget_session() {
  ensure(!in_transaction_ && streaming_ == nullptr, "a session ends between transactions");
  for (const auto& [id, stream] : streams_) relations_.roll_back(id, id);
  streams_.clear();
  described_.clear();
}

Chunk Decoder::take() {
  has_boundary_ = false;
  relations_.save();
  relations_.close_catalog();
  Chunk chunk = out_.take();
  chunk.schemas = relations_.schemas();
  return chunk;
}

}  // namespace strait::postgresql
