#pragma once

#include "manager/verification/server_settings.h"

namespace strait::verification {

struct GenerateRequest {
  std::string pipeline;            ///< A home; or else:
  std::vector<std::string> files;  ///< Replicats' parameter files, and at most one Extract's.
  std::string name;                ///< Of the group and the job. Empty for the Replicat's.

  // Stored connections. Where one is empty, a connection is made from the file's login.
  std::string source_connection;
  std::string target_connection;
};

/// The XML of a job that compares what those replicate. Passwords in it are sealed.
[[nodiscard]] std::string generate_configuration(const Registry& registry, const Home& home,
                                                 const GenerateRequest& request);

}  // namespace strait::verification
