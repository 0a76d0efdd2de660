// Per-thread scratch memory for kernels and their tables, so that a warmed-up call allocates nothing.

#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace skerry::halide {

/// Memory aligned to 64 bytes, with a vector to spare at its end, from blocks that the calling thread keeps. Null if
/// there is none. The same thread gives it back.
void* take_block(std::size_t bytes) noexcept;
void give_block_back(void* block) noexcept;

/// Memory for the length of one call. Small calls never leave the stack.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  /// Filled with zeros.
  template <class T>
    requires(std::is_trivially_destructible_v<T>)
  std::span<T> make(std::size_t count) {
    T* first = static_cast<T*>(take(count * sizeof(T)));
    std::uninitialized_value_construct_n(first, count);
    return {first, count};
  }

 private:
  static constexpr std::size_t alignment = 64;
  void* take(std::size_t bytes);

  alignas(alignment) std::array<std::byte, 16384> stack_;
  std::size_t used_ = 0;
  /// Each block starts with the address of the one before it.
  void* last_block_ = nullptr;
};

}  // namespace skerry::halide
