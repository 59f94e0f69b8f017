#pragma once

#include "manager/home.h"
#include "transport/server.h"

/// The other homes that this one trusts. Each knows the other by its certificate's fingerprint.
namespace strait {

/// What a peer may do here. All are lists of names with wildcards.
struct Grant {
  std::vector<std::string> trails;     ///< It may write these.
  std::vector<std::string> groups;     ///< It may start these passive Extracts and load tasks.
  std::vector<std::string> databases;  ///< It may use these of an agent.

  [[nodiscard]] static Grant everything() { return {{"*"}, {"*"}, {"*"}}; }
};

struct Peer {
  std::string name;         ///< For one that this home joined, its address.
  std::string fingerprint;  ///< Empty while it is only invited.
  Grant grant;
};

/// Made when first needed.
[[nodiscard]] transport::Identity identity_of(const Home& home);

[[nodiscard]] std::vector<Peer> list_peers(const Home& home);
void remove_peer(const Home& home, const std::string& name);

inline constexpr std::string_view kTokenPrefix = "strait1-";

/// Returns a token that one home can use, within an hour. It then replaces any peer of that name.
[[nodiscard]] std::string invite_peer(const Home& home, const std::string& name,
                                      const Grant& grant);

/// On the invited side. The grant is for a passive Extract of that host.
void join_peer(const Home& home, const transport::Address& address, const std::string& token,
               const Grant& grant);

/// What the caller may do. Pairs one that brings a token, and then returns nullopt. Throws for a
/// stranger.
[[nodiscard]] std::optional<Grant> admit_peer(const Home& home, transport::Call& call,
                                              bool requires_pairing);

struct PeerLink {
  std::unique_ptr<transport::Link> link;
  Grant grant;
};

/// Connects to a Manager or an agent that this home has joined, or that this user runs on this
/// host.
[[nodiscard]] PeerLink dial_peer(const Home& home, const RemoteHost& host,
                                 const std::stop_token& stop);

}  // namespace strait
