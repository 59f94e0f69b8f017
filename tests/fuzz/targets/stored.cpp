// What Strait stores beside trails and on targets, and the values that it reads from tables.

#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>

#include "api/access/users.h"
#include "apply/converge/node_state.h"
#include "apply/partial_transaction.h"
#include "apply/table_state.h"
#include "base/text.h"
#include "connectors/kafka/trail/trail_index.h"
#include "connectors/messages/debezium_values.h"
#include "connectors/sqlite/stored_value.h"
#include "fuzzing.h"
#include "manager/file_ledger.h"
#include "manager/groups/progress.h"
#include "manager/groups/statistics.h"
#include "manager/secrets/credentials.h"
#include "manager/secrets/peers.h"
#include "manager/secrets/wallet.h"
#include "manager/settings.h"
#include "manager/status.h"
#include "mapping/discard_file.h"
#include "mapping/value_guard.h"
#include "trail/fake_file_system.h"
#include "verify/evidence/difference_xml.h"
#include "verify/evidence/sealed_files.h"
#include "verify/packing.h"
#include "verify/results_file.h"
#include "verify/time_format.h"

namespace strait::fuzz {
namespace {

using packing::pack;

const std::string kPath = "dirdat/file";

/// Gives `read` a disk that has the input at kPath.
Read from_file(bool (*read)(FileSystem&)) {
  return [read](std::string_view bytes) {
    FakeFileSystem files;
    files.overwrite(kPath, std::string(bytes));
    return read(files);
  };
}

bool read_discard_file(FileSystem& files) {
  return read_discards(files, kPath, [](const Discard& discard, uint64_t /*offset*/) {
           if (discard.schema) std::ignore = row_keys(*discard.schema, {}, discard.record());
           std::ignore = to_line(discard);
         }) > 0;
}

std::string sample_discards() {
  return to_line({.trail = "a",
                  .position = "0001",
                  .keys = {1},
                  .schema = sample_table(),
                  .operation = RecordKind::update,
                  .before = sample_image(),
                  .after = sample_image()}) +
         to_line({.kind = Discard::Kind::overtaken, .keys = {1, 2}});
}

Pair sample_pair() {
  Pair pair{ListedTable{{"shop", "t"}}, TableName{"", "t"}};
  pair.source.selection.key_size = 2;
  return pair;
}

bool read_results(FileSystem& files) {
  std::ignore = StoredRun(files, kPath, false);
  size_t keys = 0;
  StoredRun(files, kPath, true).read_keys(sample_pair(), [&](const KeyRecord&) { ++keys; });
  return keys > 0;
}

std::string sample_results() {
  return R"({"format":"strait out-of-sync","version":1,"started":1}
{"table":["shop","t"],"plan":{"bounds":["5",{"hex":"00"}],"trail_id":"","trail_sequence":0,)"
         R"("trail_offset":0,"delta_column":"","source_mark":null,"target_mark":"a","signature":")" +
         sample_pair().signature() + R"("}}
{"table":["shop","t"],"key":["1",null],"range":0,"missing":1,"extra":0,"changed":0,"seen":"ab"}
{"table":["shop","t"],"done":0,"rows":9,"target_rows":8}
{"result":"different"}
)";
}

/// The parts are its records. They get true checksums, or nearly all damage would end at those.
bool read_differences(std::string_view records) {
  std::string bytes = "StraitOOS\x01";
  for (const std::string& record : parts_of(records)) {
    append_big_endian(bytes, uint64_t{record.size()});
    append_big_endian(bytes, hash_bytes(record).low);
    bytes += record;
  }
  return from_file([](FileSystem& files) {
    DifferenceReader rows(files, kPath);
    stream_difference_xml(rows, [](const std::string& /*piece*/) {});
    return true;
  })(bytes);
}

std::string sample_differences() {
  using namespace std::string_literals;
  const DifferingRow::Values row{"1", "a<\xff"};
  const DifferingRow::Values other{"1", std::nullopt};
  return joined({pack("shop"s, "t"s, ""s, "t"s, 2, "id"s, "id"s, "integer"s, true, "a"s, "a"s,
                      "text"s, false),
                 pack(true, 1, row, other, ""s), pack(true, 2, row, 0, "why"s), pack(false, true)});
}

class OneKey final : public TrailKeys {
 public:
  std::string current_version(const std::string& key) override { return key; }
  std::string secret(const std::string& /*version*/) override { return "secret"; }
};

