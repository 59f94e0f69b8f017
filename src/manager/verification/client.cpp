#include "manager/verification/client.h"

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "manager/groups/steering.h"
#include "manager/json_file.h"
#include "manager/verification/server.h"

namespace strait::verification {
namespace {

transport::Message ask_server(const Home& home, const char* operation, transport::Message request) {
  const auto link = call_process(home, kManagerName);
  if (!link) {
    throw Error("cannot reach the server", "Manager is not running in " + home.path(),
                "start it with `strait manager`, or name its home with --home", Retry::automatic);
  }
  request.fields["action"] = kAction;
  request.fields["operation"] = operation;
  return transport::call(*link, std::move(request));
}

}  // namespace

uint64_t submit_run(const Home& home, const RunRequest& request) {
  return ask_server(home, "submit", {{{"request", json_report(request)}}}).number("run");
}

void cancel_run(const Home& home, uint64_t id) {
  ask_server(home, "cancel", {{{"run", std::to_string(id)}}});
}

bool await_run(const Home& home, uint64_t id, std::chrono::seconds timeout) {
  return ask_server(home, "wait",
                    {{{"run", std::to_string(id)}, {"seconds", std::to_string(timeout.count())}}})
      .has("ended");
}

void tell_manager_to_reload(const Home& home) try {
  if (call_process(home, kManagerName)) ask_server(home, "reload", {});
} catch (const Error& error) {
  log::warn("Manager has not taken up the change: " + error.cause());
}

}  // namespace strait::verification
