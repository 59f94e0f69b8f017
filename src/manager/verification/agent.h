#pragma once

#include <map>

#include "engine/registry.h"
#include "manager/home.h"
#include "transport/socket.h"

namespace strait::verification {

inline constexpr uint16_t kUsualAgentPort = 7850;

struct AgentOptions {
  transport::Address address;
  std::map<std::string, DatabaseUrl> databases;  ///< By their names in lower case.
  bool allows_repair = false;
  bool requires_pairing = false;
};

/// Serves those databases to the home's peers, until stopped.
void run_agent(const Registry& registry, const Home& home, const AgentOptions& options,
               const std::stop_token& stop);

}  // namespace strait::verification
