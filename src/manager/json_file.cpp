#include "manager/json_file.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/error.h"
#include "base/json_limits.h"

namespace strait {

bool read_json_file(FileSystem& files, const std::string& path,
                    const std::function<void(const nlohmann::json&)>& use) {
  const auto text = read_file(files, path);
  if (!text) return false;
  const auto unreadable = [&](std::string cause, std::string remedy =
                                                     "undo any edit to the file, "
                                                     "or restore it") {
    return Error("cannot read " + path, std::move(cause), std::move(remedy));
  };
  try {
    const auto json = parse_stored_json(*text, "it");
    if (const int version = json.at("version"); version > kHomeVersion) {
      throw unreadable(fmt::format("it has format version {}, and this release reads up to {}",
                                   version, kHomeVersion),
                       "run the release of Strait that wrote it, or a later one");
    }
    use(json);
  } catch (const nlohmann::json::parse_error& error) {
    // The library's own message quotes the text, which may be a password.
    throw unreadable(fmt::format("it is not valid UTF-8 JSON at byte {}", error.byte));
  } catch (const nlohmann::json::exception& error) {
    throw unreadable(error.what());
  } catch (const MalformedBytes& error) {
    throw unreadable(error.what());
  }
  return true;
}

void write_json_file(FileSystem& files, const std::string& path, nlohmann::json object,
                     Durability durability) {
  object["version"] = kHomeVersion;
  try {
    publish_file(files, path, object.dump(2) + '\n', durability);
  } catch (const nlohmann::json::type_error&) {
    throw Error("cannot write " + path, "a URL, password or table name is not UTF-8",
                "give it in UTF-8; a password may also come from the engine's own password file");
  }
}

nlohmann::json time_json(UnixMicros time) {
  return time == 0 ? nlohmann::json() : nlohmann::json(format_time(time));
}

std::string json_report(const nlohmann::json& json) {
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace strait
