#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "backends/native/assignment.hpp"
#include "runtime/stubs.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/ops/time.hpp"
#include "support/stub_model.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using testing::IsEmpty;

Region square(float x, float y, float score = 0.9F) {
  Region region = Region::of({x, y, x + 40, y + 40});
  region.score = score;
  return region;
}

/// The regions given for each frame, at 25 frames a second.
std::vector<std::vector<Region>> tracked(const std::vector<std::vector<Region>>& frames, TrackOptions options = {}) {
  const Value x = input("x");
  std::vector<std::vector<Region>> results;
  for (const Result& result : compile({{x}, {track(x, options)}}).stream(source_of({frames.begin(), frames.end()})))
    results.push_back(result.outputs()[0].regions());
  return results;
}

TEST(Tracks, KeepTheirIdsWhenTheyCross) {
  std::vector<std::vector<Region>> frames;
  for (int frame = 0; frame <= 40; ++frame) frames.push_back({square(8.F * frame, 0), square(324 - (8.F * frame), 2)});
  for (const auto& regions : tracked(frames)) {
    EXPECT_EQ(regions.at(0).id, 1);
    EXPECT_EQ(regions.at(1).id, 2);
  }
}

TEST(Tracks, GoToAConfidentRegionFirstAndLiveOnDoubtfulOnes) {
  const auto results = tracked({{square(0, 0)}, {square(1, 0, 0.2F), square(8, 0)}, {square(12, 0, 0.2F)}});
  EXPECT_EQ(results[1][1].id, 1);
  EXPECT_EQ(results[1][0].id, 2);
  EXPECT_EQ(results[2][0].id, 1);
}

TEST(Tracks, AreHeldAndThenForgotten) {
  // A box that moves 5 pixels a frame goes unseen for 10 frames, which is 0.4 s.
  std::vector<std::vector<Region>> frames(31);
  for (int frame = 0; frame <= 30; ++frame)
    if (frame < 20 || frame == 30) frames[frame] = {square(5.F * frame, 0)};
  EXPECT_THAT(tracked(frames)[20], IsEmpty());
  EXPECT_EQ(tracked(frames)[30].at(0).id, 1);
  EXPECT_EQ(tracked(frames, {.lifetime = 0.3})[30].at(0).id, 2);
  const auto held = tracked(frames, {.hold = 0.2});
  EXPECT_NEAR(held[24].at(0).box().x1, 120, 2);
  EXPECT_THAT(held[25], IsEmpty());
  for (const int frame : {0, 19, 24, 30}) EXPECT_NEAR(held[frame].at(0).age.value(), frame / 25.0, 1e-5);
}

TEST(Tracks, CarryBoxesBetweenTheFramesOfADetector) {
  int runs = 0;
  const Model model = stub_model({.inputs = {{"in", Type::tensor(DType::f32, {1, 1, 50, 200})}},
                                  .outputs = {{"out", Type::tensor(DType::f32, {1, 6})}},
                                  .compute =
                                      [&](std::span<const Tensor> inputs) {
                                        ++runs;
                                        const double x = 3 * inputs[0].numbers()[0];
                                        return std::vector{Tensor::of(DType::f32, {1, 6}, {x, 0, x + 40, 40, 0.9, 0})};
                                      }},
                                 {.requests = 1});
  const Value x = input("x");
  const Value found = detect(model, x, {.decoder = "boxes", .every = 4});
  const Value followed = track(found);
  std::vector<Data> frames;
  for (const double index : up_to(40)) frames.emplace_back(Tensor::of(DType::f32, {1, 1, 50, 200}, {index}));
  for (const Result& result : compile({{x}, {found, followed}}).stream(source_of(frames))) {
    EXPECT_EQ(result[found].empty(), result.frame % 4 != 0);
    const Region region = result[followed].regions().at(0);
    EXPECT_EQ(region.id, 1);
    EXPECT_NEAR(region.box().x1, 3.0 * result.frame, result.frame < 16 ? 10 : 1);
  }
  EXPECT_EQ(runs, 10);
}

TEST(Assignment, IsAsGoodAsTryingEveryOrder) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const int rows = static_cast<int>(random() % 6);
    const int columns = static_cast<int>(random() % 6);
    std::vector<float> gains(static_cast<std::size_t>(rows) * columns);
    for (float& gain : gains) gain = static_cast<float>(random() % 12) - 4;
    const auto total = [&](const std::vector<int>& choice) {
      float sum = 0;
      for (int row = 0; row < rows; ++row)
        if (choice[row] >= 0 && choice[row] < columns) sum += std::max(gains[(row * columns) + choice[row]], 0.F);
      return sum;
    };
    std::vector<int> order(std::max(rows, columns));
    std::iota(order.begin(), order.end(), 0);
    float best = total(order);
    while (std::ranges::next_permutation(order).found) best = std::max(best, total(order));
    std::vector<Pairing> pairings;
    for (int at = 0; const float gain : gains) {
      pairings.push_back({at / columns, at % columns, gain});
      ++at;
    }
    EXPECT_EQ(total(best_assignment(pairings, rows, columns)), best) << seed;
  }
}

TEST(Assignment, FindsEveryOverlap) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto up_to = [&](unsigned most) { return static_cast<float>(random() % most); };
  std::vector<Box> boxes(400);
  for (Box& box : boxes) {
    box = {up_to(100), up_to(100)};
    box = {box.x1, box.y1, box.x1 + up_to(30), box.y1 + up_to(30)};
  }
  const auto rows = std::span(boxes).first(150);
  const auto columns = std::span(boxes).subspan(150);
  std::size_t count = 0;
  for (const Box& a : rows)
    for (const Box& b : columns)
      count += std::min(a.x2, b.x2) > std::max(a.x1, b.x1) && std::min(a.y2, b.y2) > std::max(a.y1, b.y1);
  EXPECT_EQ(overlaps(rows, columns).size(), count);
}

}
}
