#include "verify/results_file.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/crypto.h"
#include "base/json_limits.h"
#include "model/chunk.h"

namespace strait {
namespace {

using nlohmann::json;

constexpr const char* kFormat = "strait out-of-sync";
constexpr int kVersion = 1;
constexpr size_t kReadSize = 1 << 20;
constexpr size_t kLongestLine = size_t{64} << 20;
constexpr size_t kMaxDepth = 8;

/// Printable ASCII stays readable, and anything else stays exact.
json as_json(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; })) return bytes;
  return {{"hex", crypto::to_hex(bytes)}};
}

std::string bytes_in(const json& value) {
  return value.is_string() ? value.get<std::string>()
                           : absl::HexStringToBytes(value.at("hex").get<std::string>());
}

json as_json(const std::optional<std::string>& mark) {
  return mark ? as_json(std::string_view(*mark)) : json();
}

std::optional<std::string> mark_in(const json& value) {
  return value.is_null() ? std::nullopt : std::optional(bytes_in(value));
}

/// The table comes first in each line, so that a reader can skip others without parsing them.
std::string line_start(const Pair& pair) {
  auto name = json::array({pair.source_table->name.schema, pair.source_table->name.name});
  if (pair.shares_source) {
    name.push_back(pair.target_table->schema);
    name.push_back(pair.target_table->name);
  }
  return R"({"table":)" + name.dump(-1, ' ', false, json::error_handler_t::replace) + ',';
}

std::string line(const Pair& pair, const json& fields) {
  return line_start(pair) + fields.dump().substr(1) + '\n';
}

std::string table_of(std::string_view line, const char* next_field) {
  const size_t end = line.find(next_field);
  return end == line.npos ? "" : std::string(line.substr(0, end + 2));
}

json parse(std::string_view text) { return parse_stored_json(text, "a line", kMaxDepth); }

TablePlanRecord parse_plan(const json& plan) {
  TablePlanRecord record{.signature = plan.at("signature"),
                         .trail_id = plan.at("trail_id"),
                         .trail = {plan.at("trail_sequence"), plan.at("trail_offset")},
                         .delta_column = bytes_in(plan.at("delta_column")),
                         .source_mark = mark_in(plan.at("source_mark")),
                         .target_mark = mark_in(plan.at("target_mark"))};
  for (const json& bound : plan.at("bounds")) record.bounds.push_back(bytes_in(bound));
  return record;
}

}  // namespace

ResultsWriter::ResultsWriter(const CompareContext& context, const std::string& path,
                             UnixMicros started) {
  context.files.remove(path);
  file_ = context.files.open(path, OpenMode::write);
  append(json{{"format", kFormat},
              {"version", kVersion},
              {"started", started},
              {"source", as_json(std::string_view(context.source_name))},
              {"target", as_json(std::string_view(context.target_name))}}
             .dump() +
         '\n');
}

void ResultsWriter::append(const std::string& lines) {
  const std::lock_guard lock(mutex_);
  file_->write_at(size_, lines);
  size_ += lines.size();
}

void ResultsWriter::write(const Pair& pair, const TablePlanRecord& plan) {
  auto bounds = json::array();
  for (const std::string_view bound : plan.bounds) bounds.push_back(as_json(bound));
  append(line(pair, {{"plan",
                      {{"signature", plan.signature},
                       {"bounds", bounds},
                       {"trail_id", plan.trail_id},
                       {"trail_sequence", plan.trail.sequence},
                       {"trail_offset", plan.trail.offset},
                       {"delta_column", as_json(std::string_view(plan.delta_column))},
                       {"source_mark", as_json(plan.source_mark)},
                       {"target_mark", as_json(plan.target_mark)}}}}));
}

void ResultsWriter::write(const Pair& pair, const std::vector<KeyRecord>& keys) {
  const std::string start = line_start(pair);
  std::vector<Value> values(std::max<size_t>(pair.key_size(), 1));
  std::string lines;
  for (const KeyRecord& record : keys) {
    decode_row(record.key, values);
    auto key = json::array();
    for (const Value& value : values)
      key.push_back(value.is_null() ? json() : as_json(value.bytes()));
    const Difference& rows = record.difference;
    lines += fmt::format(
        R"({}"key":{},"range":{},"missing":{},"extra":{},"changed":{},"seen":"{:x}"}})", start,
        key.dump(), record.range, rows.missing, rows.extra, rows.changed, record.fingerprint);
    lines += '\n';
  }
  append(lines);
}

