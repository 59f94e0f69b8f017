// Logdump's commands.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "manager/secrets/wallet.h"
#include "mapping/names.h"
#include "shell/console.h"
#include "shell/record_display.h"
#include "shell/shell.h"
#include "shell/words.h"

namespace strait::shell {
namespace {

using Test = std::function<bool(const DumpedRecord&)>;

constexpr auto kCommands = std::to_array<std::string_view>({"OPEN",        "NEXTTRAIL",
                                                            "NT",          "LOG",
                                                            "OBEY",        "DECRYPT",
                                                            "ENV",         "HELP",
                                                            "EXIT",        "QUIT",
                                                            "GHDR",        "DETAIL",
                                                            "FILEHEADER",  "USERTOKEN",
                                                            "GGSTOKEN",    "HEADERTOKEN",
                                                            "RECLEN",      "N",
                                                            "NEXT",        "SKIP",
                                                            "POS",         "POSITION",
                                                            "SFH",         "SCANFORHEADER",
                                                            "SFET",        "SCANFORENDTRANS",
                                                            "SCANFORTIME", "SCANFORTYPE",
                                                            "SCANFORRBA",  "SCANFORMETADATA",
                                                            "COUNT",       "FILTER"});

constexpr const char* kHelp =
    R"(OPEN file | NEXTTRAIL                 Read a trail file, or the one after it
NEXT [n] | SKIP n                     Show or pass the next records
POS {rba | FIRST | EOF | REV | FORWARD}
SFH [PREV] | SFET                     Show the next or previous record, or the next transaction's first
SCANFORTIME time | SCANFORTYPE type | SCANFORRBA rba | SCANFORMETADATA
COUNT [DETAIL]                        Count the records from here on
FILTER [INCLUDE | EXCLUDE] {RECTYPE type | FILENAME table | STRING text | CSN n}
FILTER {MATCH {ALL | ANY} | CLEAR}
GHDR | FILEHEADER | USERTOKEN | GGSTOKEN {ON | OFF}
DETAIL {ON | OFF | DATA} | RECLEN n   Show columns, and so much of their values
LOG {TO file | STOP} | OBEY file | ENV | EXIT
)";

class Logdump {
 public:
  explicit Logdump(Home home)
      : home_(std::move(home)), console_("", [](const std::string&) {
          return std::vector<std::string>(kCommands.begin(), kCommands.end());
        }) {}

  void run(const std::string& first_file) {
    if (!first_file.empty()) open(first_file);
    console_.run([&] { return fmt::format("Logdump {} >", console_.history.size() + 1); },
                 [&](const std::string& line) {
                   Words words(line);
                   execute(words.choose(kCommands, "a command"), words);
                   words.expect_end();
                 },
                 false);
  }

 private:
  void execute(std::string_view command, Words& words) {
    if (command == "OPEN") return open(words.take("a file's name"));
    if (command == "OBEY") return console_.obey(words.take("a file's name"), {".", home_.path()});
    if (command == "HELP") return console_.print(kHelp);
    if (command == "FILTER") return read_filter(words);
    if (command == "ENV")
      return console_.print(
          fmt::format("Current LogTrail   : {}\nCurrent Position   : {}\nFilters            : {}\n",
                      path_, position_, filters_.size()));
    if (command == "EXIT" || command == "QUIT") {
      console_.has_quit = true;
    } else if (command == "LOG") {
      words.accept("TO");
      console_.transcript_path = words.accept("STOP") ? "" : words.take("a file's name");
    } else if (command == "DECRYPT") {
      words.take_rest();
      console_.print("Files are decrypted with the keys of the home that --home names.\n");
    } else if (command == "RECLEN") {
      display_.longest_value = words.number("a length");
    } else if (command == "GHDR" || command == "DETAIL" || command == "FILEHEADER" ||
               command.ends_with("TOKEN")) {
      const std::string_view setting = words.choose({"ON", "OFF", "DATA", "DETAIL"}, "ON or OFF");
      (command == "DETAIL"       ? display_.columns
       : command == "FILEHEADER" ? shows_file_header_
       : command == "USERTOKEN"  ? display_.user_tokens
       : command == "GGSTOKEN"   ? display_.own_tokens
                                 : display_.header) = setting != "OFF";
      if (command == "DETAIL") display_.values = setting == "DATA";
    } else {
      move(command, words);
    }
  }

