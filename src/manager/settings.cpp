#include "manager/settings.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "manager/json_file.h"

namespace strait {

std::optional<PipelineSettings> load_settings(const Home& home) {
  PipelineSettings settings;
  const bool exists = read_json_file(home.files(), home.settings_path(), [&](const auto& json) {
    const auto text = [&](const char* key) { return json.at(key).template get<std::string>(); };
    settings = {text("id"),
                parse_database_url(text("source")),
                parse_database_url(text("target")),
                {json.at("tables"), json.at("exclude")},
                UnfitPolicy::parse(json.value("unfit", ""))};
  });
  if (!exists) return std::nullopt;
  // The id goes into the names of objects on both databases.
  if (settings.id.size() != 16 || settings.id.find_first_not_of("0123456789abcdef") < 16) {
    throw Error("cannot read " + home.settings_path(), "its id is not sixteen hex digits",
                "undo any edit to the id");
  }
  read_json_file(home.files(), home.passwords_path(), [&](const nlohmann::json& json) {
    if (json.contains("source")) settings.source.password = json.at("source").get<std::string>();
    if (json.contains("target")) settings.target.password = json.at("target").get<std::string>();
  });
  return settings;
}

PipelineSettings require_settings(const Home& home) {
  auto settings = load_settings(home);
  if (settings) return *settings;
  throw Error("there is no pipeline in " + home.path(),
              "`strait replicate` has not set one up there, or it was removed",
              "name its home with --home or STRAIT_HOME");
}

void save_settings(const Home& home, const PipelineSettings& settings) {
  auto passwords = nlohmann::json::object();
  if (settings.source.password) passwords["source"] = *settings.source.password;
  if (settings.target.password) passwords["target"] = *settings.target.password;
  if (passwords.empty()) {
    home.files().remove(home.passwords_path());
  } else {
    write_json_file(home.files(), home.passwords_path(), passwords);
  }
  write_json_file(home.files(), home.settings_path(),
                  {{"id", settings.id},
                   {"source", settings.source.text},
                   {"target", settings.target.text},
                   {"tables", settings.filter.include},
                   {"exclude", settings.filter.exclude},
                   {"unfit", settings.unfit.to_string()}});
}

DatabaseUrl with_stored_password(DatabaseUrl given, const DatabaseUrl& stored) {
  if (!given.password && given.text == stored.text) given.password = stored.password;
  return given;
}

SourceContext source_context(const Home& home, const PipelineSettings& settings, Ledger& ledger) {
  return {settings.id, &ledger, &home.files(), home.scratch_path()};
}

}  // namespace strait
