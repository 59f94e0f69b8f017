#include "connectors/postgresql/target/copy_in.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/wait.h"
#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

using namespace std::string_view_literals;

constexpr size_t kSendBytes = 64 << 10;

/// The signature, no flags, and no extension.
constexpr auto kBinaryHeader = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"sv;
constexpr auto kBinaryTrailer = "\377\377"sv;

void append_text(std::string& out, std::string_view text) {
  const auto is_special = [](char c) { return c == '\\' || c == '\t' || c == '\n' || c == '\r'; };
  // Without an early exit the compiler tests many bytes at once, and most text has none.
  unsigned char may_have_one = 0;
  for (const char c : text)
    may_have_one |=
        static_cast<unsigned char>((static_cast<unsigned char>(c) <= '\r') | (c == '\\'));
  if (may_have_one == 0) {
    out += text;
    return;
  }
  for (const char* next = text.begin();;) {
    const char* special = std::find_if(next, text.end(), is_special);
    out.append(next, static_cast<size_t>(special - next));
    if (special == text.end()) return;
    out += '\\';
    out += *special == '\t' ? 't' : *special == '\n' ? 'n' : *special == '\r' ? 'r' : '\\';
    next = special + 1;
  }
}

void append_hex(std::string& out, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  out += "\\\\x";
  size_t at = out.size();
  out.resize(at + 2 * bytes.size());
  for (const char byte : bytes) {
    out[at++] = kDigits[static_cast<uint8_t>(byte) >> 4];
    out[at++] = kDigits[static_cast<uint8_t>(byte) & 0xf];
  }
}

}  // namespace

CopyIn::CopyIn(Connection& connection, const BoundTable& table,
               std::span<const ColumnIndex> columns, Format format)
    : connection_(connection), table_(table), columns_(columns), format_(format) {
  const bool binary = format == Format::binary;
  connection_.query(table.action,
                    fmt::format("COPY {} ({}) FROM STDIN (FORMAT {})", quote(table.relation.name),
                                table.names(columns), binary ? "binary" : "text"));
  if (binary) buffer_ = kBinaryHeader;
}

void CopyIn::add_row(const Value* row) {
  for (const ColumnIndex column : columns_) {
    const Value& value = row[column];
    if (!value.has_bytes()) {
      ensure(value.is_null(), "no absent value is written");
      buffer_ += "\\N";
    } else if (table_.columns[column].wire == kBytea) {
      append_hex(buffer_, value.bytes());
    } else {
      append_text(buffer_, value.bytes());
    }
    buffer_ += '\t';
  }
  buffer_.back() = '\n';
  if (buffer_.size() >= kSendBytes) send_buffer();
}

void CopyIn::add_encoded(std::string_view bytes) {
  if (bytes.size() < kSendBytes) {
    buffer_ += bytes;
    if (buffer_.size() >= kSendBytes) send_buffer();
  } else {
    send_buffer();
    connection_.write_copy(table_.action, bytes);
  }
}

void CopyIn::send_buffer() {
  throw_if_stopped(connection_.stop());
  connection_.write_copy(table_.action, buffer_);
  buffer_.clear();
}

void CopyIn::finish() {
  if (format_ == Format::binary) buffer_ += kBinaryTrailer;
  send_buffer();
  connection_.end_copy(table_.action);
}

}  // namespace strait::postgresql