  void move(std::string_view command, Words& words) {
    if (!cursor_)
      throw Error("cannot do that", "no file is open", "OPEN one, as in OPEN dirdat/aa000000000");
    if (command == "NEXTTRAIL" || command == "NT")
      return open(fmt::format("{}{:09}", trail::trail_of_file(path_).value_or(path_),
                              cursor_->header().sequence + 1));
    if (command == "COUNT") return count(words.accept("DETAIL"));
    if (command.starts_with("POS")) return set_position(words);
    if (command == "N" || command == "NEXT" || command == "SKIP") {
      for (uint64_t left = words.at_end() ? 1 : words.number("a count");
           left > 0 && step(command != "SKIP");)
        --left;
    } else if (command == "SFH" || command == "SCANFORHEADER") {
      words.accept("PREV") ? show(find_before(shown_.value_or(position_)))
                           : show(find([](auto&) { return true; }));
    } else if (command == "SFET" || command == "SCANFORENDTRANS") {
      show(find([](const DumpedRecord& one) { return one.is_first; }));
    } else if (command == "SCANFORTIME") {
      show(find([time = words.time()](const DumpedRecord& one) { return one.time >= time; }));
    } else if (command == "SCANFORRBA") {
      position_ = words.number("an RBA");
      step(true);
    } else {
      show(find(of_type(command == "SCANFORTYPE" ? words.take("a type") : "Metadata")));
    }
  }

  void open(const std::string& written) {
    const std::string path = std::filesystem::exists(written) ? written : home_.resolve(written);
    if (!std::filesystem::is_regular_file(path)) throw os_error("cannot open " + written, ENOENT);
    cursor_ = std::make_unique<RecordCursor>(path, trail_keys(home_));
    path_ = path;
    position_ = 0;
    shown_.reset();
    console_.print("Current LogTrail is " +
                   std::filesystem::absolute(path).lexically_normal().string() + '\n');
  }

  void set_position(Words& words) {
    if (words.accept("REV") || words.accept("REVERSE")) {
      is_reverse_ = true;
    } else if (words.accept("FORWARD")) {
      is_reverse_ = false;
    } else if (!words.at_end()) {
      position_ = words.accept("FIRST")                         ? 0
                  : words.accept("EOF") || words.accept("LAST") ? std::filesystem::file_size(path_)
                                                                : words.number("an RBA");
      shown_.reset();
    }
    console_.print(
        fmt::format("Reading {} from RBA {}\n", is_reverse_ ? "in reverse" : "forward", position_));
  }

  void rewind() { cursor_ = std::make_unique<RecordCursor>(path_, trail_keys(home_)); }

  /// The first from the position on that passes the test and the filters.
  const DumpedRecord* find(const Test& test) {
    if (cursor_->offset() >= position_) rewind();
    while (const DumpedRecord* record = cursor_->next()) {
      if (record->offset >= position_ && passes(*record) && test(*record)) return record;
    }
    return nullptr;
  }

  const DumpedRecord* find_before(uint64_t offset) {
    std::optional<uint64_t> last;
    rewind();
    for (const DumpedRecord* record = nullptr;
         (record = cursor_->next()) != nullptr && record->offset < offset;) {
      if (passes(*record)) last = record->offset;
    }
    if (!last) return nullptr;
    position_ = *last;
    return find([](auto&) { return true; });
  }

  bool step(bool shows) {
    if (position_ == 0 && shows_file_header_ && !is_reverse_) {
      const trail::FileHeader& file = cursor_->header();
      console_.print(fmt::format(
          "\nFileHeader RBA 0\nTrail id  : {}\nSeqNo     : {}\nFollows   : {}\nEncrypted : {}\n",
          file.trail_id, file.sequence, file.resume, file.key.empty() ? "no" : file.key));
      position_ = 1;
      return true;
    }
    return show(
        is_reverse_ ? find_before(shown_.value_or(position_)) : find([](auto&) { return true; }),
        shows);
  }

