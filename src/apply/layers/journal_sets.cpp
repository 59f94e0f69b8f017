#include "apply/layers/journal_sets.h"

#include <fmt/format.h>

#include <algorithm>

#include "mapping/layer.h"

namespace strait {
namespace {

constexpr const char* kSetTable = "SNP_CDC_SET";
constexpr const char* kSubscriberTable = "SNP_CDC_SUBS";
constexpr const char* kMemberTable = "SNP_CDC_SET_TABLE";
constexpr const char* kLockedView = "JV$";
constexpr const char* kWholeView = "JV$D";
constexpr int kLongestSetName = 50;
constexpr int kLongestTableName = 128;
constexpr int64_t kJournalVersion = 1;

}  // namespace

TableName copy_of_journal(TableName journal) {
  journal.name.erase(0, std::string_view(kJournalPrefix).size());
  return journal;
}

JournalSets::JournalSets(Target& target)
    : target_(target),
      traits_(target.traits()),
      sets_(traits_.spelling.quoted(name_of(kSetTable))),
      subscribers_(traits_.spelling.quoted(name_of(kSubscriberTable))),
      members_(traits_.spelling.quoted(name_of(kMemberTable))) {}

TableName JournalSets::name_of(const char* table) const {
  return {traits_.default_schema.value_or(""), traits_.spelling.plain(table)};
}

TableName JournalSets::view_of(const TableName& journal, const char* prefix) const {
  return {journal.schema, traits_.spelling.plain(prefix) + copy_of_journal(journal).name};
}

void JournalSets::create_tables() {
  const auto column = [&](const char* name, ColumnType type) {
    return Column{0, traits_.spelling.plain(name), std::move(type), false};
  };
  const Column set = column("CDC_SET_NAME", text_type(kLongestSetName));
  create_own_table(target_, name_of(kSubscriberTable),
                   {set, column("CDC_SUBSCRIBER", text_type(kLongestSetName)),
                    column("MIN_WINDOW_ID", number_type()), column("MAX_WINDOW_ID", number_type())},
                   2);
  create_own_table(target_, name_of(kMemberTable),
                   {column("JRN_SCHEMA", text_type(kLongestTableName)),
                    column("JRN_TABLE", text_type(kLongestTableName)), set},
                   2);
  create_own_table(
      target_, name_of(kSetTable),
      {set, column("CUR_WINDOW_ID", number_type()), column("LAST_WINDOW_ID", number_type()),
       column("FORMAT_VERSION", number_type())},
      1);
}

void JournalSets::create_view(const TableName& view, const std::string& set,
                              const TableName& journal, const TableSchema& source, bool is_locked) {
  const SqlSpelling& spelling = traits_.spelling;
  std::vector<std::string> columns;
  columns.reserve(source.columns.size());
  for (const Column& column : source.columns)
    columns.push_back("j." + spelling.quoted(column.name));
  // Without a key, no row stands for an earlier one.
  std::vector<std::string> key(source.key.empty() ? 1 : 0, "j.WINDOW_ID");
  for (const ColumnIndex i : source.key) key.push_back(columns[i]);
  run_sql(target_, R"(
CREATE VIEW @1 AS SELECT j.JRN_FLAG, j.JRN_SUBSCRIBER, j.JRN_DATE, j.WINDOW_ID, @2
FROM (SELECT j.JRN_FLAG, s.CDC_SUBSCRIBER AS JRN_SUBSCRIBER, j.JRN_DATE, j.WINDOW_ID, @2,
        row_number() OVER (PARTITION BY s.CDC_SUBSCRIBER, @3 ORDER BY j.WINDOW_ID DESC) AS JRN_AGE
      FROM @4 j JOIN @5 s ON s.CDC_SET_NAME = '@6' AND j.WINDOW_ID > s.MIN_WINDOW_ID@7) j
WHERE j.JRN_AGE = 1)",
          {spelling.quoted(view), fmt::format("{}", fmt::join(columns, ", ")),
           fmt::format("{}", fmt::join(key, ", ")), spelling.quoted(journal), subscribers_, set,
           is_locked ? " AND j.WINDOW_ID <= s.MAX_WINDOW_ID" : ""});
}

