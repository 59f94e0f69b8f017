#include "manager/verification/repository.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "manager/file_ledger.h"
#include "manager/json_file.h"
#include "manager/secrets/credentials.h"
#include "manager/secrets/peers.h"

namespace strait::verification {
namespace {

/// The statements that lead to each version, from 1. A released entry never changes.
const std::vector<std::vector<const char*>>& migrations() {
  static const std::vector<std::vector<const char*>> steps{
      {"CREATE TABLE _strait_objects (kind text NOT NULL, name text NOT NULL, body text NOT NULL, "
       "PRIMARY KEY (kind, name))",
       "CREATE TABLE _strait_runs (id bigint PRIMARY KEY, job text NOT NULL, started bigint NOT "
       "NULL, "
       "has_ended integer NOT NULL, body text NOT NULL)",
       "CREATE INDEX _strait_runs_by_job ON _strait_runs (job, id)",
       "CREATE TABLE _strait_run_pairs (run bigint NOT NULL, group_name text NOT NULL, name text "
       "NOT NULL, "
       "body text NOT NULL, PRIMARY KEY (run, group_name, name))"}};
  return steps;
}

std::string embedded_path(const Home& home) { return home.results_path() + "/repository.db"; }

DatabaseUrl repository_url(const Registry& registry, const Home& home,
                           const ServerSettings& settings) {
  const std::string& given = settings.text(setting::kRepository);
  if (given.empty()) return registry.embedded_store(embedded_path(home));
  DatabaseUrl url = registry.resolve(given);
  const auto stored = CredentialStore(home, kDomain).find(setting::kRepository);
  if (stored && stored->user == url.text) url.password = stored->password;
  return url;
}

}  // namespace

Repository::Repository(const Registry& registry, const Home& home, const ServerSettings& settings)
    : registry_(registry), url_(repository_url(registry, home, settings)) {
  home.create_folders();
  home.files().create_directories(home.results_path());
  const std::string owner = identity_of(home).fingerprint();
  const FileTurn turn(home.files(), home.resolve("dirpcs/repository"));
  store_ = registry.open_store(url_);
  migrate(owner);
}

bool Repository::exists(const Home& home, const ServerSettings& settings) {
  return !settings.text(setting::kRepository).empty() || home.files().exists(embedded_path(home));
}

void Repository::migrate(const std::string& owner) {
  const std::string failure = "cannot use the repository " + url_.text;
  transact([&](Store& store) {
    store.query(
        "CREATE TABLE IF NOT EXISTS _strait_repository (version integer NOT NULL, "
        "home text NOT NULL, last_run bigint NOT NULL)",
        {});
    Rows rows = store.query("SELECT version, home FROM _strait_repository", {});
    if (rows.empty())
      rows = store.query("INSERT INTO _strait_repository VALUES (0, '', 0) RETURNING version, home",
                         {});
    const size_t version = std::stoul(rows[0][0]);
    if (version > migrations().size()) {
      throw Error(failure,
                  fmt::format("it has version {}, and this release reads up to {}", version,
                              migrations().size()),
                  "run the release of Strait that wrote it");
    }
    if (version == migrations().size() && rows[0][1] == owner) return;
    // Two servers would run each other's jobs, without each other's passwords.
    if (!rows[0][1].empty() && rows[0][1] != owner) {
      throw Error(failure, "it belongs to another home",
                  "use a database of its own; or if that home is gone, run UPDATE "
                  "_strait_repository SET home = ''");
    }
    for (size_t step = version; step < migrations().size(); ++step) {
      for (const char* statement : migrations()[step]) store.query(statement, {});
    }
    store.query("UPDATE _strait_repository SET version = $1, home = $2",
                {std::to_string(migrations().size()), owner});
  });
}

void Repository::use(const std::function<void(Store&)>& work) {
  constexpr int kMostTries = 6;
  const std::lock_guard lock(mutex_);
  for (int tries = 1;; ++tries) {
    try {
      if (!store_) store_ = registry_.open_store(url_);
      return work(*store_);
    } catch (const Error& error) {
      store_.reset();  // Which also rolls back.
      if (!error.is_transient() || tries == kMostTries) throw;
      system_clock().sleep(std::chrono::milliseconds(50 << tries), {});
    }
  }
}

Repository::Rows Repository::query(const std::string& sql, const Store::Texts& arguments) {
  Rows rows;
  use([&](Store& store) { rows = store.query(sql, arguments); });
  return rows;
}

void Repository::transact(const std::function<void(Store&)>& work) {
  use([&](Store& store) {
    store.query("BEGIN", {});
    work(store);
    store.query("COMMIT", {});
  });
}

template <typename Record>
std::vector<Record> Repository::records(const std::string& sql, const Store::Texts& arguments) try {
  std::vector<Record> found;
  for (const Store::Texts& row : query(sql, arguments))
    found.push_back(nlohmann::json::parse(row[0]).get<Record>());
  return found;
} catch (const nlohmann::json::exception&) {
  throw Error("cannot use the repository " + url_.text, "a record is not as Strait wrote it",
              "restore it from a backup");
}

Configuration Repository::configuration() {
  Configuration stored;
  const std::function<void(XmlElement&)> forget_lines = [&](XmlElement& element) {
    element.line = 0;
    std::ranges::for_each(element.children, forget_lines);
  };
  for (const Store::Texts& row : query("SELECT kind, name, body FROM _strait_objects"))
    forget_lines(stored.objects[row[0]][row[1]] =
                     parse_xml(row[2], "the stored " + row[0] + ' ' + row[1]));
  return stored;
}

void Repository::save(const Configuration& before, const Configuration& after) {
  transact([&](Store& store) {
    for (const char* kind : kObjectKinds) {
      for (const XmlElement* object : before.all(kind)) {
        if (after.find(kind, (*object)["name"]) != nullptr) continue;
        store.query("DELETE FROM _strait_objects WHERE kind = $1 AND name = $2",
                    {kind, (*object)["name"]});
      }
      for (const XmlElement* object : after.all(kind)) {
        const XmlElement* old = before.find(kind, (*object)["name"]);
        const std::string body = to_xml(*object);
        if (old != nullptr && to_xml(*old) == body) continue;
        std::ignore = parse_xml(body, "the " + object->name + ' ' +
                                          (*object)["name"]);  // It may have outgrown the limits.
        store.query(
            "INSERT INTO _strait_objects VALUES ($1, $2, $3) "
            "ON CONFLICT (kind, name) DO UPDATE SET body = excluded.body",
            {kind, (*object)["name"], body});
      }
    }
  });
}

uint64_t Repository::new_run_id() {
  return std::stoull(
      query("UPDATE _strait_repository SET last_run = last_run + 1 RETURNING last_run")[0][0]);
}

void Repository::save(const Run& run) {
  query(
      "INSERT INTO _strait_runs VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE "
      "SET started = excluded.started, has_ended = excluded.has_ended, body = excluded.body",
      {std::to_string(run.id), run.request.job, std::to_string(run.started),
       run.has_ended() ? "1" : "0", json_report(run)});
}

void Repository::save(uint64_t run, const PairResult& pair) {
  query(
      "INSERT INTO _strait_run_pairs VALUES ($1, $2, $3, $4) "
      "ON CONFLICT (run, group_name, name) DO UPDATE SET body = excluded.body",
      {std::to_string(run), pair.group, pair.name, json_report(pair)});
}

void Repository::erase_run(uint64_t id) {
  transact([&](Store& store) {
    store.query("DELETE FROM _strait_run_pairs WHERE run = $1", {std::to_string(id)});
    store.query("DELETE FROM _strait_runs WHERE id = $1", {std::to_string(id)});
  });
}

Run Repository::run(uint64_t id) {
  auto found = records<Run>("SELECT body FROM _strait_runs WHERE id = $1", {std::to_string(id)});
  if (!found.empty()) return std::move(found.front());
  throw Error(fmt::format("cannot find run {}", id), "the repository has none with that number",
              "list them with `strait vericom -runs`");
}

std::vector<Run> Repository::runs(const std::string& job, uint64_t most) {
  return records<Run>(
      "SELECT body FROM _strait_runs WHERE $1 IN (job, '') ORDER BY id DESC LIMIT $2",
      {job, std::to_string(most)});
}

std::vector<Run> Repository::open_runs() {
  return records<Run>("SELECT body FROM _strait_runs WHERE has_ended = 0 ORDER BY id", {});
}

std::vector<Run> Repository::old_runs(const std::string& job, UnixMicros time, uint64_t kept) {
  return records<Run>(
      "SELECT body FROM (SELECT body, started, row_number() OVER (ORDER BY id DESC) AS age "
      "FROM _strait_runs WHERE job = $1 AND has_ended = 1) AS ended "
      "WHERE age > 1 AND (started < CAST($2 AS bigint) OR age > CAST($3 AS bigint))",
      {job, std::to_string(time), std::to_string(kept)});
}

std::vector<PairResult> Repository::pairs(uint64_t run) {
  return records<PairResult>(
      "SELECT body FROM _strait_run_pairs WHERE run = $1 ORDER BY group_name, name",
      {std::to_string(run)});
}

}  // namespace strait::verification
