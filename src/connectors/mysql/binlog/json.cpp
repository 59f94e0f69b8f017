#include "connectors/mysql/binlog/json.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <utility>

#include "connectors/mysql/binlog/decimal.h"
#include "connectors/mysql/binlog/temporal.h"
#include "connectors/mysql/binlog/wire.h"

namespace strait::mysql {
namespace {

enum JsonType : uint8_t {
  kLiteral = 4,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kDouble,
  kString,
  kOpaque = 15,
};

[[noreturn]] void refuse() { throw MalformedBytes("a JSON value is malformed"); }

/// Calls `visit(key, type, bytes)` for each member. A container has its count and size, an entry
/// for each key, an entry for each value, and then the keys and values that those point to.
template <typename Visit>
void for_each_member(uint8_t type, std::string_view bytes, const Visit& visit) {
  const size_t width = (type & 1) != 0 ? 4 : 2;
  ByteReader header(bytes);
  const uint64_t count = read_little(header, width);
  bytes = ByteReader(bytes).bytes(read_little(header, width));
  ByteReader values(bytes);
  values.bytes(2 * width);
  ByteReader keys(values.bytes(type <= 1 ? count * (width + 2) : 0));
  const auto from = [&](uint64_t offset) {
    if (offset > bytes.size()) refuse();
    return bytes.substr(offset);
  };
  for (uint64_t i = 0; i < count; ++i) {
    std::string_view key;
    if (type <= 1) {
      ByteReader start(from(read_little(keys, width)));
      key = start.bytes(read_little(keys, 2));
    }
    const uint8_t member = values.byte();
    const bool is_inline = member >= kLiteral && member <= (width == 4 ? kUint32 : kUint16);
    visit(key, member, is_inline ? values.bytes(width) : from(read_little(values, width)));
  }
}

class Printer {
 public:
  Printer(std::string& out, size_t input_size) : out_(out), budget_(input_size + 1) {}

  void print(const JsonValue& value, int depth) {
    if (!value.members) return print(value.type, value.bytes, depth);
    bool first = open(value.is_object(), depth);
    for (const JsonValue& member : *value.members) {
      start_member(first, value.is_object(), member.key);
      print(member, depth + 1);
    }
    out_ += value.is_object() ? '}' : ']';
  }

 private:
  void spend(size_t bytes) {
    if (bytes > budget_) refuse();
    budget_ -= bytes;
  }

  bool open(bool is_object, int depth) {
    if (depth > JsonValue::kDeepest) throw MalformedBytes("a JSON value is nested too deeply");
    out_ += is_object ? '{' : '[';
    return true;
  }

  void start_member(bool& first, bool in_object, std::string_view key) {
    spend(1);
    if (!std::exchange(first, false)) out_ += ", ";
    if (!in_object) return;
    print_string(key);
    out_ += ": ";
  }

  void print(uint8_t type, std::string_view bytes, int depth) {
    if (type >= kLiteral) return print_scalar(type, ByteReader(bytes));
    const bool is_object = type <= 1;
    bool first = open(is_object, depth);
    for_each_member(type, bytes, [&](std::string_view key, uint8_t kind, std::string_view value) {
      start_member(first, is_object, key);
      print(kind, value, depth + 1);
    });
    out_ += is_object ? '}' : ']';
  }

  template <typename Integer>
  void print_integer(ByteReader& bytes) {
    const fmt::format_int text(static_cast<Integer>(read_little(bytes, sizeof(Integer))));
    out_.append(text.data(), text.size());
  }

