#include "verify/read_plan.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/chunk.h"

namespace strait {

RowHash hash_bytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

void RowEncoder::append_normalized(std::string& out, Row row, size_t first, size_t end) {
  for (size_t i = first; i < end; ++i) {
    const Format& format = plan_.formats[i];
    append_value(out, format.is_identity() ? row[i] : normalize(format, row[i], scratch_));
  }
}

std::string_view RowEncoder::key_of(Row row) {
  key_.clear();
  append_normalized(key_, row, 0, plan_.selection.key_size);
  return key_;
}

RowEncoder::Encoded RowEncoder::encode(Row row) {
  const size_t key_size = plan_.selection.key_size;
  rest_.clear();
  append_normalized(rest_, row, key_size, plan_.formats.size());
  if (key_size > 0) return {key_of(row), rest_};

  const RowHash hash = hash_bytes(rest_);
  scratch_.clear();
  append_big_endian(scratch_, hash.high);
  append_big_endian(scratch_, hash.low);
  key_.clear();
  append_value(key_, Value(scratch_));
  return {key_, rest_};
}

}  // namespace strait
