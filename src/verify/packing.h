#pragma once

#include <absl/container/inlined_vector.h>

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes.h"

/// Plain data as bytes: numbers as varints, texts and lists behind their sizes, and a struct as the
/// members that its `fields(coder, value)` names.
namespace strait::packing {

class Packer {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  std::string bytes;

 private:
  template <typename T>
  void put(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      append_varint(bytes, static_cast<uint64_t>(value));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      append_sized(bytes, value);
    } else if constexpr (requires { value.has_value(); }) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (requires { value.begin(); }) {
      put(value.size());
      for (const auto& item : value) put(item);
    } else if constexpr (requires { value.second; }) {
      (*this)(value.first, value.second);
    } else if constexpr (std::is_same_v<T, std::chrono::microseconds>) {
      put(value.count());
    } else {
      fields(*this, const_cast<T&>(value));
    }
  }
};

/// Throws MalformedBytes.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : reader_(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  template <typename T>
  [[nodiscard]] T take() {
    T value{};
    get(value);
    return value;
  }

 private:
  template <typename Key, typename Mapped>
  void get(std::map<Key, Mapped>& value) {
    for (auto count = take<size_t>(); count > 0; --count) get(value[take<Key>()]);
  }

  template <typename T>
  void get(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(reader_.varint());
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = reader_.sized();
    } else if constexpr (requires { value.has_value(); }) {
      if (take<bool>()) value = take<typename T::value_type>();
    } else if constexpr (requires { value.begin(); }) {
      for (auto count = take<size_t>(); count > 0; --count)
        value.push_back(take<typename T::value_type>());
    } else if constexpr (std::is_same_v<T, std::chrono::microseconds>) {
      value = T(take<int64_t>());
    } else {
      fields(*this, value);
    }
  }

  ByteReader reader_;
};

template <typename... Values>
[[nodiscard]] std::string pack(const Values&... values) {
  Packer packer;
  packer(values...);
  return std::move(packer.bytes);
}

}  // namespace strait::packing
