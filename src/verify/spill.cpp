#include "verify/spill.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/arena.h"
#include "base/bytes.h"
#include "base/error.h"
#include "verify/read_plan.h"

namespace strait {
namespace {

constexpr size_t kExtentSize = 16 << 10;
constexpr uint64_t kMatchBytes = uint64_t{8} << 20;
constexpr uint64_t kMatchBytesPerRow = 64;

/// A bucket this large comes of one key on very many rows, unless it is a few huge values.
constexpr uint64_t kMostHeldBytes = uint64_t{64} << 20;
constexpr size_t kFewRecords = 10'000;

Error too_many_rows_under_a_key() {
  return {"cannot match the rows", "those under one value of the key take more than 64 MiB",
          "name columns that tell the rows apart with --key"};
}

struct KeyedRecord {
  std::string_view key;
  std::string_view whole;
};

KeyedRecord next_record(ByteReader& reader) {
  const std::string_view rest = reader.rest();
  const std::string_view key = reader.sized();
  reader.sized();
  return {key, rest.substr(0, rest.size() - reader.rest().size())};
}

}  // namespace

Spill::Spill(FileSystem& files, std::string directory)
    : files_(files), directory_(std::move(directory)) {}

size_t Spill::bucket_of(std::string_view key) { return hash_bytes(key).high % kBuckets; }

void Spill::add(std::string_view records) {
  // Where a record goes is seldom in the processor's cache, so ask for all before using any.
  arriving_.clear();
  for (ByteReader reader(records); !reader.empty();) {
    const auto [key, record] = next_record(reader);
    const size_t index = arriving_.emplace_back(bucket_of(key), record).first;
    const std::string& unwritten = partitions_[index / kBucketsPerPartition].unwritten;
    __builtin_prefetch(&buckets_[index], 1);
    __builtin_prefetch(
        unwritten.data() + std::min(unwritten.size() + record.size(), unwritten.capacity()), 1);
  }
  for (const auto& [index, record] : arriving_) {
    const RowHash hash = hash_bytes(record);
    Bucket& bucket = buckets_[index];
    bucket.digest.add({1, hash.low, hash.high});
    bucket.bytes += record.size();
    Partition& partition = partitions_[index / kBucketsPerPartition];
    if (partition.unwritten.size() + record.size() >= kExtentSize) write(partition);
    // Ahead of each record is its bucket, so that reading back needs no hash.
    partition.unwritten.push_back(static_cast<char>(index % kBucketsPerPartition));
    partition.unwritten.append(record);
    if (record.size() > kExtentSize) write(partition);
    total_.add({1, hash.low, hash.high});
  }
}

std::vector<Digest> Spill::digests() const {
  std::vector<Digest> all(kBuckets);
  std::ranges::transform(buckets_, all.begin(), &Bucket::digest);
  return all;
}

void Spill::read(const std::vector<bool>& buckets, const RecordSink& sink) {
  for (size_t partition = 0; partition < kPartitions; ++partition) {
    BucketSet chosen{};
    std::copy_n(buckets.begin() + partition * kBucketsPerPartition, chosen.size(), chosen.begin());
    if (chosen != BucketSet()) read(partition, chosen, sink);
  }
}

void Spill::write(Partition& partition) {
  if (!file_) file_ = files_.open(directory_, OpenMode::scratch);
  std::string& bytes = partition.unwritten;
  file_->write_at(file_size_, bytes);
  partition.written.push_back({file_size_, bytes.size()});
  file_size_ += bytes.size();
  bytes.clear();
  if (bytes.capacity() > 2 * kExtentSize) bytes.shrink_to_fit();
}

void Spill::read(size_t partition, const BucketSet& buckets, const RecordSink& sink) {
  const auto pass = [&](std::string_view records) {
    for (ByteReader reader(records); !reader.empty();) {
      const bool is_chosen = buckets.at(reader.byte());
      const std::string_view record = next_record(reader).whole;
      if (is_chosen) sink(record);
    }
  };
  std::string bytes;
  for (const Extent& extent : partitions_[partition].written) {
    bytes.resize(extent.size);
    ensure(file_->read_at(extent.offset, bytes) == extent.size, "a spill holds all that it wrote");
    pass(bytes);
  }
  pass(partitions_[partition].unwritten);
}

void Spill::match(Spill& source, Spill& target, size_t partition, const BucketSet& buckets,
                  const std::function<void(std::string_view key)>& sink) {
  Arena arena;
  uint64_t held_bytes = 0;
  absl::flat_hash_map<std::string_view, int64_t> surplus;
  const auto count = [&](std::string_view record, int64_t weight) {
    if (const auto known = surplus.find(record); known != surplus.end()) {
      known->second += weight;
      return;
    }
    held_bytes += record.size() + kMatchBytesPerRow;
    if (held_bytes > kMostHeldBytes && surplus.size() > kFewRecords)
      throw too_many_rows_under_a_key();
    char* const copy = arena.allocate<char>(record.size()).data();
    std::ranges::copy(record, copy);
    surplus.emplace(std::string_view(copy, record.size()), weight);
  };
  source.read(partition, buckets, [&](std::string_view record) { count(record, 1); });
  target.read(partition, buckets, [&](std::string_view record) { count(record, -1); });

  absl::flat_hash_set<std::string_view> keys;
  for (const auto& [record, rows] : surplus) {
    const std::string_view key = ByteReader(record).sized();
    if (rows != 0 && keys.insert(key).second) sink(key);
  }
}

void Spill::find_differences(Spill& source, Spill& target, const std::vector<bool>& buckets,
                             bool trust_sums, Half half,
                             const std::function<void(std::string_view key)>& sink) {
  for (size_t partition = half == Half::even ? 0 : 1; partition < kPartitions; partition += 2) {
    BucketSet chosen{};
    uint64_t chosen_bytes = 0;
    for (size_t i = 0; i < kBucketsPerPartition; ++i) {
      const Bucket& ours = source.buckets_[partition * kBucketsPerPartition + i];
      const Bucket& theirs = target.buckets_[partition * kBucketsPerPartition + i];
      if (!buckets[partition * kBucketsPerPartition + i] || (trust_sums && ours == theirs))
        continue;
      chosen[i] = true;
      chosen_bytes +=
          ours.bytes + theirs.bytes + (ours.digest.rows + theirs.digest.rows) * kMatchBytesPerRow;
      if (chosen_bytes < kMatchBytes) continue;
      match(source, target, partition, std::exchange(chosen, {}), sink);
      chosen_bytes = 0;
    }
    if (chosen_bytes > 0) match(source, target, partition, chosen, sink);
  }
}

}  // namespace strait
