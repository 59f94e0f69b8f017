#pragma once

#include <string>
#include <vector>

#include "manager/home.h"

namespace strait {

/// Asks the home's pipeline to look for new tables, and to load some afresh. It waits in the home
/// until the pipeline has noted it on the target.
struct ResyncRequest {
  std::string id;
  std::vector<std::string> tables;  ///< Globs.
};

void request_resync(const Home& home, const std::vector<std::string>& tables);
[[nodiscard]] std::vector<ResyncRequest> list_resync_requests(const Home& home);
void close_request(const Home& home, const ResyncRequest& request);

}  // namespace strait
