#include "connectors/kafka/handler_properties.h"

#include <fmt/core.h>

#include <array>
#include <filesystem>

#include "base/text.h"
#include "connectors/kafka/java_properties.h"
#include "connectors/messages/goldengate.h"

namespace strait::kafka {
namespace {

namespace fs = std::filesystem;

/// Options that Strait has no other value for. Null where no value changes a message.
constexpr std::array<std::pair<const char*, const char*>, 14> kOneValue{{
    {"format", "json"},
    {"mode", "op"},
    {"format.insertopkey", "I"},
    {"format.updateopkey", "U"},
    {"format.deleteopkey", "D"},
    {"format.truncateopkey", "T"},
    {"format.prettyprint", "false"},
    {"format.encoding", "UTF-8"},
    {"format.jsondelimiter", ""},
    {"format.generateschema", nullptr},
    {"format.schemadirectory", nullptr},
    {"schematopicname", nullptr},
    {"blockingsend", nullptr},
    {"includetokens", "false"},
}};

Error unsupported(const std::string& path, const std::string& what, std::string remedy) {
  return {"cannot use " + path, what + " is not supported", std::move(remedy)};
}

/// Java looks for it on the class path, which mostly is dirprm.
std::string find_file(const std::string& name, const std::string& beside, const std::string& home) {
  std::error_code ignored;
  const fs::path in_home = fs::absolute(fs::path(home) / name, ignored);
  return exists(in_home, ignored) ? in_home : fs::absolute(beside, ignored).parent_path() / name;
}

}  // namespace

std::optional<std::string> url_of_handler(const std::string& path, const std::string& home) {
  Properties all = read_properties(path, Escapes::java);
  const std::string handler = all["gg.handlerlist"];
  if (handler.empty() || handler.find(',') != handler.npos)
    throw Error("cannot use " + path, "its gg.handlerlist does not name one handler",
                "give each handler a Replicat of its own");
  const std::string prefix = "gg.handler." + handler + '.';
  Properties options;
  for (const auto& [name, value] : all) {
    if (name.starts_with(prefix)) options[ascii_lower(name.substr(prefix.size()))] = value;
    if (name.starts_with("gg.format.") || name.starts_with("gg.schemareplace"))
      throw unsupported(path, name, "take it out");
  }
  const auto take = [&](const char* name, const char* usual = "") {
    const auto taken = options.extract(name);
    return taken ? taken.mapped() : std::string(usual);
  };
  if (!equal_ignoring_case(take("type"), "kafka")) return std::nullopt;
  options.emplace("format", "xml");
  for (const auto& [name, only] : kOneValue) {
    const std::string value = take(name, only != nullptr ? only : "");
    if (only != nullptr && !equal_ignoring_case(value, only))
      throw unsupported(path, fmt::format("{}{}={}", prefix, name, value),
                        fmt::format("set it to '{}'", only));
  }

  std::string meta = take("format.metacolumnstemplate", messages::kClassicMetaColumns);
  if (equal_ignoring_case(take("format.includeprimarykeys"), "true"))
    meta += ",${primarykeycolumns[primary_keys]}";
  if (equal_ignoring_case(take("format.includetokens"), "true")) meta += ",${alltokens[tokens]}";
  const std::string producer =
      find_file(take("kafkaproducerconfigfile", "kafka-producer-default.properties"), path, home);
  const Properties query{
      {"config", producer},
      {"meta", meta},
      {"topic", take("topicmappingtemplate", take("topicname", "${tableName}").c_str())},
      {"key", take("keymappingtemplate", "${primaryKeys}")},
      {"strings", take("format.treatallcolumnsasstrings", "false")},
      {"iso_time", take("format.iso8601format", "true")}};
  if (!options.empty()) throw unsupported(path, prefix + options.begin()->first, "take it out");
  std::string brokers = read_properties(producer)["bootstrap.servers"];
  std::erase(brokers, ' ');
  std::string url = fmt::format("kafka://{}/{}?envelope=goldengate", brokers, handler);
  for (const auto& [name, value] : query) url += '&' + name + '=' + percent_encode(value);
  return url;
}

}  // namespace strait::kafka