void JournalSets::publish(const std::string& set, const TableName& journal,
                          const TableSchema& source) {
  create_tables();
  if (run_sql(target_, "SELECT 1 FROM @1 WHERE CDC_SET_NAME = ?", {sets_}, {set}).empty())
    run_sql(target_, "INSERT INTO @1 VALUES (?, 0, 0, @2)",
            {sets_, std::to_string(kJournalVersion)}, {set});
  // It may come from another set.
  run_sql(target_,
          "UPDATE @1 SET LAST_WINDOW_ID = @2 WHERE CDC_SET_NAME = ? AND LAST_WINDOW_ID < @2",
          {sets_, std::to_string(number_in(run_sql(target_, "SELECT max(WINDOW_ID) FROM @1",
                                                   {traits_.spelling.quoted(journal)})))},
          {set});
  withdraw(journal);
  create_view(view_of(journal, kLockedView), set, journal, source, true);
  create_view(view_of(journal, kWholeView), set, journal, source, false);
  run_sql(target_, "INSERT INTO @1 VALUES (?, ?, ?)", {members_},
          {journal.schema, journal.name, set});
}

void JournalSets::withdraw(const TableName& journal) {
  const std::string table = copy_of_journal(journal).name;
  const std::string letter = traits_.spelling.plain("D");
  for (const std::string& other :
       {letter + table, table.starts_with(letter) ? table.substr(1) : ""}) {
    const TableName namesake =
        layer_table(Layer::journal, {journal.schema, other}, traits_.spelling);
    if (other.empty() || !target_.describe(namesake)) continue;
    throw Error(
        "cannot keep the journal " + journal.display(),
        fmt::format("one of its views would have the name of one of {}", namesake.display()),
        "give one of the two tables a JOURNAL statement with another TARGET");
  }
  for (const char* prefix : {kLockedView, kWholeView})
    run_sql(target_, "DROP VIEW IF EXISTS @1", {traits_.spelling.quoted(view_of(journal, prefix))});
  if (target_.describe(name_of(kMemberTable)))
    run_sql(target_, "DELETE FROM @1 WHERE JRN_SCHEMA = ? AND JRN_TABLE = ?", {members_},
            {journal.schema, journal.name});
}

std::optional<std::string> JournalSets::set_of(const TableName& journal) {
  if (!target_.describe(name_of(kMemberTable))) return std::nullopt;
  const auto row =
      run_sql(target_, "SELECT CDC_SET_NAME FROM @1 WHERE JRN_SCHEMA = ? AND JRN_TABLE = ?",
              {members_}, {journal.schema, journal.name});
  return row.empty() ? std::nullopt : row.front().bytes;
}

int64_t JournalSets::claim(const std::string& set) {
  // A write is the one lock that every engine has, and one that changes the row is then read back.
  run_sql(target_, "UPDATE @1 SET LAST_WINDOW_ID = LAST_WINDOW_ID + 1 WHERE CDC_SET_NAME = ?",
          {sets_}, {set});
  const auto row =
      run_sql(target_, "SELECT LAST_WINDOW_ID, FORMAT_VERSION FROM @1 WHERE CDC_SET_NAME = ?",
              {sets_}, {set});
  if (row.empty()) {
    throw Error("cannot write to the journals of the set " + set, sets_ + " has no row for it",
                "restore that row, or reload the set's tables");
  }
  if (number_in(row, 1) > kJournalVersion) throw state_too_new(number_in(row, 1));
  return number_in(row) - 1;
}

void JournalSets::set_last(const std::string& set, int64_t last) {
  run_sql(target_, "UPDATE @1 SET LAST_WINDOW_ID = @2 WHERE CDC_SET_NAME = ?",
          {sets_, std::to_string(last)}, {set});
}

void JournalSets::require_set(const std::string& set) {
  const auto row =
      target_.describe(name_of(kSetTable))
          ? run_sql(target_, "SELECT FORMAT_VERSION FROM @1 WHERE CDC_SET_NAME = ?", {sets_}, {set})
          : std::vector<SqlField>();
  if (number_in(row) > kJournalVersion) throw state_too_new(number_in(row));
  if (!row.empty()) return;
  throw Error("there is no set of journals named " + set,
              "nothing has been journalled into it in that database",
              "run `strait replicate` with --journal, or name another set with --set");
}

void JournalSets::require_subscriber(const std::string& set, const std::string& subscriber) {
  require_set(set);
  if (!run_sql(target_, "SELECT 1 FROM @1 WHERE CDC_SET_NAME = ? AND CDC_SUBSCRIBER = ?",
               {subscribers_}, {set, subscriber})
           .empty())
    return;
  throw Error("there is no subscriber " + subscriber,
              fmt::format("the set {} has none of that name", set),
              "check its letter case, or add it with `strait journal subscribe`");
}

