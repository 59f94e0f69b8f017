#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace strait {

/// Stands for some records, in any order.
struct Digest {
  uint64_t rows = 0;
  uint64_t low_sum = 0;
  uint64_t high_sum = 0;

  void add(const Digest& other) {
    *this = {rows + other.rows, low_sum + other.low_sum, high_sum + other.high_sum};
  }

  bool operator==(const Digest&) const = default;
};

/// One side's first pass over a range, in whatever order the database sent it.
///
/// Records are dealt into buckets by a hash of their key, so no collation plays a part. Each bucket
/// keeps a count and a sum of hashes in memory, and its records on disk; only the buckets whose
/// sums differ from the other side's are ever read back.
class Spill {
 public:
  static constexpr size_t kPartitions = 256;
  static constexpr size_t kBucketsPerPartition = 128;
  static constexpr size_t kBuckets = kPartitions * kBucketsPerPartition;

  using RecordSink = std::function<void(std::string_view record)>;

  Spill(FileSystem& files, std::string directory);

  /// Takes records of a sized key and a sized hash or image.
  void add(std::string_view records);

  [[nodiscard]] const Digest& total() const { return total_; }
  [[nodiscard]] std::vector<Digest> digests() const;

  void read(const std::vector<bool>& buckets, const RecordSink& sink);

  /// Of the partitions. The two can be searched at once.
  enum class Half { even, odd };

  /// Passes each key in `buckets` under which the two differ, once. With `trust_sums` false, every
  /// record is compared byte for byte.
  static void find_differences(Spill& source, Spill& target, const std::vector<bool>& buckets,
                               bool trust_sums, Half half,
                               const std::function<void(std::string_view key)>& sink);

 private:
  struct alignas(32) Bucket {  // Each within one line of the cache.
    Digest digest;
    uint64_t bytes = 0;

    bool operator==(const Bucket&) const = default;
  };
  struct Extent {
    uint64_t offset = 0;
    size_t size = 0;
  };
  struct Partition {
    std::vector<Extent> written;
    std::string unwritten;
  };
  using BucketSet = std::array<bool, kBucketsPerPartition>;

  static size_t bucket_of(std::string_view key);
  static void match(Spill& source, Spill& target, size_t partition, const BucketSet& buckets,
                    const std::function<void(std::string_view key)>& sink);
  void write(Partition& partition);
  void read(size_t partition, const BucketSet& buckets, const RecordSink& sink);

  FileSystem& files_;
  std::string directory_;
  std::unique_ptr<File> file_;
  uint64_t file_size_ = 0;
  Digest total_;
  std::vector<Bucket> buckets_{kBuckets};
  std::array<Partition, kPartitions> partitions_;
  std::vector<std::pair<size_t, std::string_view>> arriving_;  ///< Records, with their buckets.
};

}  // namespace strait
