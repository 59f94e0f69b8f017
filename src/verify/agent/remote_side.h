#pragma once

#include "transport/message.h"
#include "verify/side.h"

namespace strait::agent {

/// Asks the agent at the other end for a session on a database. `login` may name the `database`,
/// the `user` and the `password`.
[[nodiscard]] std::unique_ptr<Side> open_remote_side(std::unique_ptr<transport::Link> link,
                                                     transport::Message login);

}  // namespace strait::agent
