#include "base/crypto.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <algorithm>
#include <memory>

#include "base/error.h"

namespace strait::crypto {
namespace {

constexpr size_t kNonceSize = 12;
constexpr size_t kTagSize = 16;

const uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}
uint8_t* bytes_of(char* text) { return reinterpret_cast<uint8_t*>(text); }

void require(int status) { ensure(status == 1, "OpenSSL carries out a valid request"); }

/// Returns false when decryption finds that `tag` does not match.
bool run_cipher(bool encrypts, std::string_view key, std::string_view nonce,
                std::string_view context, std::string_view in, char* out, char* tag) {
  ensure(key.size() == kKeySize, "a key has 256 bits");
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* cipher = owner.get();
  if (cipher == nullptr) throw std::bad_alloc();
  require(EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), nullptr, bytes_of(key), bytes_of(nonce),
                            encrypts ? 1 : 0));
  int done = 0;
  require(EVP_CipherUpdate(cipher, nullptr, &done, bytes_of(context),
                           static_cast<int>(context.size())));
  constexpr size_t kStep = 1 << 30;  // The library counts in ints.
  for (size_t at = 0; at < in.size(); at += kStep) {
    const std::string_view step = in.substr(at, kStep);
    require(EVP_CipherUpdate(cipher, bytes_of(out + at), &done, bytes_of(step),
                             static_cast<int>(step.size())));
  }
  if (!encrypts) require(EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, kTagSize, tag));
  if (EVP_CipherFinal_ex(cipher, bytes_of(out), &done) != 1) return false;
  if (encrypts) require(EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, kTagSize, tag));
  return true;
}

}  // namespace

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  require(RAND_bytes(bytes_of(bytes.data()), static_cast<int>(count)));
  return bytes;
}

std::string derive_key(std::string_view secret, std::string_view purpose) {
  std::string key(kKeySize, '\0');
  require(HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()), bytes_of(purpose),
               purpose.size(), bytes_of(key.data()), nullptr) != nullptr);
  return key;
}

std::string encrypt(std::string_view key, std::string_view context, std::string_view plain) {
  const std::string nonce = random_bytes(kNonceSize);
  std::string sealed = nonce;
  sealed.resize(kNonceSize + plain.size() + kTagSize);
  char* body = sealed.data() + kNonceSize;
  require(run_cipher(true, key, nonce, context, plain, body, body + plain.size()));
  return sealed;
}

std::optional<std::string> decrypt(std::string_view key, std::string_view context,
                                   std::string_view sealed) {
  if (sealed.size() < kNonceSize + kTagSize) return std::nullopt;
  std::string plain(sealed.size() - kNonceSize - kTagSize, '\0');
  std::string tag(sealed.substr(sealed.size() - kTagSize));
  if (!run_cipher(false, key, sealed.substr(0, kNonceSize), context,
                  sealed.substr(kNonceSize, plain.size()), plain.data(), tag.data()))
    return std::nullopt;
  return plain;
}

std::string to_hex(std::string_view bytes) {
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

std::optional<std::string> from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0 || digits.find_first_not_of("0123456789abcdefABCDEF") != digits.npos)
    return std::nullopt;
  return absl::HexStringToBytes({digits.data(), digits.size()});
}

}  // namespace strait::crypto
