#include "manager/resync_requests.h"

#include <nlohmann/json.hpp>

#include "base/random_id.h"
#include "manager/json_file.h"

namespace strait {
namespace {

constexpr const char* kRequestFolder = "dirchk/resync";
constexpr std::string_view kRequestEnding = ".json";

std::string request_path(const Home& home, const std::string& id) {
  return home.resolve(kRequestFolder) + '/' + id + std::string(kRequestEnding);
}

}  // namespace

void request_resync(const Home& home, const std::vector<std::string>& tables) {
  home.files().create_directories(home.resolve(kRequestFolder));
  write_json_file(home.files(), request_path(home, random_id()), {{"tables", tables}});
}

std::vector<ResyncRequest> list_resync_requests(const Home& home) {
  std::vector<ResyncRequest> requests;
  if (!home.files().exists(home.resolve(kRequestFolder))) return requests;
  for (const std::string& name : home.files().list(home.resolve(kRequestFolder))) {
    if (!name.ends_with(kRequestEnding)) continue;
    const std::string id = name.substr(0, name.size() - kRequestEnding.size());
    read_json_file(home.files(), request_path(home, id), [&](const nlohmann::json& json) {
      requests.push_back({id, json.at("tables")});
    });
  }
  return requests;
}

void close_request(const Home& home, const ResyncRequest& request) {
  home.files().remove(request_path(home, request.id));
  home.files().sync_directory(home.resolve(kRequestFolder));
}

}  // namespace strait