bool read_sealed(FileSystem& files) {
  const auto keys = std::make_shared<OneKey>();
  std::ignore = read_file(*sealing(files, keys, ""), kPath);
  require_intact(files, kPath, *keys);
  return true;
}

std::string sample_sealed() {
  FakeFileSystem files;
  const auto file = sealing(files, std::make_shared<OneKey>(), "key")->open(kPath, OpenMode::write);
  file->write_at(0, "a piece");
  file->sync();
  return files.contents(kPath);
}

bool read_ledger(FileSystem& files) { return !FileLedger(files, kPath).list("").empty(); }

std::string sample_ledger() {
  FakeFileSystem files;
  FileLedger(files, kPath).update({{"a", "é"}, {"b", "{}"}});
  return files.contents(kPath);
}

/// The parts are the name and the contents of each file in turn.
bool read_home(std::string_view bytes) {
  const Parts parts = parts_of(bytes);
  FakeFileSystem files;
  const Home home(files, "/home");
  home.create_folders();
  for (size_t i = 1; i < parts.size(); i += 2) files.overwrite("/home/" + parts[i - 1], parts[i]);
  size_t found = load_settings(home, Needs::logins).has_value() ? 1 : 0;
  std::ignore = status_json(load_status(home), 0);
  for (const GroupState& group : load_groups(home))
    found += load_progress(home, group).phase != Progress::Phase::abended ? 1 : 0;
  if (files.exists("/home/ENCKEYS")) {
    const auto keys = trail_keys(home);
    found += keys->secret(keys->current_version(std::string(kNamedKey) + "sample")).size();
  }
  return found + CredentialStore(home, "").list().size() + list_peers(home).size() +
             api::Users(home).all()->users.size() >
         0;
}

std::string sample_home(const std::string& name, const Parts& paths) {
  Parts parts;
  for (const std::string& path : paths)
    parts.insert(parts.end(), {path, sample("tests/formats/0.1.0/" + name + "/home/" + path)});
  return absl::StrReplaceAll(joined(parts), {{"@TARGET@", "sqlite:///copy.db"}});
}

Parts sample_homes() {
  return {sample_home("to_postgresql",
                      {"dirprm/pipeline.json", "dirprm/capture.prm", "dirprm/apply.prm",
                       "dircrd/passwords.json", "dirrpt/status.json", "dirchk/APPLY.progress"}),
          sample_home("own_groups",
                      {"dirchk/EXT.cpe", "dirchk/EXT.progress", "dirchk/REP.cpr", "ENCKEYS"}),
          sample_home("access", {"dircrd/users.json", "dircrd/peers.json",
                                 "dircrd/credentials.json", "dirwlt/wallet.json"})};
}

std::string sample_node() {
  const std::string dump = sample("tests/formats/0.1.0/node/target.sql");
  const size_t start = dump.find(R"({"has_parked")");
  return dump.substr(start, dump.find('\'', start) - start);
}

/// The parts are a table's state and that of a transaction which was applied in part.
bool read_target_state(std::string_view bytes) {
  const Parts parts = parts_of(bytes, 2);
  const TargetState stored{.tables = {{1, parts[0]}, {kNoTable, parts[1]}}};
  std::ignore = parse_partial_transaction(stored);
  return !parse_table_states(stored).empty();
}

std::string sample_target_state() {
  TableState state{.target = {"", "t"}, .schema = sample_table()};
  state.definition = std::make_shared<TableDefinition>(TableDefinition{*sample_table()});
  return joined({serialize_table_state(state), serialize_partial_transaction({})});
}

std::string sample_statistics() {
  Statistics statistics;
  statistics.add({{{"shop.t", "t"}, {.inserts = 3}}}, 1);
  return statistics.encode();
}

/// The parts are a key and its value in turn.
bool read_topic_index(std::string_view bytes) {
  const Parts parts = parts_of(bytes);
  messages::Entries entries;
  for (size_t i = 1; i < parts.size(); i += 2) entries[parts[i - 1]] = parts[i];
  return !kafka::TrailIndex(entries, {}).trail_id.empty();
}

