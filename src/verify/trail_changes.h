#pragma once

#include <map>

#include "trail/trail.h"
#include "verify/mapped_table.h"
#include "verify/pairing.h"

namespace strait {

/// One change in the trail, in the terms of a pair.
struct PairChange {
  enum class Kind {
    row,
    truncate,
    unreadable,  ///< The trail does not tell which of the pair's keys it concerns.
  };

  const Pair* pair = nullptr;
  Kind kind = Kind::row;
  std::string_view position;
  uint64_t transaction_id = 0;

  /// Values in the pair's column order, some perhaps absent. `before` has at least the key. Either
  /// is empty when the change has no such row.
  Row before;
  Row after;
};

/// Reads the changes to some pairs from a pipeline's trail. Throws Error where the trail is purged.
class TrailChanges {
 public:
  /// If `start` is inside a transaction, reading begins with the next.
  TrailChanges(const FileTrail& trail, TrailPosition start, const std::vector<const Pair*>& pairs);

  [[nodiscard]] const std::string& trail_id() const { return reader_->trail_id(); }

  /// Passes the changes that the trail has by now, but no block that starts after `limit`.
  void read(const std::function<void(const PairChange&)>& sink,
            TrailPosition limit = {UINT64_MAX, 0});

 private:
  struct Projection {
    const Pair* pair = nullptr;
    size_t width = 0;
    std::vector<size_t> columns;  ///< For each of the pair's, its place in the trail's row.
    bool usable = true;

    // For a mapped pair, whose `columns` are then those that these take.
    ImageMapper map_before;
    ImageMapper map_after;
    std::vector<size_t> outside_key;  ///< Of those, the ones that are not in the trail's key.
  };

  void use_schemas(const std::shared_ptr<const SchemaSet>& schemas);
  static Projection projection_of(const Pair& pair, const TableSchema& schema);
  Row project(const Projection& projection, std::string_view image, std::vector<Value>& out);
  void pass(const Record& record, const std::function<void(const PairChange&)>& sink);
  void pass(const Record& record, const Projection& to,
            const std::function<void(const PairChange&)>& sink);
  std::optional<std::pair<Row, Row>> map_images(RecordKind kind, const Projection& to);

  std::unique_ptr<TrailReader> reader_;
  std::multimap<TableId, const Pair*> pairs_;
  std::shared_ptr<const SchemaSet> schemas_;
  std::vector<std::vector<Projection>> by_slot_;
  Position position_;
  uint64_t transaction_id_ = 0;
  std::vector<Value> decoded_, before_, after_, mapped_before_, mapped_after_;
};

}  // namespace strait
