#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace strait::crypto {

inline constexpr size_t kKeySize = 32;
inline constexpr const char* kCipher = "AES-256-GCM";

[[nodiscard]] std::string random_bytes(size_t count);

/// HMAC-SHA-256, which turns a secret of any length into a key for one purpose.
[[nodiscard]] std::string derive_key(std::string_view secret, std::string_view purpose);

/// A random nonce, the ciphertext and its tag, which also covers `context`.
[[nodiscard]] std::string encrypt(std::string_view key, std::string_view context,
                                  std::string_view plain);

/// Nullopt for a wrong key or context, or bytes that were changed.
[[nodiscard]] std::optional<std::string> decrypt(std::string_view key, std::string_view context,
                                                 std::string_view sealed);

[[nodiscard]] std::string to_hex(std::string_view bytes);

/// Nullopt unless `digits` are pairs of hex digits.
[[nodiscard]] std::optional<std::string> from_hex(std::string_view digits);

}  // namespace strait::crypto
