// `lead`, and the look-ahead by time that it rests on.
#include <atomic>
#include <random>
#include <ranges>

#include "skerry/backend.hpp"
#include "skerry/push_source.hpp"
#include "tracking/scenes.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

TEST(Lead, CoversSomethingForThatLongBeforeItIsFirstSeen) {
  for (const bool confirm : {false, true})
    for (const double rate : {10, 25, 240}) {
      const Script script =
          film(3, rate, [](double time) { return time < 1.999 ? Regions() : Regions{square(50 * time, 0)}; });
      const auto results = tracked(script, {.confirm = confirm, .lead = 0.8});
      for (std::size_t frame = 0; frame < results.size(); ++frame) {
        const double time = script.times[frame];
        ASSERT_THAT(results[frame], SizeIs(time < 1.199 ? 0 : 1)) << rate << ' ' << time;
        if (time < 1.199) continue;
        const Region& region = results[frame][0];
        EXPECT_EQ(region.id, 1);
        EXPECT_NEAR(region.age.value_or(9), time - 2, 1e-4);
        // It spans where the thing was if it already moved, and where it was if it did not.
        EXPECT_NEAR(region.box().x1, 50 * time, 0.1);
        EXPECT_GT(region.box().x2, 139.9);
        if (time < 1.999) {
          EXPECT_TRUE(region.predicted);
        }
      }
    }
}

TEST(Lead, InterpolatesBetweenSightings) {
  // It slows down while nobody sees it, so the tracker's own boxes would run on.
  const Script script = film(3, 10, [](double time) {
    return time > 1.05 && time < 1.55 ? Regions() : Regions{walker(time < 1.05 ? 40 * time : 52, 0)};
  });
  for (const double hold : {0, 1}) {
    const auto results = tracked(script, {.hold = hold, .lead = 1});
    for (int frame = 11; frame <= 15; ++frame) {
      ASSERT_THAT(results[frame], SizeIs(1));
      EXPECT_NEAR(results[frame][0].box().x1, 40 + (2 * (frame - 10)), 1e-3);
      EXPECT_TRUE(results[frame][0].predicted);
    }
  }
}

TEST(Lead, DoesNotWaitOnALiveSourceAndSaysSo) {
  const Value x = input("x");
  const auto camera = std::make_shared<PushSource>("camera", true);
  std::vector<std::string> notes;
  Stream stream = compile({{x}, {track(x, {.lead = 1})}}).stream(camera, {.note = [&](const std::string& note) {
                                                                   notes.push_back(note);
                                                                 }});
  camera->push(Regions{square(0, 0)}, 0);
  EXPECT_THAT(stream.pull().value_or(Result()).outputs().at(0).list(), SizeIs(1));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("the source is live")));
}

/// Gives the last number that it sees within `seconds`, or within five frames.
Value furthest_within(const Value& value, double seconds) {
  static const Op& op = []() -> const Op& {
    const Op& defined = define_op({
        .name = "furthest_within",
        .ports = {{.whole = true}},
        .params = {{.name = "seconds"}},
        .infer = [](const Operation& operation) { return operation.inputs[0]; },
        .timing =
            [](const Params& params) { return Timing{.lookahead = 5, .lookahead_seconds = params.number("seconds")}; },
    });
    define_kernel({defined.name, [](const Operation&, Call& call) {
                     call.outputs[0] = call.ahead.empty() ? call.inputs[0] : call.ahead.back().inputs[0];
                   }});
    return defined;
  }();
  return step(op.name, {value}, {{"seconds", seconds}});
}

TEST(LookingAheadByTime, SeesJustThoseFramesThroughAnyChainOfSteps) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    std::vector<Data> frames;
    std::vector<double> times{0};
    for (int frame = 0; frame < 40; ++frame) {
      frames.emplace_back(Tensor::of(DType::f64, {1}, {1.0 * frame}));
      times.push_back(times.back() + std::array{0.0625, 0.0625, 0.25, 4.0}[random() % 4]);
    }
    const Value x = input("x");
    Value chain = x;
    std::vector<double> reaches;
    for (unsigned link = 0; link <= seed % 3; ++link)
      chain = furthest_within(chain, reaches.emplace_back(0.125 * static_cast<double>(1 + (random() % 6))));
    int count = 0;
    for (const Result& result : compile({{x}, {chain}}, {.threads = 1 + static_cast<int>(seed % 2)})
                                    .stream(timed(frames, times), {.in_flight = 1})) {
      std::int64_t wanted = result.frame;
      for (const double reach : std::views::reverse(reaches))
        for (const std::int64_t from = wanted; wanted < std::min<std::int64_t>(39, from + 5); ++wanted)
          if (times[wanted + 1] - times[from] > reach) break;
      EXPECT_EQ(result[chain].tensor().numbers().at(0), wanted) << seed;
      ++count;
    }
    EXPECT_EQ(count, 40);
  }
}

TEST(LookingAheadByTime, ReadsNoFurtherThanItNeeds) {
  const Value x = input("x");
  std::atomic<int> reads = 0;
  const auto count_reads = [&](const Activity& activity) { reads += activity.island.empty() ? 1 : 0; };
  const Script script = film(100, 10, [](double) { return Regions{square(0, 0)}; });
  for (const Result& result : compile({{x}, {track(x, {.lead = 1})}})
                                  .stream(timed({script.frames.begin(), script.frames.end()}, script.times),
                                          {.in_flight = 2, .observer = count_reads}))
    ASSERT_LE(reads, result.frame + 20);
}

}
}
