#include <malloc.h>

#include <filesystem>

#include "models.hpp"

namespace skerry::test {
namespace {

struct Usage {
  static std::ptrdiff_t entries(const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  }

  std::ptrdiff_t threads = entries("/proc/self/task");
  std::ptrdiff_t files = entries("/proc/self/fd");
  std::size_t heap = mallinfo2().uordblks + mallinfo2().hblkhd;
};

void expect_no_growth_since(const Usage& before) {
  const Usage after;
  // A thread stays in the list for a moment after it is joined.
  EXPECT_LE(after.threads, before.threads + 8);
  EXPECT_LE(after.files, before.files);
  // What malloc keeps for each thread counts as in use.
  EXPECT_LT(after.heap, before.heap + 1'500'000);
}

class Repeating : public Source {
 public:
  SourceInfo info() const override { return {.name = "repeating"}; }
  std::optional<Frame> read() override { return Frame{.data = row({1, 2, 3, 4})}; }
};

using Lifetime = OnEachEngine;

TEST_P(Lifetime, PipelinesThatAreDestroyedLeaveNothingBehind) {
  const auto use = [](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      const RequestMode mode = round % 2 == 0 ? RequestMode::sync : RequestMode::async;
      Stream stream = pipeline_of(load("twice", {.mode = mode})).stream(std::make_shared<Repeating>());
      ASSERT_EQ(stream.pull().value().outputs()[0].tensor(), row({2, 4, 6, 8}));
    }
  };
  use(20);
  const Usage warm;
  use(180);
  expect_no_growth_since(warm);
}

TEST_P(Lifetime, ALongStreamLevelsOff) {
  Stream stream = pipeline_of(load("twice")).stream(std::make_shared<Repeating>());
  const auto pull = [&](int frames) {
    for (int frame = 0; frame < frames; ++frame) ASSERT_FALSE(stream.pull().value().error);
  };
  pull(10'000);
  const Usage warm;
  pull(90'000);
  expect_no_growth_since(warm);
}

INSTANTIATE_TEST_SUITE_P(Engines, Lifetime, testing::ValuesIn(engines_built()), engine_name);

}  // namespace
}  // namespace skerry::test
