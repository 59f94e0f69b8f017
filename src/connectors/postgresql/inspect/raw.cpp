#include "connectors/postgresql/inspect/raw.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <utility>

#include "base/bytes.h"
#include "base/crypto.h"
#include "connectors/postgresql/canonical.h"
#include "connectors/postgresql/inspect/values.h"

namespace strait::postgresql {
namespace {

constexpr std::string_view kCopyHeader("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", 19);
constexpr uint16_t kCopyTrailer = 0xffff;
constexpr uint32_t kNullField = 0xffffffff;

/// Makes one column of a key canonical: a plain type from its binary form, another from its text.
class KeyField {
 public:
  explicit KeyField(const DeclaredType& type)
      : logical_(type.described.logical),
        conversion_(is_plain(type) ? Conversion::none : conversion_for(type.described)) {}

  /// Valid until the next call, and while `bytes` is.
  std::string_view decode(std::string_view bytes) {
    if (logical_ == LogicalType::integer) return integer(bytes);
    if (logical_ == LogicalType::uuid) return uuid(bytes);
    return convert(conversion_, bytes, scratch_);
  }

 private:
  std::string_view integer(std::string_view bytes) {
    ByteReader field(bytes);
    const int64_t number = bytes.size() == 4   ? static_cast<int32_t>(field.big_endian<uint32_t>())
                           : bytes.size() == 2 ? static_cast<int16_t>(field.big_endian<uint16_t>())
                                               : static_cast<int64_t>(field.big_endian<uint64_t>());
    return {text_.data(), std::to_chars(text_.begin(), text_.end(), number).ptr};
  }

  std::string_view uuid(std::string_view bytes) {
    if (bytes.size() != 16) throw MalformedBytes("COPY sent a uuid of the wrong size");
    char* out = text_.data();
    for (size_t i = 0; i < bytes.size(); ++i) {
      if (i == 4 || i == 6 || i == 8 || i == 10) *out++ = '-';
      *out++ = "0123456789abcdef"[static_cast<uint8_t>(bytes[i]) >> 4];
      *out++ = "0123456789abcdef"[static_cast<uint8_t>(bytes[i]) & 0xf];
    }
    return {text_.data(), out};
  }