void ResultsWriter::write(const Pair& pair, size_t range, const RangeRecord& record) {
  append(line(pair, {{"done", range}, {"rows", record.rows}, {"target_rows", record.target_rows}}));
}

void ResultsWriter::finish(const std::string& result) {
  append(json{{"result", result}}.dump() + '\n');
  file_->sync();
}

Error StoredRun::damaged(const std::string& cause) const {
  return {"cannot read " + path_, cause, "delete the file, and run a full compare"};
}

void StoredRun::read_lines(uint64_t offset,
                           const std::function<bool(std::string_view, uint64_t)>& visit) const {
  for (std::string bytes(kReadSize, '\0');;) {
    const std::string_view read(bytes.data(), file_->read_at(offset, bytes));
    size_t start = 0;
    for (size_t end = 0; (end = read.find('\n', start)) != read.npos; start = end + 1) {
      if (!visit(read.substr(start, end - start), offset + start)) return;
    }
    if (read.size() < bytes.size()) return;
    offset += start;
    if (start > 0) continue;
    if (bytes.size() >= kLongestLine) throw damaged("a line is longer than 64 MiB");
    bytes.resize(2 * bytes.size());
  }
}

StoredRun::StoredRun(FileSystem& files, std::string path, bool finished)
    : path_(std::move(path)), file_(files.open(path_, OpenMode::read)) {
  bool ended = false;
  const auto take = [&](std::string_view text, uint64_t offset) {
    // Keys are only counted here, as there may be many millions.
    if (const auto table = tables_.find(table_of(text, R"(],"key":)"));
        table != tables_.end() && text.ends_with('}') && text.find('\0') == text.npos) {
      if (table->second.keys++ == 0) table->second.first_key_offset = offset;
      return true;
    }
    const json fields = parse(text);
    if (offset == 0) {
      if (fields.at("format") != kFormat) throw damaged("it is not an out-of-sync file");
      if (const int version = fields.at("version"); version > kVersion) {
        throw Error("cannot read " + path_,
                    fmt::format("it has format version {}, and this release reads up to {}",
                                version, kVersion),
                    "run the release of Strait that wrote it, or delete the file");
      }
      started_ = fields.at("started");
    } else if (fields.contains("plan")) {
      tables_[table_of(text, R"(],"plan":)")] = {parse_plan(fields.at("plan"))};
    } else if (fields.contains("done")) {
      tables_.at(table_of(text, R"(],"done":)")).ranges[fields.at("done")] = {
          fields.at("rows"), fields.at("target_rows")};
    } else {
      ended = fields.at("result").is_string();
    }
    return true;
  };
  try {
    read_lines(0, take);
  } catch (const json::exception&) {
    if (finished) throw damaged("a line is not as Strait wrote it");
  } catch (const MalformedBytes& why) {
    if (finished) throw damaged(why.what());
  } catch (const std::out_of_range&) {
    if (finished) throw damaged("a line is not as Strait wrote it");
  }
  if (finished && !ended) throw damaged("its last line is missing");
}

const StoredRun::Table* StoredRun::find(const Pair& pair) const {
  const auto found = tables_.find(line_start(pair));
  const bool same = found != tables_.end() && found->second.plan.signature == pair.signature();
  return same ? &found->second : nullptr;
}

void StoredRun::read_keys(const Pair& pair, const std::function<void(KeyRecord)>& sink) const {
  const Table* table = find(pair);
  if (table == nullptr || table->keys == 0) return;
  const std::string start = line_start(pair) + R"("key":)";
  const auto parse_key = [&](std::string_view text) {
    try {
      const json fields = parse(text);
      KeyRecord record{fields.at("range"),
                       {},
                       {fields.at("missing"), fields.at("extra"), fields.at("changed")},
                       std::stoull(fields.at("seen").get<std::string>(), nullptr, 16)};
      for (const json& value : fields.at("key")) {
        append_value(record.key, value.is_null() ? Value::null() : Value(bytes_in(value)));
      }
      ensure(fields.at("key").size() == std::max<size_t>(pair.key_size(), 1), "a key is whole");
      return record;
    } catch (const std::exception&) {
      throw damaged("a line is not as Strait wrote it");
    }
  };
  uint64_t left = table->keys;
  read_lines(table->first_key_offset, [&](std::string_view text, uint64_t) {
    if (!text.starts_with(start)) return true;
    sink(parse_key(text));
    return --left > 0;
  });
}

}  // namespace strait
