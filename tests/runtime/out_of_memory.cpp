// Replaces operator new for the whole program, so that a test can make any one allocation of a stream's threads fail.
#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "runtime/stubs.hpp"
#include "runtime/toy_ops.hpp"
#include "skerry/ops/time.hpp"

namespace {

std::atomic<std::int64_t> allocations_until_failure = -1;
thread_local bool spared = false;

}

void* operator new(std::size_t bytes) {
  // Below zero, it counts on without effect.
  const std::int64_t left = spared ? -1 : allocations_until_failure.fetch_sub(1);
  if (left == 0) throw std::bad_alloc();
  void* memory = std::malloc(std::max<std::size_t>(bytes, 1));
  return memory != nullptr ? memory : throw std::bad_alloc();
}
// A sanitizer brings its own of this one, whose memory the `delete` below must not get.
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  try {
    return operator new(bytes);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace skerry::test {
namespace {

TEST(OutOfMemory, FailsOneFrameWhereverItStrikes) {
  spared = true;
  const Value x = input("x");
  const Value before = feedback(0);
  const Value ids = toy::id_of(toy::regions_from(x));
  const Value answers = upcoming(hold(toy::through_model(ids, 2)));
  close_cycle(before, toy::digest({before, x}, 0, toy::Temper::steady));
  const Pipeline pipeline = compile({{x}, {count(answers), before}}, {.threads = 2});
  pipeline({toy::whole(2)});

  const Data two = toy::whole(2);
  const auto frames = [&](int index) { return index < 3 ? std::optional(Frame{.data = two}) : std::nullopt; };
  int failed_frames = 0;
  for (std::int64_t doomed = 0;; ++doomed) {
    allocations_until_failure = doomed;
    int results = 0;
    int errors = 0;
    for (const Result& result : pipeline.stream(scripted(frames))) {
      ++results;
      errors += result.error ? 1 : 0;
      if (result.error) {
        ASSERT_THAT(result.error_message(), testing::HasSubstr("out of memory")) << doomed;
      } else {
        ASSERT_EQ(number_in(result.outputs()[0]), 2) << doomed;
      }
    }
    ASSERT_EQ(results, 3) << doomed;
    ASSERT_LE(errors, 1) << doomed;
    failed_frames += errors;
    if (allocations_until_failure.exchange(-1) >= 0) break;
  }
  EXPECT_GT(failed_frames, 30);
}

}
}
