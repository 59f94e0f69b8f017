#include "manager/secrets/peers.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/crypto.h"
#include "base/log.h"
#include "base/text.h"
#include "manager/daemon/daemon.h"
#include "manager/file_ledger.h"

namespace strait {
namespace {

using namespace std::chrono_literals;
using transport::Channel;

constexpr size_t kFingerprintDigits = 64;
constexpr size_t kSecretSize = 16;
constexpr Duration kInvitationLife = 1h;

// Each of these is followed by a peer's name.
constexpr const char* kFingerprint = "fingerprint/";
constexpr const char* kTrails = "trails/";
constexpr const char* kGroups = "groups/";
constexpr const char* kDatabases = "databases/";
constexpr const char* kInvitation = "invitation/";

constexpr const char* kOffered = "offered ";

std::string peers_path(const Home& home) { return home.resolve("dircrd/peers.json"); }

std::string hash_of(const std::string& secret) {
  return crypto::to_hex(crypto::derive_key(secret, "invitation"));
}

/// An invitation's grant waits under `stage`, so that an earlier pairing holds until it is used.
void store(const Home& home, const std::string& name, const Grant& grant, const std::string& stage,
           Ledger::Changes changes) {
  std::vector<std::string> trails;
  trails.reserve(grant.trails.size());
  for (const std::string& trail : grant.trails) trails.push_back(home.trail_name(trail));
  changes[stage + kTrails + name] = absl::StrJoin(trails, ",");
  changes[stage + kGroups + name] = ascii_lower(absl::StrJoin(grant.groups, ","));
  changes[stage + kDatabases + name] = ascii_lower(absl::StrJoin(grant.databases, ","));
  SharedLedger(home.files(), peers_path(home)).update(changes);
}

Channel open_channel(const Home& home, const transport::Address& address, Duration timeout,
                     const std::stop_token& stop) {
  const transport::Identity identity = identity_of(home);
  Channel channel(transport::connect_to(address, timeout, stop), address.display());
  channel.secure(identity, Channel::Role::client, timeout, stop);
  return channel;
}

/// For a caller that brings a token's secret. Returns its name.
std::string accept_peer(const Home& home, const std::string& secret,
                        const std::string& fingerprint) {
  const std::string hash = hash_of(secret);
  const std::string just_expired = fmt::format("{} {:020}", hash, system_clock().now());
  SharedLedger ledger(home.files(), peers_path(home));
  for (const auto& [name, invitation] : ledger.list(kInvitation)) {
    if (!invitation.starts_with(hash) || invitation <= just_expired) continue;
    Ledger::Changes changes{{kFingerprint + name, fingerprint}, {kInvitation + name, std::nullopt}};
    for (const std::string& key : {kTrails + name, kGroups + name, kDatabases + name}) {
      changes[key] = ledger.get(kOffered + key);
      changes[kOffered + key] = std::nullopt;
    }
    ledger.update(changes);
    return name;
  }
  throw Error("cannot pair", "the token is unknown, used, or over an hour old",
              "get another with `strait pair invite`");
}

/// Nullopt for a stranger.
std::optional<Grant> grant_of(const Home& home, const std::string& fingerprint) {
  std::optional<Grant> grant;
  for (const Peer& peer : list_peers(home)) {
    if (peer.fingerprint.empty() || peer.fingerprint != fingerprint) continue;
    if (!grant) grant.emplace();
    std::ranges::copy(peer.grant.trails, std::back_inserter(grant->trails));
    std::ranges::copy(peer.grant.groups, std::back_inserter(grant->groups));
    std::ranges::copy(peer.grant.databases, std::back_inserter(grant->databases));
  }
  return grant;
}

}  // namespace

transport::Identity identity_of(const Home& home) {
  const std::string path = home.resolve("dircrd/identity.pem");
  if (!home.files().exists(path)) {
    const SharedLedger turn(home.files(), peers_path(home));
    if (!home.files().exists(path))
      publish_file(home.files(), path, transport::Identity::generate());
  }
  return {read_file(home.files(), path).value_or(""), path};
}

std::vector<Peer> list_peers(const Home& home) {
  FileLedger ledger(home.files(), peers_path(home));
  const auto names = [&](const std::string& key) -> std::vector<std::string> {
    return absl::StrSplit(ledger.get(key).value_or(""), ',', absl::SkipEmpty());
  };
  const auto grant = [&](const std::string& stage, const std::string& name) {
    return Grant{names(stage + kTrails + name), names(stage + kGroups + name),
                 names(stage + kDatabases + name)};
  };
  std::vector<Peer> peers;
  for (const auto& [name, fingerprint] : ledger.list(kFingerprint))
    peers.push_back({name, fingerprint, grant("", name)});
  for (const auto& [name, invitation] : ledger.list(kInvitation))
    peers.push_back({name, "", grant(kOffered, name)});
  return peers;
}

void remove_peer(const Home& home, const std::string& name) {
  SharedLedger ledger(home.files(), peers_path(home));
  if (!ledger.get(kFingerprint + name) && !ledger.get(kInvitation + name))
    throw Error("cannot remove " + name, "there is no such peer", "see `strait pair list`");
  Ledger::Changes changes;
  for (const char* prefix : {kFingerprint, kTrails, kGroups, kDatabases, kInvitation})
    changes[prefix + name] = changes[kOffered + (prefix + name)] = std::nullopt;
  ledger.update(changes);
}

std::string invite_peer(const Home& home, const std::string& name, const Grant& grant) {
  const std::string fingerprint = identity_of(home).fingerprint();
  const std::string secret = crypto::to_hex(crypto::random_bytes(kSecretSize));
  store(home, name, grant, kOffered,
        {{kInvitation + name, fmt::format("{} {:020}", hash_of(secret),
                                          system_clock().now() + kInvitationLife.count())}});
  return fmt::format("{}{}{}", kTokenPrefix, fingerprint, secret);
}

void join_peer(const Home& home, const transport::Address& address, const std::string& token,
               const Grant& grant) {
  const std::string failure = "cannot pair with " + address.display();
  if (!token.starts_with(kTokenPrefix) ||
      token.size() != kTokenPrefix.size() + kFingerprintDigits + 2 * kSecretSize)
    throw Error(failure, "the token is not whole", "copy it again from `strait pair invite`");
  const std::string fingerprint = token.substr(kTokenPrefix.size(), kFingerprintDigits);
  Channel channel = open_channel(home, address, transport::kUsualTimeout, {});
  if (channel.fingerprint() != fingerprint)
    throw Error(failure, "it is not the home that made the token", "check the host and the port");
  transport::Link link(std::move(channel), transport::kUsualTimeout, {});
  transport::call(link, {{{"action", "pair"},
                          {"secret", token.substr(kTokenPrefix.size() + kFingerprintDigits)}}});
  const std::string name = ascii_lower(address.display());
  store(home, name, grant, "", {{kFingerprint + name, fingerprint}});
}

std::optional<Grant> admit_peer(const Home& home, transport::Call& call, bool requires_pairing) {
  const Channel& channel = call.link->channel();
  const transport::Origin& origin = channel.origin();
  if (call.request.text("action") == "pair") {
    log::info(fmt::format("paired with {} at {}",
                          accept_peer(home, call.request.text("secret"), channel.fingerprint()),
                          origin.address));
    return std::nullopt;
  }
  std::optional<Grant> grant = grant_of(home, channel.fingerprint());
  if (!grant && origin.is_own_user && !requires_pairing) grant = Grant::everything();
  if (!grant) {
    throw Error(
        "cannot serve " + origin.address, "that home is not paired with this one",
        "run `strait pair invite` on the host that listens, and `strait pair join` on the other");
  }
  call.admit();
  return grant;
}

PeerLink dial_peer(const Home& home, const RemoteHost& host, const std::stop_token& stop) {
  const transport::Address address{host.host, host.port};
  const std::vector<Peer> peers = list_peers(home);
  const auto peer = std::ranges::find(peers, ascii_lower(address.display()), &Peer::name);
  Channel channel = open_channel(home, address, host.timeout, stop);
  const bool is_joined = peer != peers.end();
  if (is_joined
          ? channel.fingerprint() != peer->fingerprint
          : !channel.origin().is_own_user || read_manager_file(home).manager.requires_pairing) {
    throw Error("cannot trust " + address.display(),
                is_joined ? "it is not the home that this one was paired with"
                          : "this home is not paired with it under that address",
                fmt::format("run `strait pair invite` there, and `strait pair join {}` here",
                            address.display()));
  }
  const bool compresses = host.compresses.value_or(!channel.origin().is_loopback);
  auto link = std::make_unique<transport::Link>(std::move(channel), host.timeout, stop);
  link->raise_limit();
  link->compresses = compresses;
  return {std::move(link), is_joined ? peer->grant : Grant::everything()};
}

}  // namespace strait
