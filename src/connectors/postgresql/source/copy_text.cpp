#include "connectors/postgresql/source/copy_text.h"

#include <cstring>

#include "base/bytes.h"
#include "base/error.h"

namespace strait::postgresql {
namespace {

bool ends_field(char c) { return c == '\t' || c == '\n'; }

/// COPY TO writes no octal or hex escapes.
char unescape(char c) {
  switch (c) {
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'v': return '\v';
    case '\\': return c;
    default: throw MalformedBytes("COPY sent an unknown escape");
  }
}

}  // namespace

CopyTextDecoder::CopyTextDecoder(const TableSchema& table) {
  for (const Column& column : table.columns) conversions_.push_back(conversion_for(column.type));
}

std::span<const Value> CopyTextDecoder::decode(std::string& rows) {
  // This last newline stops every loop below.
  if (!rows.ends_with('\n')) throw MalformedBytes("COPY sent part of a row");
  values_.clear();
  char* next = rows.data();
  while (next != rows.data() + rows.size()) {
    size_t left = conversions_.size();
    for (const Conversion conversion : conversions_) {
      values_.push_back(decode_field(next, conversion));
      if (*next++ != (--left == 0 ? '\n' : '\t')) {
        throw MalformedBytes("COPY sent a row with the wrong number of columns");
      }
    }
  }
  return values_;
}

Value CopyTextDecoder::decode_field(char*& next, Conversion conversion) {
  char* const start = next;
  if (start[0] == '\\' && start[1] == 'N') {
    next += 2;
    return Value::null();
  }
  char* in = start;
  while (!ends_field(*in) && *in != '\\') ++in;
  char* out = in;
  for (; !ends_field(*in); ++in) *out++ = *in == '\\' ? unescape(*++in) : *in;
  next = in;

  const std::string_view text(start, static_cast<size_t>(out - start));
  if (conversion == Conversion::none) return Value(text);
  const std::string_view canonical = convert(conversion, text, scratch_);
  if (canonical.data() != scratch_.data()) return Value(canonical);
  ensure(canonical.size() <= text.size(), "a canonical value is no longer than its text");
  std::memcpy(start, canonical.data(), canonical.size());
  return Value({start, canonical.size()});
}

}  // namespace strait::postgresql
