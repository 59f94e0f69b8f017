#pragma once

#include "transport/message.h"
#include "verify/options.h"

namespace strait::agent {

struct Service {
  OpenSide open;
  FileSystem& files;
  std::string scratch_directory;
  bool allows_repair = false;
};

/// Answers the `request` of open_remote_side and all that follow it, until the caller leaves.
void serve_side(transport::Link& link, const transport::Message& request, const Service& service);

}  // namespace strait::agent
