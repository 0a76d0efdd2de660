#include "backends/halide/load/scratch.hpp"

#include <cstdlib>
#include <new>
#include <utility>

namespace skerry::halide {
namespace {

/// Stands in front of the memory that is handed out.
struct alignas(64) Block {
  Block* next = nullptr;
  std::size_t bytes = 0;
};

/// The latest first, since it is still in the cache.
struct IdleBlocks {
  IdleBlocks() = default;
  IdleBlocks(const IdleBlocks&) = delete;
  IdleBlocks& operator=(const IdleBlocks&) = delete;
  ~IdleBlocks() { drop_all(); }
  void drop_first() { std::free(std::exchange(first, first->next)); }
  void drop_all() {
    while (first) drop_first();
  }

  Block* first = nullptr;
};

thread_local IdleBlocks idle;

}  // namespace

void* take_block(std::size_t bytes) noexcept {
  for (Block** link = &idle.first; *link; link = &(*link)->next)
    if ((*link)->bytes >= bytes) return std::exchange(*link, (*link)->next) + 1;
  // Replacing a block that is too small keeps their number at the most that were ever in use at once.
  if (idle.first) idle.drop_first();
  const std::size_t units = (bytes + sizeof(Block) - 1) / sizeof(Block);
  const auto allocate = [&] { return std::aligned_alloc(alignof(Block), (units + 2) * sizeof(Block)); };
  void* memory = allocate();
  if (memory == nullptr) {
    idle.drop_all();
    memory = allocate();
  }
  return memory ? new (memory) Block{.bytes = units * sizeof(Block)} + 1 : nullptr;
}

void give_block_back(void* block) noexcept {
  Block* header = static_cast<Block*>(block) - 1;
  header->next = std::exchange(idle.first, header);
}

Scratch::~Scratch() {
  while (last_block_) give_block_back(std::exchange(last_block_, *static_cast<void**>(last_block_)));
}

void* Scratch::take(std::size_t bytes) {
  const std::size_t rounded = (bytes + alignment - 1) / alignment * alignment;
  if (rounded <= stack_.size() - used_) return stack_.data() + std::exchange(used_, used_ + rounded);
  void* block = take_block(alignment + bytes);
  if (!block) throw std::bad_alloc();
  *static_cast<void**>(block) = std::exchange(last_block_, block);
  return static_cast<std::byte*>(block) + alignment;
}

}  // namespace skerry::halide
