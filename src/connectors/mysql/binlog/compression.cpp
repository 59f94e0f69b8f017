#include "connectors/mysql/binlog/compression.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "connectors/mysql/binlog/wire.h"

namespace strait::mysql {
namespace {

constexpr size_t kStep = 64 << 10;

[[noreturn]] void refuse() { throw MalformedBytes("compressed data is damaged"); }

/// A first byte of 1000rnnn, the unpacked size in nnn bytes, and zlib's data, raw if r is set.
std::string_view inflate_sized(std::string_view packed, std::string& out) {
  ByteReader fields(packed);
  const uint8_t form = fields.byte();
  const uint64_t size = read_big(fields, form & 7);
  if (form >> 4 != 8 || size > kLargestEvent) refuse();

  z_stream stream{};
  if (inflateInit2(&stream, (form & 8) != 0 ? -MAX_WBITS : MAX_WBITS) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(fields.rest().data());
  stream.avail_in = static_cast<uInt>(fields.rest().size());
  int result = Z_OK;
  while (result == Z_OK && stream.total_out <= size) {
    out.resize(std::min(size + 1, 2 * stream.total_out + kStep));
    stream.next_out = reinterpret_cast<Bytef*>(out.data()) + stream.total_out;
    stream.avail_out = static_cast<uInt>(out.size() - stream.total_out);
    result = inflate(&stream, Z_NO_FLUSH);
  }
  if (result != Z_STREAM_END || stream.total_out != size) refuse();
  out.resize(size);
  return out;
}

/// Passes on the whole events at the front, and returns their size.
size_t pass_events(std::string_view bytes, const std::function<void(const Event&)>& sink) {
  constexpr size_t kSizeOffset = 9;
  size_t done = 0;
  while (bytes.size() - done >= kEventHeaderSize) {
    ByteReader header(bytes.substr(done + kSizeOffset));
    const uint64_t size = read_little(header, 4);
    if (size > kLargestEvent) refuse();
    if (size > bytes.size() - done) break;
    sink(parse_event(bytes.substr(done, size)));
    done += size;
  }
  return done;
}

}  // namespace

std::string_view inflate_event(std::string_view packed, std::string& scratch) {
  return inflate_sized(packed, scratch);
}

std::string_view inflate_value(std::string_view stored, std::string& scratch) {
  if (stored.empty()) return stored;
  return stored.front() == 0 ? stored.substr(1) : inflate_sized(stored, scratch);
}

void PayloadReader::Free::operator()(ZSTD_DCtx_s* context) const { ZSTD_freeDCtx(context); }

void PayloadReader::read(std::string_view body, const std::function<void(const Event&)>& sink) {
  constexpr uint64_t kMethodField = 2;
  constexpr uint64_t kZstd = 0;
  constexpr uint64_t kUncompressed = 255;
  ByteReader fields(body);
  uint64_t method = kUncompressed;
  while (const uint64_t field = read_packed(fields)) {
    ByteReader value(read_packed_bytes(fields));
    if (field == kMethodField) method = read_packed(value);
  }
  const std::string_view payload = fields.rest();
  if (method == kUncompressed) {
    if (pass_events(payload, sink) != payload.size()) refuse();
    return;
  }
  if (method != kZstd) throw MalformedBytes("a transaction is compressed in an unknown way");

  if (!context_) context_.reset(ZSTD_createDCtx());
  if (!context_) throw std::bad_alloc();
  ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only);
  ZSTD_inBuffer in{payload.data(), payload.size(), 0};
  size_t held = 0;
  for (bool more = true; more;) {
    if (buffer_.size() < held + kStep) buffer_.resize(held + kStep);
    ZSTD_outBuffer out{buffer_.data(), buffer_.size(), held};
    if (ZSTD_isError(ZSTD_decompressStream(context_.get(), &out, &in)) != 0) refuse();
    more = in.pos < in.size || out.pos == out.size;
    const size_t done = pass_events({buffer_.data(), out.pos}, sink);
    held = out.pos - done;
    if (done > 0) std::memmove(buffer_.data(), buffer_.data() + done, held);
  }
  if (held > 0) refuse();
  if (buffer_.size() > 4 * kStep) std::string().swap(buffer_);
}

}  // namespace strait::mysql
