#include "connectors/mysql/source/decoder.h"

#include <fmt/core.h>

#include <algorithm>

namespace strait::mysql {
namespace {

using Ending = LoggedTransaction::Ending;

/// MariaDB gives an incident no GTID, so no snapshot is known to follow it until the next GTID.
constexpr const char* kIncident =
    "the source's log reports an incident, and lacks some changes; a reload gets past that once "
    "the source has logged another transaction";

}  // namespace

Decoder::Decoder(const SourceLookups& lookups, const SourceContext& context, Recorder& recorder,
                 const ResumePoint& resume)
    : context_(context),
      recorder_(recorder),
      assembler_(*context.files, context.scratch_directory,
                 [lookups](std::string_view database) {
                   return database == lookups.database ||
                          lookups.fold(database) == lookups.fold(lookups.database);
                 }),
      point_(resume.point),
      reread_from_(resume.reading_start()),
      store_(context) {
  for (const std::string& name : resume.stored) {
    PreparedTransaction stored = store_.load(name);
    prepared_.emplace(std::string(stored.xid), std::move(stored));
  }
  store_.keep_only(resume.stored, &reread_from_);
  if (!reread_from_.has_reached(point_)) rereading_ = reread_from_;
}

/// An event tells only the low 32 bits of its end, or nothing.
void Decoder::follow_file(const Event& event) {
  if (event.type == EventType::rotate) {
    const Rotation rotation = parse_rotation(event);
    if (rotation.file != reading_.file) reading_ = {std::string(rotation.file)};
    reading_.offset = rotation.offset;
    return;
  }
  if (event.type == EventType::format_description) reading_.started = event.time;
  if (event.end_offset == 0 || (event.flags & Event::kArtificial) != 0) return;
  if (event.type == EventType::format_description && reading_.offset > event.end_offset) return;
  reading_.offset += static_cast<uint32_t>(event.end_offset - reading_.offset);
}

void Decoder::decode(std::string_view bytes) {
  const Event event = verifier_.open(bytes);
  if (event.type == EventType::heartbeat || event.type == EventType::heartbeat_v2) return;
  follow_file(event);
  if (event.type == EventType::format_description)
    recorder_.set_server_version(parse_server_version(event));
  const TransactionAssembler::Place place = assembler_.add(event);
  if (event.type == EventType::gtid_list) {
    is_before_start_ = (event.flags & Event::kArtificial) == 0 &&
                       !parse_gtid_list(event).contains(reread_from_.gtids);
  }
  is_before_start_ &= place == TransactionAssembler::Place::between;
  saw_incident_ |= event.type == EventType::incident && !is_before_start_;
  if (place == TransactionAssembler::Place::end) return end_transaction();
  if (place == TransactionAssembler::Place::inside) return;
  if (is_known({})) {
    saw_incident_ = false;
    return;
  }
  if (point_.addressing == Addressing::file) advance();
  if (std::exchange(saw_incident_, false)) {
    record_own(UnixMicros{event.time} * 1'000'000, [&] { recorder_.diverge_all(kIncident); });
  }
}

/// Whether the trail has what was just read. Moves the rereading on.
bool Decoder::is_known(const Gtid& gtid) {
  bool known = false;
  if (point_.addressing == Addressing::file) {
    const LogPoint here{.file = reading_.file, .offset = reading_.offset};
    known = point_.has_reached(here);
    if (rereading_) rereading_ = here;
  } else if (rereading_) {
    known = gtid.number == 0 || point_.gtids.contains(gtid);
    if (gtid.number != 0) rereading_->gtids.add(gtid);
  }
  if (rereading_ && rereading_->has_reached(point_)) rereading_.reset();
  return known;
}

void Decoder::end_transaction() {
  LoggedTransaction& transaction = assembler_.transaction();
  const Gtid& gtid = transaction.start.gtid;
  if (point_.addressing != Addressing::file && gtid.number == 0) {
    throw Error("cannot follow the source's log", "a transaction has no GTID",
                "keep gtid_mode at ON, and run the same command with --reload '*'");
  }
  const bool known = is_known(gtid);
  const bool had_incident = std::exchange(saw_incident_, false);
  if (transaction.ending == Ending::prepare) {
    EventSpool events(*context_.files, context_.scratch_directory);
    std::swap(events, transaction.events);
    prepared_.insert_or_assign(
        transaction.xid, PreparedTransaction{transaction.xid, PreparedStore::name_for(transaction),
                                             std::move(events), known ? reread_from_ : point_});
  }
  bool lacks_rows = false;
  if (transaction.ending == Ending::commit_prepared ||
      transaction.ending == Ending::rollback_prepared) {
    auto held = prepared_.extract(transaction.xid);
    if (held && !known) store_.note_end(held.mapped().name, point_);
    if (transaction.ending == Ending::commit_prepared) {
      lacks_rows = held.empty();
      if (held) transaction.events = std::move(held.mapped().events);
    }
  }
  if (known) return;

  commit_position_.clear();
  point_.append_commit_position(commit_position_, gtid);
  const uint64_t number = point_.sequence_number();
  recorder_.begin({commit_position_, number, number, transaction.start.time});
  if (had_incident) recorder_.diverge_all(kIncident);
  if (lacks_rows)
    recorder_.diverge_all("an XA transaction committed that was prepared before capture began");
  replaying_ = &transaction.events;
  replaying_->rewind();
}

void Decoder::replay() {
  if (const auto event = replaying_->next()) return recorder_.add(*event);
  replaying_ = nullptr;
  const Gtid& gtid = assembler_.transaction().start.gtid;
  if (point_.addressing != Addressing::file && !point_.gtids.add(gtid)) {
    std::string name;
    gtid.append_text(name);
    throw Error(
        "cannot follow the source's log",
        fmt::format("transaction {} is numbered no higher than one before it", name),
        "set gtid_strict_mode = ON, and give each server that takes writes a gtid_domain_id "
        "of its own; then run the same command with --reload '*'");
  }
  advance();
  if (recorder_.has_begun()) recorder_.commit(resume_position());
}

void Decoder::advance() {
  if (point_.addressing == Addressing::file) {
    point_.file = reading_.file;
    point_.offset = reading_.offset;
  }
  point_.step = 0;
  place_ = reading_;
  has_unrecorded_progress_ = true;
}

/// Most end within moments, and are quicker to read again than to store.
void Decoder::store_old_transactions() {
  constexpr std::chrono::seconds kLongHeld{2};
  constexpr size_t kMostStored = 256;
  if (prepared_.empty() || rereading_ || context_.state_directory.empty()) return;
  const auto held_before = std::chrono::steady_clock::now() - kLongHeld;
  size_t stored = std::ranges::count_if(prepared_, [](auto& one) { return one.second.is_stored; });
  for (auto& [xid, prepared] : prepared_) {
    if (prepared.is_stored || prepared.held_since > held_before || stored == kMostStored) continue;
    store_.save(prepared);
    ++stored;
  }
}

const Position& Decoder::resume_position() {
  store_old_transactions();
  const LogPoint* oldest = rereading_ ? &reread_from_ : nullptr;
  for (const auto& [xid, prepared] : prepared_) {
    if (prepared.is_stored) continue;
    if (oldest == nullptr || !prepared.start.has_reached(*oldest)) oldest = &prepared.start;
  }
  resume_.clear();
  ResumePoint::append(resume_, point_, oldest);
  for (const auto& [xid, prepared] : prepared_) {
    if (prepared.is_stored) resume_.append("|#").append(prepared.name);
  }
  has_unrecorded_progress_ = false;
  return resume_;
}

void Decoder::record_own(UnixMicros time, const std::function<void()>& content) {
  ++point_.step;
  commit_position_ = point_.position();
  recorder_.begin(
      {.position = commit_position_, .csn = point_.sequence_number(), .commit_time = time});
  content();
  ++point_.step;
  if (recorder_.has_begun()) recorder_.commit(resume_position());
}

void Decoder::record_progress() {
  if (has_unrecorded_progress_) recorder_.progress(resume_position());
}

}  // namespace strait::mysql