  bool show(const DumpedRecord* record, bool prints = true) {
    if (record == nullptr) return false;
    if (prints) console_.print(to_text(*record, display_));
    shown_ = record->offset;
    position_ = record->offset + 1;
    return true;
  }

  static Test of_type(const std::string& type) {
    for (const RecordKind kind : {RecordKind::insert, RecordKind::update, RecordKind::remove,
                                  RecordKind::truncate, RecordKind::reshape}) {
      const auto known = record_type(kind);
      if (equal_ignoring_case(type, known.first) || equal_ignoring_case(type, to_string(kind)) ||
          type == std::to_string(known.second))
        return [known](const DumpedRecord& one) {
          return record_type(one.record.kind).second == known.second;
        };
    }
    throw Error("Invalid command", "that is no type of record",
                "choose Insert, Update, Delete, Truncate or Metadata");
  }

  void read_filter(Words& words) {
    if (words.accept("CLEAR")) return filters_.clear();
    if (words.accept("MATCH")) {
      needs_all_ = words.choose({"ALL", "ANY"}, "ALL or ANY") == "ALL";
      return;
    }
    const bool excludes = words.accept("EXCLUDE") || words.accept("EXC");
    words.accept("INCLUDE") || words.accept("INC");
    const std::string_view subject = words.choose(
        {"RECTYPE", "IOTYPE", "FILENAME", "ANSINAME", "STRING", "CSN"}, "what to filter by");
    Test test;
    if (subject == "CSN") {
      test = [csn = words.number("a CSN")](const DumpedRecord& one) { return one.csn == csn; };
    } else if (subject == "STRING") {
      test = [text = words.take("text")](const DumpedRecord& one) {
        return one.record.before.find(text) != text.npos ||
               one.record.after.find(text) != text.npos;
      };
    } else if (subject.ends_with("NAME")) {
      test = [name = words.take("a table")](const DumpedRecord& one) {
        return matches_wildcards(name, one.table->name.display(), true);
      };
    } else {
      test = of_type(words.take("a type"));
    }
    filters_.emplace_back(std::move(test), excludes);
  }

  [[nodiscard]] bool passes(const DumpedRecord& record) const {
    size_t wanted = 0;
    size_t met = 0;
    for (const auto& [test, excludes] : filters_) {
      const bool holds = test(record);
      if (excludes && holds) return false;
      wanted += excludes ? 0 : 1;
      met += holds ? 1 : 0;
    }
    return met == wanted || (met > 0 && !needs_all_);
  }

  void count(bool by_table) {
    std::map<std::string, std::map<std::string, uint64_t>> counts{{"", {}}};
    uint64_t records = 0;
    uint64_t bytes = 0;
    find([&](const DumpedRecord& one) {
      ++records;
      bytes += one.length;
      ++counts[""][record_type(one.record.kind).first];
      if (by_table) ++counts[one.table->name.display()][record_type(one.record.kind).first];
      return false;
    });
    console_.print(
        fmt::format("LogTrail {} has {} records\nTotal Data Bytes {:17}\n", path_, records, bytes));
    for (const auto& [table, types] : counts) {
      if (!table.empty()) console_.print('\n' + table + '\n');
      for (const auto& [type, number] : types)
        console_.print(fmt::format("{:<20} {:13}\n", type, number));
    }
  }

  const Home home_;
  Console console_;
  std::string path_;
  std::unique_ptr<RecordCursor> cursor_;
  uint64_t position_ = 0;
  std::optional<uint64_t> shown_;
  bool is_reverse_ = false;
  Display display_;
  bool shows_file_header_ = false;
  std::vector<std::pair<Test, bool>> filters_;  ///< True for one that excludes.
  bool needs_all_ = false;
};

}  // namespace

void run_logdump(const Home& home, const std::string& first_file) { Logdump(home).run(first_file); }

}  // namespace strait::shell
