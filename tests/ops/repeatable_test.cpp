#include <gtest/gtest.h>

#include "skerry/ops/analysis.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

TEST(Repeatable, KnnGivesEachSourceTheSameMasksOnAnyThreads) {
  std::vector<Data> frames(40);
  unsigned seed = 0;
  for (Data& picture : frames) picture = noise(PixelFormat::of(Color::gray), {48, 32}, ++seed);
  const Value frame = input("frame");
  const Value mask = subtract_background(frame, {.method = "knn"});
  std::vector<Data> first(frames.size());
  for (const int threads : {1, 3}) {
    const Pipeline pipeline = compile({{frame}, {mask}}, {.threads = threads});
    for (const Result& result : pipeline.stream(std::vector<Feed>{{source_of(frames)}, {source_of(frames)}})) {
      Data& wanted = first.at(result.frame);
      if (wanted.empty()) wanted = result[mask];
      ASSERT_EQ(max_difference(result[mask], wanted), 0) << result.frame;
    }
  }
}

}  // namespace
}  // namespace skerry::test
