#include "transport/channel.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <system_error>

#include "base/crypto.h"
#include "base/wait.h"

namespace strait::transport {
namespace {

constexpr const char* kClosed = "the other end closed it";
constexpr size_t kReadAhead = 256 << 10;
constexpr long kLargestCertificates = 4096;

template <typename T, typename Free>
std::unique_ptr<T, Free> own(T* object, Free free) {
  return {object, free};
}

std::string fingerprint_of(const X509* certificate) {
  std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  ensure(X509_digest(certificate, EVP_sha256(), digest.data(), &size) == 1,
         "a certificate has a digest");
  return crypto::to_hex({reinterpret_cast<const char*>(digest.data()), size});
}

}  // namespace

std::string Identity::generate() {
  const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  const auto owner = own(X509_new(), X509_free);
  const auto text = own(BIO_new(BIO_s_mem()), BIO_free);
  X509* certificate = owner.get();
  X509_NAME* name = X509_get_subject_name(certificate);
  ensure(
      key && X509_set_pubkey(certificate, key.get()) &&
          X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                                     reinterpret_cast<const uint8_t*>("strait"), -1, -1, 0) &&
          X509_set_issuer_name(certificate, name) &&
          X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
          ASN1_TIME_set_string(X509_getm_notAfter(certificate), "99991231235959Z") &&
          X509_sign(certificate, key.get(), nullptr) &&
          PEM_write_bio_PrivateKey(text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) &&
          PEM_write_bio_X509(text.get(), certificate),
      "OpenSSL can make a certificate");
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(text.get(), &bytes);
  return {bytes, static_cast<size_t>(size)};
}

Identity::Identity(const std::string& text, const std::string& path)
    : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  const auto in = own(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  const auto key = own(PEM_read_bio_PrivateKey(in.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  const auto certificate = own(PEM_read_bio_X509(in.get(), nullptr, nullptr, nullptr), X509_free);
  SSL_CTX* context = context_.get();
  if (!key || !certificate || SSL_CTX_use_certificate(context, certificate.get()) != 1 ||
      SSL_CTX_use_PrivateKey(context, key.get()) != 1) {
    throw Error("cannot read " + path, "it is not a key and its certificate",
                "restore it; or delete it, and pair this home again");
  }
  fingerprint_ = fingerprint_of(certificate.get());
  SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
                     [](int, X509_STORE_CTX*) { return 1; });
  SSL_CTX_set_max_cert_list(context, kLargestCertificates);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_read_buffer_len(context, kReadAhead);
}

Channel::Channel(Descriptor socket, std::string name)
    : socket_(std::move(socket)), name_(std::move(name)), origin_(origin_of(socket_)) {
  if (name_.empty()) name_ = origin_.address;
}

Error Channel::lost(std::string cause) const {
  return {"lost the link with " + name_, std::move(cause),
          "check the network, and the log at the other end", Retry::automatic};
}

int Channel::tls_wait(int result) const {
  const int system_error = errno;
  const int error = SSL_get_error(tls_.get(), result);
  if (error == SSL_ERROR_WANT_READ) return POLLIN;
  if (error == SSL_ERROR_WANT_WRITE) return POLLOUT;
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  if (error == SSL_ERROR_SYSCALL && system_error != 0)
    throw lost(std::generic_category().message(system_error));
  throw lost(error == SSL_ERROR_SSL && reason != nullptr ? std::string("TLS failed: ") + reason
                                                         : kClosed);
}

void Channel::secure(const Identity& identity, Role role, Duration timeout,
                     const std::stop_token& stop) {
  ERR_clear_error();
  tls_.reset(SSL_new(identity.context_.get()), SSL_free);
  if (!tls_ || SSL_set_fd(tls_.get(), descriptor()) != 1) throw std::bad_alloc();
  (role == Role::client ? SSL_set_connect_state : SSL_set_accept_state)(tls_.get());
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (int result = SSL_do_handshake(tls_.get()); result != 1;
       result = SSL_do_handshake(tls_.get())) {
    const int event = tls_wait(result);
    const auto left =
        std::chrono::duration_cast<Duration>(deadline - std::chrono::steady_clock::now());
    if (left <= Duration::zero() || wait_for_descriptor(descriptor(), event, left, stop) == 0)
      throw lost("the TLS handshake took too long");
  }
  const X509* certificate = SSL_get0_peer_certificate(tls_.get());
  if (certificate == nullptr) throw lost("it has no certificate");
  fingerprint_ = fingerprint_of(certificate);
  // A server's socket has an owner only once it is accepted.
  if (role == Role::client) origin_ = origin_of(socket_);
}

size_t Channel::plain_count(ssize_t result) const {
  if (result > 0) return static_cast<size_t>(result);
  if (result < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  throw lost(result == 0 ? kClosed : std::generic_category().message(errno));
}

size_t Channel::read(std::span<char> into) {
  if (!tls_) return plain_count(recv(descriptor(), into.data(), into.size(), 0));
  size_t count = 0;
  const int result = SSL_read_ex(tls_.get(), into.data(), into.size(), &count);
  if (result != 1) tls_wait(result);
  return count;
}

size_t Channel::write(std::string_view bytes) {
  if (!tls_) return plain_count(send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
  size_t count = 0;
  const int result = SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count);
  if (result != 1) tls_wait(result);
  return count;
}

}  // namespace strait::transport
