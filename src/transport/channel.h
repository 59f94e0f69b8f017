#pragma once

#include <memory>
#include <span>

#include "base/error.h"
#include "transport/socket.h"

struct ssl_ctx_st;
struct ssl_st;

namespace strait::transport {

/// A home's key and its self-signed certificate. Peers know it by the fingerprint. Thread-safe.
class Identity {
 public:
  /// The text of a new one.
  [[nodiscard]] static std::string generate();

  /// `path` is where the text came from, for errors.
  Identity(const std::string& text, const std::string& path);

  /// The SHA-256 of the certificate, in hex.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }

 private:
  friend class Channel;

  std::shared_ptr<ssl_ctx_st> context_;
  std::string fingerprint_;
};

/// A connection's bytes, plain or under TLS 1.3. Failures are transient Errors. Not thread-safe.
class Channel {
 public:
  enum class Role { client, server };

  /// `name` tells the other end in errors.
  Channel(Descriptor socket, std::string name);

  /// Each side proves that it has its certificate's key. Whom to trust is the caller's decision.
  void secure(const Identity& identity, Role role, Duration timeout, const std::stop_token& stop);

  // These return 0 rather than wait.
  size_t read(std::span<char> into);
  size_t write(std::string_view bytes);

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  [[nodiscard]] const Origin& origin() const { return origin_; }

  /// Of the other end; empty without TLS.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }

  [[nodiscard]] Error lost(std::string cause) const;

 private:
  /// Throws unless TLS only has to wait, and returns the poll(2) event that it waits for.
  int tls_wait(int result) const;
  [[nodiscard]] size_t plain_count(ssize_t result) const;

  Descriptor socket_;
  std::string name_;
  Origin origin_;
  std::shared_ptr<ssl_st> tls_;
  std::string fingerprint_;
};

}  // namespace strait::transport
