#pragma once

#include "manager/side_load.h"

namespace strait {

/// Sees to it, between the batches of a pipeline's Replicat, that each table that needs a load gets
/// one, and that loaded tables go live.
///
/// The source's catalog is ahead of the Replicat. So a review lists the tables first, and acts once
/// a later heartbeat is applied: a listed table that has no route by then will get none from the
/// trail.
class TableKeeper {
 public:
  /// The references must outlive it.
  TableKeeper(Pipeline& pipeline, Target& target, DiscardFile& discards, std::stop_token stop);

  /// A review that was cut short is due again.
  ~TableKeeper() {
    if (listing_) pipeline_.wants_review = true;
  }

  /// Before the Replicat starts: does the loads that a start has asked for, unless they can be done
  /// beside it. Returns whether the stored states have changed.
  bool load_first(const TargetState& stored);

  void take_up(Replicat& replicat);
  void after_batch(const AppliedBatch& batch);

  /// Ends any load of that route, to be begun again.
  void interrupt_load(TableId key);

  /// Every table is live, and none is known to be missing.
  [[nodiscard]] bool is_settled() const {
    return !side_ && !listing_ && !pipeline_.wants_review && !live_from_;
  }

 private:
  struct TableListing {
    UnixMicros taken_by = 0;
    std::map<TableId, TableName> tables;
  };

  [[nodiscard]] const TableStates& states() const { return replicat_->book().states(); }
  void take_requests();
  void list_tables();
  void review();
  void leave_vanished_tables();
  [[nodiscard]] bool can_load_aside(const TableStates& states, Catalog& catalog) const;
  void load_here(TableStates& states, const Checkpoint& checkpoint);
  void take_over_side_load();
  void note_loaded_tables();
  void go_live();

  Pipeline& pipeline_;
  Target& target_;
  DiscardFile& discards_;
  std::stop_token stop_;
  Replicat* replicat_ = nullptr;

  bool review_was_refused_ = false;
  std::optional<TableListing> listing_;
  std::map<TableId, uint64_t>
      vanished_;  ///< Pending routes that the listing lacks, with their load ids.
  std::optional<SideLoad> side_;
  std::optional<Position> live_from_;  ///< From where all loaded tables show the same moment.
};

}  // namespace strait
