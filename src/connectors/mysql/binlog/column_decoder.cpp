#include "connectors/mysql/binlog/column_decoder.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "connectors/mysql/binlog/compression.h"
#include "connectors/mysql/binlog/decimal.h"
#include "connectors/mysql/binlog/json.h"
#include "connectors/mysql/binlog/temporal.h"
#include "connectors/mysql/binlog/wire.h"
#include "connectors/mysql/canonical.h"
#include "connectors/mysql/sql.h"

namespace strait::mysql {
namespace {

using enum StoredType;

struct PlainType {
  const char* name;
  size_t size;
};

const std::map<StoredType, PlainType> kPlainTypes{
    {tiny, {"tinyint", 1}},   {small, {"smallint", 2}}, {medium, {"mediumint", 3}},
    {integer, {"int", 4}},    {big, {"bigint", 8}},     {float32, {"float", 4}},
    {float64, {"double", 8}}, {year, {"year", 1}}};

const char* temporal_name(StoredType type) {
  if (type == date) return "date";
  if (type == time || type == old_time) return "time";
  return type == datetime || type == old_datetime ? "datetime" : "timestamp";
}

std::string spelling_of(const LoggedColumn& column, Charset* charset) {
  const char* sign = column.is_unsigned && column.type != year ? " unsigned" : "";
  if (const auto plain = kPlainTypes.find(column.type); plain != kPlainTypes.end()) {
    return std::string(plain->second.name) + sign;
  }
  const uint32_t width = charset != nullptr ? std::max(charset->name().longest_character, 1U) : 1;
  const char* of_characters = charset != nullptr ? "char" : "binary";
  switch (column.type) {
    case bit: return fmt::format("bit({})", column.size);
    case decimal: return fmt::format("decimal({},{}){}", column.size, column.scale, sign);
    case fixed_string: return fmt::format("{}({})", of_characters, column.size / width);
    case varchar: return fmt::format("var{}({})", of_characters, column.size / width);
    case compressed_varchar:
      return fmt::format("var{}({})", of_characters, (column.size - 1) / width);
    case blob:
    case compressed_blob:
      return std::string(std::array{"tiny", "", "medium", "long"}.at(column.size - 1)) +
             (charset != nullptr ? "text" : "blob");
    case json: return "json";
    case vector: return "vector";
    case geometry: return "geometry";
    case enumeration:
    case set: {
      std::vector<std::string> labels;
      labels.reserve(column.labels.size());
      std::string scratch;
      for (const std::string& label : column.labels) {
        labels.push_back(quote_text(charset != nullptr ? charset->to_utf8(label, scratch) : label));
      }
      return fmt::format("{}({})", column.type == set ? "set" : "enum", fmt::join(labels, ","));
    }
    default:
      return temporal_name(column.type) +
             (column.scale > 0 ? fmt::format("({})", column.scale) : "");
  }
}

Charset* charset_of(const LoggedColumn& column, Charsets& charsets) {
  return column.collation == kBinaryCollation ? nullptr : &charsets.of(column.collation);
}

template <typename Integer>
std::string_view digits_of(Integer number, std::string& scratch) {
  const fmt::format_int digits(number);
  return scratch.assign(digits.data(), digits.size());
}

template <typename Float, typename Bits>
std::string_view float_of(ByteReader& stored, std::string& scratch) {
  const auto number = std::bit_cast<Float>(static_cast<Bits>(read_little(stored, sizeof(Bits))));
  if (!std::isfinite(number)) throw MalformedBytes("a number is not finite");
  append_float(scratch, number);
  return scratch;
}

/// MariaDB shortens even a single group of zeros, which inet_ntop does not.
std::string inet6_text(const std::string& address) {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  std::string text = inet_ntop(AF_INET6, address.data(), buffer.data(), buffer.size());
  if (text.find("::") != text.npos) return text;
  if (text.starts_with("0:")) return text.replace(0, 1, ":");
  if (const size_t zero = text.find(":0:"); zero != text.npos) return text.erase(zero + 1, 1);
  return text.ends_with(":0") ? text.replace(text.size() - 1, 1, ":") : text;
}

}  // namespace

DeclaredType type_in_log(const LoggedColumn& column, Charsets& charsets, Flavor flavor) {
  Charset* charset = charset_of(column, charsets);
  return parse_type(spelling_of(column, charset), charset != nullptr ? charset->name().name : "",
                    flavor);
}

ColumnDecoder::ColumnDecoder(LoggedColumn column, const DeclaredType& declared, Charsets& charsets)
    : column_(std::move(column)), charset_(charset_of(column_, charsets)) {
  switch (column_.type) {
    case bit: fixed_size_ = bitmap_size(column_.size); break;
    case decimal: fixed_size_ = decimal_size(column_.size, column_.scale); break;
    case enumeration:
    case set:
      fixed_size_ = column_.size;
      for (std::string scratch; std::string & label : column_.labels) {
        if (charset_ != nullptr) label = std::string(charset_->to_utf8(label, scratch));
      }
      break;
    case fixed_string:
      if (charset_ == nullptr) bytes_ = Bytes::padded;
      if (declared.name == "uuid") bytes_ = Bytes::uuid;
      if (declared.name == "inet4") bytes_ = Bytes::inet4;
      if (declared.name == "inet6") bytes_ = Bytes::inet6;
      [[fallthrough]];
    case varchar:
    case compressed_varchar: length_size_ = column_.size > 255 ? 2 : 1; break;
    case blob:
    case compressed_blob:
    case json:
    case vector:
    case geometry: length_size_ = column_.size; break;
    case old_timestamp:
    case old_time:
    case old_datetime: column_.scale = std::min(declared.scale, 6U); [[fallthrough]];
    case date:
    case timestamp:
    case datetime:
    case time: fixed_size_ = temporal_size(column_.type, column_.scale); break;
    default: fixed_size_ = kPlainTypes.at(column_.type).size;
  }
}

size_t ColumnDecoder::read_length(ByteReader& image) const {
  return read_little(image, length_size_);
}

std::string_view ColumnDecoder::decode_string(std::string_view stored, std::string& scratch) const {
  if (charset_ != nullptr) {
    const std::string_view text = charset_->to_utf8(stored, scratch);
    return column_.type == fixed_string ? text.substr(0, text.find_last_not_of(' ') + 1) : text;
  }
  if (bytes_ == Bytes::plain) return stored;
  // The log drops the zero bytes at the end of a BINARY.
  if (stored.size() > column_.size) throw MalformedBytes("a value is longer than its column");
  scratch.assign(stored).resize(column_.size);
  const std::span bytes(reinterpret_cast<const uint8_t*>(scratch.data()), scratch.size());
  if (bytes_ == Bytes::inet4) scratch = fmt::format("{}", fmt::join(bytes, "."));
  if (bytes_ == Bytes::inet6) scratch = inet6_text(scratch);
  if (bytes_ == Bytes::uuid) {
    scratch = fmt::format("{:02x}", fmt::join(bytes, ""));
    for (const size_t hyphen : {8, 13, 18, 23}) scratch.insert(hyphen, 1, '-');
  }
  return scratch;
}

void ColumnDecoder::append_set(std::string& out, uint64_t members) const {
  for (; members != 0; members &= members - 1) {
    const auto member = static_cast<size_t>(std::countr_zero(members));
    if (member >= column_.labels.size()) throw MalformedBytes("a SET has a member without a label");
    if (!out.empty()) out += ',';
    out += column_.labels[member];
  }
}

std::string_view ColumnDecoder::decode(std::string_view stored, std::string& scratch) const {
  ByteReader bytes(stored);
  scratch.clear();
  switch (column_.type) {
    case tiny:
    case small:
    case medium:
    case integer:
    case big: {
      const uint64_t number = read_little(bytes, stored.size());
      if (column_.is_unsigned) return digits_of(number, scratch);
      const size_t spare_bits = 64 - 8 * stored.size();
      return digits_of(static_cast<int64_t>(number << spare_bits) >> spare_bits, scratch);
    }
    case year: return stored[0] == 0 ? "0" : digits_of(1900 + bytes.byte(), scratch);
    case bit: return digits_of(read_big(bytes, stored.size()), scratch);
    case float32: return float_of<float, uint32_t>(bytes, scratch);
    case float64: return float_of<double, uint64_t>(bytes, scratch);
    case decimal: append_decimal(scratch, stored, column_.size, column_.scale); return scratch;
    case enumeration: {
      const uint64_t index = read_little(bytes, stored.size());
      if (index > column_.labels.size())
        throw MalformedBytes("an ENUM has a value without a label");
      return index == 0 ? std::string_view("") : column_.labels[index - 1];
    }
    case set: append_set(scratch, read_little(bytes, stored.size())); return scratch;
    case json: JsonValue::of_document(stored).append_text(scratch, stored.size()); return scratch;
    case compressed_varchar:
    case compressed_blob: {
      std::string inflated;
      std::string converted;
      return scratch = decode_string(inflate_value(stored, inflated), converted);
    }
    case fixed_string:
    case varchar:
    case blob:
    case vector:
    case geometry: return decode_string(stored, scratch);
    default: append_temporal(scratch, stored, column_.type, column_.scale); return scratch;
  }
}

}  // namespace strait::mysql