  void print_scalar(uint8_t type, ByteReader bytes) {
    switch (type) {
      case kLiteral: {
        const uint8_t literal = bytes.byte();
        if (literal > 2) refuse();
        out_ += literal == 0 ? "null" : literal == 1 ? "true" : "false";
        return;
      }
      case kInt16: return print_integer<int16_t>(bytes);
      case kUint16: return print_integer<uint16_t>(bytes);
      case kInt32: return print_integer<int32_t>(bytes);
      case kUint32: return print_integer<uint32_t>(bytes);
      case kInt64: return print_integer<int64_t>(bytes);
      case kUint64: return print_integer<uint64_t>(bytes);
      case kDouble: return append_json_double(out_, std::bit_cast<double>(read_little(bytes, 8)));
      case kString: return print_string(bytes.sized());
      case kOpaque: {
        const auto stored = static_cast<StoredType>(bytes.byte());
        return print_opaque(stored, bytes.sized());
      }
      default: refuse();
    }
  }

  void print_string(std::string_view text) {
    constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
    spend(text.size());
    out_ += '"';
    for (const char c : text) {
      if (static_cast<uint8_t>(c) >= 0x20 && c != '"' && c != '\\') {
        out_ += c;
      } else if (const size_t which = kEscaped.find(c); which != kEscaped.npos) {
        out_.append({'\\', "\"\\bfnrt"[which]});
      } else {
        fmt::format_to(std::back_inserter(out_), "\\u{:04x}", static_cast<int>(c));
      }
    }
    out_ += '"';
  }

  void print_opaque(StoredType type, std::string_view bytes) {
    if (type == StoredType{253}) return print_string(bytes);
    spend(bytes.size());
    if (type == StoredType::decimal) {
      ByteReader fields(bytes);
      const uint8_t precision = fields.byte();
      const uint8_t scale = fields.byte();
      return append_decimal(out_, fields.rest(), precision, scale);
    }
    out_ += '"';
    if (type == StoredType::date || type == StoredType::old_time ||
        type == StoredType::old_datetime || type == StoredType::old_timestamp) {
      append_json_temporal(out_, bytes, type);
    } else {
      constexpr size_t kBytesInLine = 57;
      fmt::format_to(std::back_inserter(out_), "base64:type{}:", static_cast<int>(type));
      for (size_t at = 0; at < bytes.size(); at += kBytesInLine) {
        if (at > 0) out_ += "\\n";
        out_ += absl::Base64Escape(std::string(bytes.substr(at, kBytesInLine)));
      }
    }
    out_ += '"';
  }

  std::string& out_;
  size_t budget_;
};

}  // namespace

void append_json_double(std::string& out, double number) {
  if (!std::isfinite(number)) refuse();
  char buffer[400];
  const auto print = [&](std::chars_format format) {
    return std::string_view(buffer, std::to_chars(buffer, std::end(buffer), number, format).ptr);
  };
  const std::string_view scientific = print(std::chars_format::scientific);
  const size_t mark = scientific.find('e');
  int exponent = 0;
  std::from_chars(scientific.begin() + mark + (scientific[mark + 1] == '+' ? 2 : 1),
                  scientific.end(), exponent);
  if (exponent < -15 || (exponent >= 15 && number == std::trunc(number))) {
    fmt::format_to(std::back_inserter(out), "{}e{}", scientific.substr(0, mark), exponent);
    return;
  }
  const std::string_view fixed = print(std::chars_format::fixed);
  out += fixed;
  if (fixed.find('.') == fixed.npos) out += ".0";
}

JsonValue JsonValue::of_document(std::string_view document) {
  // What a NOT NULL column holds when it was given no value.
  if (document.empty()) return {kLiteral, std::string_view("\0", 1)};
  return {static_cast<uint8_t>(document[0]), document.substr(1)};
}

std::vector<JsonValue>& JsonValue::open() {
  if (members) return *members;
  members.emplace();
  size_t key_bytes = 0;
  for_each_member(type, bytes, [&](std::string_view name, uint8_t kind, std::string_view value) {
    key_bytes += name.size();
    if (key_bytes > bytes.size()) refuse();
    members->push_back({kind, value, std::string(name)});
  });
  return *members;
}

void JsonValue::append_text(std::string& out, size_t input_size) const {
  Printer(out, input_size).print(*this, 1);
}

}  // namespace strait::mysql