  LogicalType logical_;
  Conversion conversion_;
  std::array<char, 36> text_{};
  std::string scratch_;
};

/// A binary record has each field's length, a mark for NULL, and the number of its type. Only the
/// built-in types have the same number everywhere.
std::string hash_of_first(const RowQuery& query, size_t columns) {
  RowQuery::Terms fields;
  for (size_t i = 0; i < columns; ++i) {
    const DeclaredType& type = query.column(i).attribute.type;
    fields.push_back(type.is_enum ? RowQuery::name(i) + "::pg_catalog.text"
                                  : without_domain(type, RowQuery::name(i)));
  }
  return fmt::format("sha256(record_send(ROW({})))", fmt::join(fields, ", "));
}

std::string number_in(std::string_view hash, int offset, int bytes) {
  return fmt::format("('x' || encode(substr({}, {}, {}), 'hex'))::bit({})::bigint", hash,
                     offset + 1, bytes, 8 * bytes);
}

std::string bucket_of_row(const RowQuery& query, size_t buckets) {
  return fmt::format("{} % {}", number_in(hash_of_first(query, query.key_size()), 0, 4), buckets);
}

void copy_rows(const RowQuery& query, const std::string& from, const Inspector::RawSink& sink) {
  RowQuery::Terms fields;
  std::vector<KeyField> decoders;
  for (size_t i = 0; i < query.size(); ++i) {
    const DeclaredType& type = query.column(i).attribute.type;
    fields.push_back(RowQuery::name(i));
    if (i >= query.key_size()) continue;
    decoders.emplace_back(type);
    if (is_plain(type)) continue;
    fields.back() = fmt::format("CASE WHEN {0} IS NOT NULL THEN concat({0}) END", fields.back());
  }
  Connection& connection = query.connection();
  connection.start_copy_out(
      query.action(),
      fmt::format("COPY (SELECT {} {}) TO STDOUT (FORMAT binary)", fmt::join(fields, ", "), from));
  std::vector<Value> key(decoders.size());
  bool header_is_due = true;
  while (const auto message = connection.read_copy(query.action())) {
    ByteReader row(*message);
    if (std::exchange(header_is_due, false) && row.bytes(kCopyHeader.size()) != kCopyHeader) {
      throw MalformedBytes("COPY sent an unknown header");
    }
    if (row.big_endian<uint16_t>() == kCopyTrailer) continue;
    for (size_t i = 0; i < key.size(); ++i) {
      const auto size = row.big_endian<uint32_t>();
      key[i] = size == kNullField ? Value::null() : Value(decoders[i].decode(row.bytes(size)));
    }
    sink(key, row.rest());
  }
}

/// The sum of bigints is a numeric, which cannot overflow. OFFSET has each hash computed once.
Result sum_hashes(const RowQuery& query, const std::string& from, size_t buckets) {
  return query.connection().query_one(
      query.action(),
      fmt::format("SELECT bucket, concat_ws(' ', count(*), sum({}), sum({})) "
                  "FROM (SELECT {} bucket, {} hash {} OFFSET 0) hashed GROUP BY bucket",
                  number_in("hash", 0, 8), number_in("hash", 8, 8), bucket_of_row(query, buckets),
                  hash_of_first(query, query.size()), from));
}

bool is_on_this_machine(const Connection& connection) {
  const std::string_view address = PQhostaddr(connection.raw());  // Empty for a socket.
  return address.empty() || address.starts_with("127.") || address == "::1";
}

}  // namespace

RowQuery::Terms conditions_for(const RowQuery& query, const KeyRange& range) {
  RowQuery::Terms conditions = query.within(range);
  if (range.buckets.empty()) return conditions;
  std::string marks((range.buckets.size() + 7) / 8, '\0');
  for (size_t i = 0; i < range.buckets.size(); ++i) {
    if (range.buckets[i]) marks[i / 8] = static_cast<char>(marks[i / 8] | 1 << i % 8);
  }
  conditions.push_back(fmt::format("get_bit('\\x{}'::bytea, {}) = 1", crypto::to_hex(marks),
                                   bucket_of_row(query, range.buckets.size())));
  return conditions;
}

std::string raw_format_of(const RowQuery& query) {
  std::vector<Attribute> attributes;
  attributes.reserve(query.size());
  for (size_t i = 0; i < query.size(); ++i) attributes.push_back(query.column(i).attribute);
  return copies_as_binary(attributes) ? bulk_format(attributes) : "";
}

void scan_raw_rows(const RowQuery& query, const KeyRange& range, const Inspector::RawSink& sink) {
  copy_rows(query, query.from(conditions_for(query, range)), sink);
}

std::vector<std::string> digest_rows(const RowQuery& query, const KeyRange& range, size_t buckets) {
  ensure(buckets > 0, "rows are dealt into at least one bucket");
  std::vector<std::string> digests(buckets, "0");
  for (const auto& row : sum_hashes(query, query.from(conditions_for(query, range)), buckets)) {
    digests.at(static_cast<size_t>(row.integer(0))) = row.text(1);
  }
  return digests;
}

bool digests_are_faster(const RowQuery& query) {
  constexpr uint64_t kSampleRows = 20'000;
  if (is_on_this_machine(query.connection())) return false;
  if (query.table().described.estimated_rows < 10 * kSampleRows) return false;
  const std::string sample = fmt::format("{} LIMIT {}", query.from({}), kSampleRows);
  const auto time = [](const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::steady_clock::now() - start;
  };
  const auto fetch = [&] { copy_rows(query, sample, [](Row, std::string_view) {}); };
  fetch();  // Fills the server's cache and opens the link's window.
  const auto hashing = time([&] { sum_hashes(query, "FROM (SELECT * " + sample + ") t", 1); });
  // A bucket that differs costs a second reading, so digests must win clearly.
  return 3 * hashing < 2 * time(fetch);
}

}  // namespace strait::postgresql
