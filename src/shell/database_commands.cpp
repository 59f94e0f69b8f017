// DBLOGIN, and the commands that act on its database.

#include <array>

#include "manager/admin/sources.h"
#include "manager/groups/status_tables.h"
#include "manager/secrets/credentials.h"
#include "shell/session.h"

namespace strait::shell {
namespace {

using Columns = TableLogging::Columns;

void log_in(const Call& call) {
  Words& words = call.words;
  Session& session = call.session;
  // After a login that fails, no command may act on the database before it.
  call.site.login.reset();
  Login login;
  do {
    const std::string_view option =
        words.choose({"SOURCEDB", "TARGETDB", "USERID", "PASSWORD", "USERIDALIAS", "DOMAIN",
                      "ENCRYPTKEY", "SYSDBA", "BLOWFISH", "AES128", "AES192", "AES256"},
                     "an option of DBLOGIN");
    if (option.ends_with("DB")) {
      const std::string database = words.take("a database");
      (database.find(':') < database.find('@') ? login.url : login.named.database) = database;
    } else if (option == "USERID") {
      set_user(login, words.take("a user's name"));
    } else if (option == "PASSWORD") {
      login.password = words.take("a password");
    } else if (option == "USERIDALIAS" || option == "DOMAIN") {
      (option == "DOMAIN" ? login.domain : login.alias) = words.take("a name");
    } else if (option == "ENCRYPTKEY") {
      login.password_key = words.accept("DEFAULT") ? "" : words.take("a key's name");
    }
  } while (!words.at_end());
  if (!login.named.user.empty() && !login.password) login.password = session.console.ask_password();
  const DatabaseUrl url = open_login(call.site.registry, call.site.home, login, "DBLOGIN");
  const auto target = call.site.registry.open_target(url, {});
  std::ignore = target->list_tables();
  const SessionFacts facts = target->facts();
  session.login_name = facts.user.empty() ? facts.database : facts.user + '@' + facts.database;
  call.site.login = url;
  session.say("Successfully logged into database.");
}

void list_tables(const Call& call) {
  const TablePattern pattern =
      call.words.at_end() ? TablePattern{.table = {"*"}} : call.table_pattern();
  size_t count = 0;
  for (const ListedTable& table :
       call.site.registry.open_inspector(call.site.database(), {})->list_tables()) {
    if (!pattern.matches(
            {table.name.schema.empty() ? pattern.schema.text : table.name.schema, table.name.name},
            false))
      continue;
    call.session.say("{}", table.name.display());
    ++count;
  }
  call.session.say("\nFound {} tables matching list criteria.", count);
}

void trandata(const Call& call) {
  Words& words = call.words;
  TablePattern tables = call.table_pattern();
  if (call.object == "SCHEMATRANDATA") tables = {tables.schema, tables.table, {"*"}};
  Columns columns = call.verb == "ADD" ? Columns::key : Columns::none;
  while (!words.at_end()) {
    const std::string_view option = words.peek().starts_with("COLS(")
                                        ? "COLS"
                                        : words.choose({"ALLCOLS", "COLS", "NOKEY", "KEYCOLSONLY",
                                                        "NOSCHEDULINGCOLS", "PREPARECSN"},
                                                       "an option of TRANDATA");
    if (option == "COLS") words.take_rest();
    if (option == "PREPARECSN")
      words.accept("WAIT") || words.accept("NOWAIT") || words.accept("LOCK") ||
          words.accept("NONE");
    // A log has the key or the whole row, so whatever asks for more gets the latter.
    if (call.verb == "ADD" && (option == "ALLCOLS" || option == "COLS" || option == "NOKEY"))
      columns = Columns::all;
  }
  const bool asks = call.verb == "INFO";
  for (const TableLogging& logged :
       asks ? table_logging(call.site, tables) : set_table_logging(call.site, tables, columns)) {
    call.session.say("Logging of supplemental log data {}{} for table {}.", asks ? "is " : "",
                     logged.columns == Columns::none ? "disabled" : "enabled",
                     logged.table.display());
    if (logged.columns != Columns::none)
      call.session.say("Columns supplementally logged for table {}: {}.", logged.table.display(),
                       logged.columns == Columns::all ? "ALL" : "KEY");
  }
}

void checkpoint_table(const Call& call) {
  const Session& session = call.session;
  const std::string written =
      call.words.at_end() ? call.site.home.globals().checkpoint_table : call.words.take("");
  call.words.expect_end();
  if (written.empty())
    throw Error("Invalid command", "it names no table, and neither does GLOBALS",
                "name it, as in ogg.checkpoints");
  const auto target = call.site.registry.open_target(call.site.database(), {});
  StatusSchema schema(call.site.home, *target);
  const TableName table = schema.name_of(written);
  const bool exists = schema.has_checkpoint_table(table);
  if (exists == (call.verb == "ADD"))
    throw Error(fmt::format("Checkpoint table {} {}", written,
                            exists ? "already exists" : "does not exist"),
                "see LIST TABLES", "check its name");
  if (call.verb == "ADD") {
    schema.add_checkpoint_table(table);
    session.say("Successfully created checkpoint table {}.", written);
  } else if (call.verb == "DELETE") {
    if (!call.confirm("Are you sure you want to delete this checkpoint table")) return;
    schema.drop_checkpoint_table(table);
    session.say("Successfully deleted checkpoint table {}.", written);
  } else if (call.verb == "CLEANUP") {
    schema.clean_checkpoint_table(table);
    session.say("Cleanup completed.");
  } else {
    session.say("Checkpoint table {} exists, and is up to date.", written);
  }
}

void heartbeat_table(const Call& call) {
  Words& words = call.words;
  const auto target = call.site.registry.open_target(call.site.database(), {});
  StatusSchema schema(call.site.home, *target);
  const std::optional<HeartbeatSettings> stored = schema.heartbeat_settings();
  const std::string name = schema.heartbeat_table().display();
  if (!stored && call.verb != "ADD")
    throw Error("Heartbeat table " + name + " does not exist", "this home has not added it",
                "ADD HEARTBEATTABLE");
  HeartbeatSettings settings = stored.value_or(HeartbeatSettings());
  while (!words.at_end()) {
    const std::string_view option =
        words.choose({"FREQUENCY", "RETENTION_TIME", "PURGE_FREQUENCY", "TARGETONLY"},
                     "an option of HEARTBEATTABLE");
    if (option == "TARGETONLY") continue;
    (option == "FREQUENCY"        ? settings.frequency_seconds
     : option == "RETENTION_TIME" ? settings.retention_days
                                  : settings.purge_days) = words.number("a number", 0, 100'000);
  }
  if (call.verb == "DELETE") {
    schema.drop_heartbeat();
    return call.session.say("Successfully dropped heartbeat table {}.", name);
  }
  if (call.verb != "INFO") schema.set_heartbeat(settings);
  call.session.say(
      "HEARTBEAT table {} exists.\nFrequency interval: {} seconds.\nPurge frequency interval: {} "
      "days.\nRetention time: {} days.",
      name, settings.frequency_seconds, settings.purge_days, settings.retention_days);
}

void snapshot(const Call& call) {
  Session& session = call.session;
  call.words.expect_end();
  session.snapshot.reset();
  unsetenv("STRAIT_CSN");
  unsetenv("STRAIT_SNAPSHOT");
  if (call.verb == "RELEASE") return session.say("Snapshot released.");
  session.snapshot = export_snapshot(call.site);
  const std::string name = session.snapshot->exported_name();
  session.say("CSN                  {}", session.snapshot->csn());
  setenv("STRAIT_CSN", std::to_string(session.snapshot->csn()).c_str(), 1);
  if (name.empty()) {
    session.snapshot.reset();
    return session.say(
        "This database cannot share a snapshot. Copy with SOURCEISTABLE, which reports its own "
        "CSN.");
  }
  setenv("STRAIT_SNAPSHOT", name.c_str(), 1);
  session.say(
      "Snapshot             {0}\n\nUntil RELEASE SNAPSHOT or EXIT, `pg_dump --snapshot={0}` copies "
      "as of that CSN.",
      name);
}

constexpr auto kCommands = std::to_array<Command>({
    {"DBLOGIN", "-",
     "[SOURCEDB {URL | name}] [USERID user [, PASSWORD password] | USERIDALIAS alias [DOMAIN "
     "domain]]",
     "Chooses the database of the commands below", log_in},
    {"LIST", "TABLES", "[tables]", "Lists its tables", list_tables},
    {"ADD DELETE INFO", "TRANDATA SCHEMATRANDATA", "{tables | schema} [ALLCOLS]",
     "Has the source keep its log of these tables for the home's Extracts, with keys or whole old "
     "rows",
     trandata},
    {"EXPORT RELEASE", "SNAPSHOT", "",
     "Gives the current CSN and a snapshot for pg_dump, also as $STRAIT_CSN and $STRAIT_SNAPSHOT",
     snapshot},
    {"ADD INFO CLEANUP UPGRADE DELETE", "CHECKPOINTTABLE", "[table]",
     "The table in which Replicats show their checkpoints", checkpoint_table},
    {"ADD ALTER INFO DELETE", "HEARTBEATTABLE",
     "[FREQUENCY seconds] [, RETENTION_TIME days] [, PURGE_FREQUENCY days]",
     "The tables and views in which Replicats show the lag from end to end", heartbeat_table},
});

}  // namespace

std::span<const Command> database_commands() { return kCommands; }

}  // namespace strait::shell
