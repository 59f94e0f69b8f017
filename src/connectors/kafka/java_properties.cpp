#include "connectors/kafka/java_properties.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <utility>

#include "base/crypto.h"
#include "base/file_system.h"
#include "base/text.h"

namespace strait::kafka {
namespace {

constexpr size_t kLargestPropertiesFile = 1 << 20;

/// They tune Java's client, and have no bearing on what is written.
constexpr std::array kForJavaAlone{
    "key.serializer",     "value.serializer",      "buffer.memory",           "max.block.ms",
    "max.request.size",   "send.buffer.bytes",     "receive.buffer.bytes",    "client.dns.lookup",
    "ssl.protocol",       "ssl.enabled.protocols", "ssl.truststore.password", "ssl.keystore.type",
    "delivery.timeout.ms"};

/// What stands in quotes after `name=`.
std::optional<std::string> jaas_option(const std::string& text, const std::string& name) {
  const size_t open = text.find_first_of("\"'", text.find(name));
  if (open == text.npos) return std::nullopt;
  return text.substr(open + 1, text.find(text[open], open + 1) - open - 1);
}

/// Nullopt for a \u of Java's without four hex digits, or for half of a surrogate pair.
std::optional<std::string> unescaped(std::string_view text, Escapes escapes) {
  const bool is_java = escapes == Escapes::java;
  std::string plain;
  std::string units;  // UTF-16, as a character may take two escapes.
  while (!text.empty()) {
    if (is_java && text.starts_with("\\u")) {
      const auto unit = crypto::from_hex(text.substr(2, 4));
      if (!unit || unit->size() != 2) return std::nullopt;
      units += *unit;
      text.remove_prefix(6);
      if (text.starts_with("\\u")) continue;
      const auto characters = to_utf8("UTF-16BE", std::exchange(units, {}));
      if (!characters || characters->find('\0') != characters->npos) return std::nullopt;
      plain += *characters;
      continue;
    }
    const bool is_escape = text.size() > 1 && text.front() == '\\' &&
                           (is_java || std::string_view(":=#!\\").find(text[1]) != text.npos);
    const char next = text[is_escape ? 1 : 0];
    const size_t control = is_escape ? std::string_view("tnrf").find(next) : text.npos;
    plain += control == text.npos ? next : "\t\n\r\f"[control];
    text.remove_prefix(is_escape ? 2 : 1);
  }
  return plain;
}

bool is_continued(std::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

}  // namespace

Properties read_properties(const std::string& path, Escapes escapes) {
  std::optional<std::string> text = read_file(local_file_system(), path);
  if (!text)
    throw Error("cannot read " + path, "there is no such file", "check the path",
                ErrorCode{.native = ENOENT});
  if (text->size() > kLargestPropertiesFile || !is_utf8(*text) || text->find('\0') != text->npos)
    throw Error("cannot read " + path, "it is not UTF-8 text of up to 1 MiB", "save it so");
  tidy_saved_text(*text);
  Properties properties;
  std::string line;
  size_t number = 0;
  for (const absl::string_view part : absl::StrSplit(*text += '\n', '\n')) {
    ++number;
    const std::string stripped(absl::StripAsciiWhitespace(part));
    line += stripped;
    if (line.empty() || line[0] == '#' || line[0] == '!') {
      line.clear();
    } else if (is_continued(stripped)) {
      line.pop_back();
    } else if (const size_t sign = line.find_first_of("=:"); sign != line.npos) {
      const absl::string_view whole = line;
      auto value =
          unescaped(std::string(absl::StripAsciiWhitespace(whole.substr(sign + 1))), escapes);
      if (!value) {
        throw Error(fmt::format("cannot read {}:{}", path, number), "a \\u names no character",
                    "give it four hex digits, or double the backslash");
      }
      properties[std::string(absl::StripAsciiWhitespace(whole.substr(0, sign)))] = *value;
      line.clear();
    } else {
      throw Error(fmt::format("cannot read {}:{}", path, number),
                  "the line has no =", "write it as name=value, or start it with #");
    }
  }
  return properties;
}

Properties for_librdkafka(Properties properties, const std::string& path) {
  for (const char* name : kForJavaAlone) properties.erase(name);
  if (const auto jaas = properties.extract("sasl.jaas.config")) {
    for (const std::string name : {"username", "password"}) {
      const std::optional<std::string> value = jaas_option(jaas.mapped(), name);
      if (!value)
        throw Error("cannot use " + path, "its sasl.jaas.config has no " + name,
                    "write the login in librdkafka's own sasl settings");
      properties["sasl." + name] = *value;
    }
  }
  const auto store_type = properties.extract("ssl.truststore.type");
  if (const auto store = properties.extract("ssl.truststore.location")) {
    if (!store_type || !equal_ignoring_case(store_type.mapped(), "PEM"))
      throw Error("cannot use " + path, "its ssl.truststore.location is a store of Java's",
                  "export the certificates with `keytool -list -rfc`, and name that file with "
                  "ssl.ca.location");
    properties["ssl.ca.location"] = store.mapped();
  }
  if (const auto check = properties.find("ssl.endpoint.identification.algorithm");
      check != properties.end() && check->second.empty())
    check->second = "none";
  return properties;
}

}  // namespace strait::kafka
