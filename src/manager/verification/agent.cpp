#include "manager/verification/agent.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "base/wait.h"
#include "manager/compare_context.h"
#include "manager/daemon/collector.h"
#include "manager/verification/connections.h"
#include "verify/agent/service.h"

namespace strait::verification {
namespace {

DatabaseUrl requested_database(const AgentOptions& options, const transport::Message& request,
                               const Grant& grant) {
  const std::string failure = "cannot open the database";
  const auto named = !request.has("database") && options.databases.size() == 1
                         ? options.databases.begin()
                         : options.databases.find(ascii_lower(request.text("database")));
  if (named == options.databases.end() || !is_granted(grant.databases, named->first)) {
    throw Error(failure, "the agent does not serve it to this peer",
                "give the connection a database that the agent was started with, and name that "
                "after --databases when pairing");
  }
  DatabaseUrl url = named->second;
  if (request.has("user")) {
    const std::string own = user_of(url);
    // The agent's host may be trusted with any user's name.
    if (!own.empty() && own != request.text("user")) {
      throw Error(failure, "the agent logs in as another user",
                  "leave the user out of the connection, or out of the agent's URL");
    }
    url = with_user(url, request.text("user"));
  }
  if (request.has("password")) url.password = request.text("password");
  return url;
}

}  // namespace

void run_agent(const Registry& registry, const Home& home, const AgentOptions& options,
               const std::stop_token& stop) try {
  home.create_folders();
  log::attach_file(home.log_path(), "Strait Agent");
  const transport::Identity identity = identity_of(home);
  const Descriptor port = transport::listen_at(options.address);
  for (const auto& [name, url] : options.databases) {
    log::info(fmt::format("serving {} as {} on {}, {}", url.text, name, options.address.display(),
                          options.allows_repair ? "with repair" : "read-only"));
  }
  const auto handle = [&](transport::Call& call) -> transport::Message {
    const std::optional<Grant> grant = admit_peer(home, call, options.requires_pairing);
    if (!grant) return {};
    if (call.request.text("action") != "inspect")
      throw Error("cannot serve the request", "this is an agent, not Manager", "check the port");
    agent::serve_side(*call.link, call.request,
                      {direct_side(registry, requested_database(options, call.request, *grant)),
                       home.files(), home.scratch_path(), options.allows_repair});
    call.link.reset();
    return {};
  };
  transport::serve(port, &identity, handle, stop);
} catch (const Stopped&) {
  log::info("the agent has stopped");
}

}  // namespace strait::verification
