#pragma once

#include "connectors/mysql/binlog/assembler.h"
#include "connectors/mysql/source/position.h"
#include "connectors/mysql/source/prepared_store.h"
#include "connectors/mysql/source/recorder.h"

namespace strait::mysql {

/// Follows a binary log event by event: knows its position, holds XA transactions until their
/// outcome, and passes what commits to a Recorder. Methods throw MalformedBytes.
class Decoder {
 public:
  Decoder(const SourceLookups& lookups, const SourceContext& context, Recorder& recorder,
          const ResumePoint& resume);

  /// Takes one whole event. Not while is_replaying().
  void decode(std::string_view bytes);

  /// A committed transaction is recorded in steps, so that its size does not matter.
  [[nodiscard]] bool is_replaying() const { return replaying_ != nullptr; }
  void replay();

  /// Records a transaction of capture's own, behind all that was decoded.
  void record_own(UnixMicros time, const std::function<void()>& content);

  /// Records the position, if it is past the last record's.
  void record_progress();

  /// Behind the last whole transaction.
  [[nodiscard]] const LogPoint& point() const { return point_; }

  /// Where that is in this server's files, and when the file was started.
  [[nodiscard]] const FilePlace& place() const { return place_; }

  /// Deletes the stored transactions that ended before `resume`. Any thread may call it.
  void acknowledge(const Position& resume) { store_.remove_ended(resume); }

 private:
  void follow_file(const Event& event);
  [[nodiscard]] bool is_known(const Gtid& gtid);
  void end_transaction();
  void advance();
  void store_old_transactions();
  const Position& resume_position();

  const SourceContext& context_;
  Recorder& recorder_;
  EventVerifier verifier_;
  TransactionAssembler assembler_;

  LogPoint point_;
  FilePlace reading_;
  FilePlace place_;

  /// While rereading for prepared transactions: how far that has come. The trail has all to point_.
  std::optional<LogPoint> rereading_;
  LogPoint reread_from_;
  std::map<std::string, PreparedTransaction> prepared_;
  PreparedStore store_;

  EventSpool* replaying_ = nullptr;

  /// MariaDB sends a file from its beginning, less the transactions that we have, and marks the end
  /// of those with a list of GTIDs that is not in the file.
  bool is_before_start_ = false;
  bool saw_incident_ = false;
  bool has_unrecorded_progress_ = false;
  Position commit_position_;
  Position resume_;
};

}  // namespace strait::mysql
