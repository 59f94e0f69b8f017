#include "verify/reading.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.h"

namespace strait {

Surplus::Surplus(const KeyRows& source_rows, const KeyRows& target_rows) {
  const auto subtract = [](const KeyRows& from, const KeyRows& other, Rows& left) {
    for (const FoundRow& row : from.rows) {
      const auto* same = std::ranges::lower_bound(other.rows, row.hash, {}, &FoundRow::hash);
      const uint64_t matched = same != other.rows.end() && same->hash == row.hash ? same->count : 0;
      if (row.count > matched) left.emplace_back(&row, row.count - matched);
    }
  };
  subtract(source_rows, target_rows, source);
  subtract(target_rows, source_rows, target);
}

Difference Surplus::difference() const {
  Difference difference;
  for (const auto& [row, count] : source) difference.missing += count;
  for (const auto& [row, count] : target) difference.extra += count;
  const uint64_t changed = std::min(difference.missing, difference.extra);
  return {difference.missing - changed, difference.extra - changed, changed};
}

uint64_t Reading::fingerprint(size_t key) const {
  std::string state;
  for (const KeyRows* side : {&source[key], &target[key]}) {
    append_varint(state, side->versions);
    append_varint(state, side->rows.size());
    for (const FoundRow& row : side->rows) {
      append_varint(state, row.hash.low);
      append_varint(state, row.count);
    }
  }
  return hash_bytes(state).low | 1;
}

std::optional<Reading> read_both(Sides& sides, const Pair& pair,
                                 std::span<const std::string> keys) {
  auto target = sides.target->fetch(pair.target, keys);
  if (!target) return std::nullopt;
  std::optional<std::vector<KeyRows>> source;
  const ReadPoint point = sides.source->database().read_together(
      [&] { source = sides.source->fetch(pair.source, keys); });
  if (!source) return std::nullopt;
  return Reading{std::move(*source), std::move(*target), std::vector<bool>(keys.size()),
                 point.upper_bound};
}

Error key_far_from_unique(const Pair& pair) {
  return {fmt::format("cannot compare {}", pair.name()),
          "the rows under one value of its key take more than 16 MiB",
          "name columns that tell its rows apart with --key"};
}

}  // namespace strait