JournalSets::Set JournalSets::describe(const std::string& set) {
  require_set(set);
  const auto ids =
      run_sql(target_, "SELECT LAST_WINDOW_ID, CUR_WINDOW_ID FROM @1 WHERE CDC_SET_NAME = ?",
              {sets_}, {set});
  Set found{number_in(ids), number_in(ids, 1)};
  for (;;) {
    const auto row = run_sql(target_,
                             "SELECT CDC_SUBSCRIBER, MIN_WINDOW_ID, MAX_WINDOW_ID FROM @1 WHERE "
                             "CDC_SET_NAME = ? ORDER BY 1 LIMIT 1 OFFSET @2",
                             {subscribers_, std::to_string(found.subscribers.size())}, {set});
    if (row.empty()) return found;
    found.subscribers.push_back({row[0].bytes.value_or(""), number_in(row, 1), number_in(row, 2)});
  }
}

void JournalSets::subscribe(const std::string& set, const std::string& subscriber) {
  if (subscriber.empty() || std::ssize(subscriber) > kLongestSetName) {
    throw Error("cannot add the subscriber", "its name is empty, or longer than 50 bytes",
                "give it another name");
  }
  if (const Set known = describe(set);
      std::ranges::count(known.subscribers, subscriber, &Subscriber::name) > 0)
    return;
  // Under the set's lock, so that no purge passes the place where it starts.
  run_sql(target_, "BEGIN", {});
  const int64_t last = claim(set);
  set_last(set, last);
  run_sql(target_, "INSERT INTO @1 VALUES (?, ?, @2, @2)", {subscribers_, std::to_string(last)},
          {set, subscriber});
  run_sql(target_, "COMMIT", {});
}

void JournalSets::unsubscribe(const std::string& set, const std::string& subscriber) {
  require_subscriber(set, subscriber);
  run_sql(target_, "DELETE FROM @1 WHERE CDC_SET_NAME = ? AND CDC_SUBSCRIBER = ?", {subscribers_},
          {set, subscriber});
}

void JournalSets::extend(const std::string& set) {
  require_set(set);
  run_sql(target_, "UPDATE @1 SET CUR_WINDOW_ID = LAST_WINDOW_ID WHERE CDC_SET_NAME = ?", {sets_},
          {set});
}

void JournalSets::lock(const std::string& set, const std::string& subscriber) {
  require_subscriber(set, subscriber);
  run_sql(target_,
          "UPDATE @1 SET MAX_WINDOW_ID = @2 WHERE CDC_SET_NAME = ? AND CDC_SUBSCRIBER = ? AND "
          "MAX_WINDOW_ID = MIN_WINDOW_ID AND MIN_WINDOW_ID < @2",
          {subscribers_, std::to_string(describe(set).current)}, {set, subscriber});
}

void JournalSets::unlock(const std::string& set, const std::string& subscriber) {
  require_subscriber(set, subscriber);
  run_sql(
      target_,
      "UPDATE @1 SET MIN_WINDOW_ID = MAX_WINDOW_ID WHERE CDC_SET_NAME = ? AND CDC_SUBSCRIBER = ?",
      {subscribers_}, {set, subscriber});
}

int64_t JournalSets::purge(const std::string& set) {
  // In this order: one that subscribes between the two starts at `last` or later.
  const int64_t last = describe(set).last;
  const int64_t consumed = std::min(
      last, number_in(run_sql(
                target_, "SELECT coalesce(min(MIN_WINDOW_ID), @2) FROM @1 WHERE CDC_SET_NAME = ?",
                {subscribers_, std::to_string(last)}, {set})));
  for (size_t done = 0;; ++done) {
    const auto row =
        run_sql(target_,
                "SELECT JRN_SCHEMA, JRN_TABLE FROM @1 WHERE CDC_SET_NAME = ? ORDER BY 1, 2 "
                "LIMIT 1 OFFSET @2",
                {members_, std::to_string(done)}, {set});
    if (row.empty()) return consumed;
    const TableName journal{row[0].bytes.value_or(""), row[1].bytes.value_or("")};
    if (target_.describe(journal))
      run_sql(target_, "DELETE FROM @1 WHERE WINDOW_ID <= @2",
              {traits_.spelling.quoted(journal), std::to_string(consumed)});
  }
}

}  // namespace strait