/// By each format of compare. Whether any spells it anew.
bool normalize_value(std::string_view text) {
  static const auto zone = load_zone("Europe/Paris");
  std::string scratch;
  bool is_respelled = false;
  for (int kind = 0; kind <= static_cast<int>(Format::Kind::number_or_time); ++kind) {
    const Format exact{static_cast<Format::Kind>(kind)};
    const Format lenient{exact.kind, {3, 1, "Europe/Paris", true, true}, zone, "Europe/Paris"};
    for (const Format* format : {&exact, &lenient}) {
      is_respelled |= normalize(*format, Value(text), scratch) != Value(text);
      std::ignore = for_target({*format, lenient}, Value(text), scratch);
    }
  }
  return is_respelled;
}

/// Whether a target that holds little of each type alters or refuses it.
bool guard_value(std::string_view bytes) {
  using enum LogicalType;
  static const std::vector<ValueGuard> guards = [] {
    const UnfitPolicy policy = UnfitPolicy::parse(
        "too-precise=round,out-of-range=clamp,nul=strip,character=replace,too-long=cut");
    const ValueLimits limits{
        .max_bytes = 9, .highest_character = 0xff, .nul = false, .zero_dates = false};
    std::vector<ValueGuard> all;
    for (const LogicalType type : {integer, decimal, float64, text, date, timestamp})
      all.emplace_back(ColumnType{type}, ColumnType{type, "narrow", 5, 2, limits}, policy);
    return all;
  }();
  std::string scratch;
  return std::ranges::count_if(guards, [&](const ValueGuard& guard) {
           Value value(bytes);
           return guard.admit(value, scratch) || value != Value(bytes);
         }) > 0;
}

/// The parts are a type of PostgreSQL's and a value as its text.
bool write_for_debezium(std::string_view bytes) try {
  const Parts parts = parts_of(bytes, 2);
  if (!is_utf8(bytes)) return false;  // No source gives such text.
  std::string json;
  messages::form_of({LogicalType::other, parts[0]}, {}).append(json, parts[1]);
  return true;
} catch (const messages::UnfitValue&) {
  return false;
}

bool read_sqlite_literal(std::string_view text) {
  std::string storage;
  return sqlite::parse_literal(text, storage).has_value();
}

}  // namespace

Parsers stored_parsers() {
  const RowVersion version{.head = {1, 2, "a"},
                           .owed = {{"n", "1.5"}},
                           .nulls = {"m"},
                           .parked = ParkedRow{1, {"shop", "t"}, "{}", "x"}};
  return {
      {"discards", from_file(read_discard_file), {sample_discards()}, 1000},
      {"results", from_file(read_results), {sample_results()}, 500},
      {"differences", read_differences, {sample_differences()}},
      {"sealed", from_file(read_sealed), {sample_sealed()}, 5000},
      {"home-file", from_file(read_ledger), {sample_ledger()}},
      {"home", read_home, sample_homes(), 500},
      {"node-state", calling(parse_node), {sample_node()}, 1000},
      {"target-state", read_target_state, {sample_target_state()}},
      {"row-version", inner(calling(decode_version)), {encode_version(version)}},
      {"statistics", inner(calling(Statistics::decode)), {sample_statistics()}},
      {"topic-index",
       read_topic_index,
       {joined({"end", "1 ab 2 90 0002", "file/2", "40 0001", "reader/r", "2 64"})}},
      {"compared-value",
       normalize_value,
       {"-0012.3450e+2", "2024-03-31T02:30:00.999999+01:00", "0044-03-15 12:00:00.55 BC",
        "-838:59:59.95", "TRUE", "3E11FA4771CA11E19E33C80AA9429562",
        R"({"b": [1.0, "\u00e9\ud83d\ude00"], "a": null, "a": {}})"}},
      {"guarded-value",
       guard_value,
       {"-12345.678", "1.5e300", "2024-02-29 23:59:59.999", "0000-00-00", "héllo 😀 wörld"}},
      {"debezium-value",
       write_for_debezium,
       {joined({"numeric(5,2)[]", "{{1.50,NULL},{-2.00,3.00}}"}),
        joined({"timestamp with time zone[]", R"({"2024-02-29 01:02:03.5+00"})"}),
        joined({"interval", "1 year 2 mons -3 days +04:05:06.5"}),
        joined({"time with time zone", "23:00:00.5-05:30"}), joined({"bit(9)", "101000001"})}},
      {"sqlite-literal", read_sqlite_literal, {"'it''s'", "-12", "1.5", "X'00FF'"}},
  };
}

}  // namespace strait::fuzz
