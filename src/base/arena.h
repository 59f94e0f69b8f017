#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>

namespace strait {

/// Memory for one batch, handed out by bumping a pointer and freed all at once.
class Arena {
 public:
  template <typename T>
  std::span<T> allocate(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    used_ += count * sizeof(T);
    T* first = static_cast<T*>(memory_.allocate(count * sizeof(T), alignof(T)));
    std::uninitialized_default_construct_n(first, count);
    return {first, count};
  }

  std::string_view copy(std::string_view bytes) {
    const std::span<char> kept = allocate<char>(bytes.size());
    bytes.copy(kept.data(), kept.size());
    return {kept.data(), kept.size()};
  }

  [[nodiscard]] size_t used() const { return used_; }

  void clear() {
    memory_.release();
    used_ = 0;
  }

 private:
  std::pmr::monotonic_buffer_resource memory_;
  size_t used_ = 0;
};

}  // namespace strait
