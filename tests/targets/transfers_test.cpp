#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "gpu/device.hpp"
#include "skerry/skerry.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using ::testing::AllOf;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Lt;

const Image picture = noise(PixelFormat::of(Color::bgr), {200, 120});
const std::int64_t picture_bytes = picture.type().bytes();

gpu::Device::Traffic traffic_of(const std::function<void()>& action) {
  gpu::Device& device = gpu::Device::open(Target::parse("opencl"));
  const gpu::Device::Traffic before = device.traffic();
  action();
  const gpu::Device::Traffic after = device.traffic();
  return {after.bytes_up - before.bytes_up, after.bytes_down - before.bytes_down,
          after.allocations - before.allocations};
}

/// Runs once on the device, and expects what the reference gives.
gpu::Device::Traffic checked_run(const Graph& graph, const std::vector<Data>& inputs) {
  std::vector<Data> got(graph.outputs.size());
  std::vector<Data> wanted(graph.outputs.size());
  compile(graph).run(inputs, wanted);
  const gpu::Device::Traffic traffic = traffic_of([&] { compile(graph, {.target = "opencl"}).run(inputs, got); });
  EXPECT_EQ(got, wanted);
  return traffic;
}

/// Three islands, two of which read the frame.
Graph three_islands() {
  const Value frame = input("frame");
  const Value first = (~frame).named("first").in_island("a");
  const Value second = (first / 2).named("second").in_island("b");
  return {{frame}, {(second ^ frame).named("third").in_island("c")}};
}

TEST(Transfers, ImagesStayOnTheDeviceBetweenIslands) {
  const gpu::Device::Traffic traffic = checked_run(three_islands(), {picture});
  EXPECT_EQ(traffic.bytes_up, picture_bytes);
  EXPECT_EQ(traffic.bytes_down, picture_bytes);
}

TEST(Transfers, AreShownByExplain) {
  const Pipeline pipeline = compile(three_islands(), {.target = "cuda:3"});
  const std::vector types{picture.type()};
  EXPECT_THAT(pipeline.explain(types), AllOf(HasSubstr("island b on halide, cuda:3"), HasSubstr("(upload)"),
                                             HasSubstr("(stays on the device)"), HasSubstr("(on the device already)"),
                                             HasSubstr("copies: frame is uploaded and third is downloaded")));
  const auto json = nlohmann::json::parse(pipeline.explain(types, ExplainFormat::json));
  EXPECT_EQ(json["islands"][0]["target"], "cuda:3");
  for (const auto& slot : json["slots"]) {
    EXPECT_EQ(slot["upload"], slot["name"] == "frame");
    EXPECT_EQ(slot["download"], slot["name"] == "third");
  }
}

TEST(Transfers, AStepOnTheHostCostsATripEachWay) {
  const Value frame = input("frame");
  const Value first = ~frame;
  const gpu::Device::Traffic traffic = checked_run({{frame}, {(first / 2).on("opencv") ^ first}}, {picture});
  EXPECT_EQ(traffic.bytes_up, 2 * picture_bytes);
  EXPECT_EQ(traffic.bytes_down, 2 * picture_bytes);
}

TEST(Transfers, ALoneOpStaysOnTheDevice) {
  const Value frame = input("frame");
  EXPECT_EQ(checked_run({{frame}, {flip(frame)}}, {picture}).bytes_down, picture_bytes);
}

TEST(Transfers, AFrameGoesUpOnceForAllItsRegions) {
  const Value frame = input("frame");
  const Value regions = input("regions");
  const Value crops = to_tensor(frame, regions, {.size = Size{4, 4}, .color = Color::rgb, .interpolation = "nearest"});
  const std::vector boxes{Region::of({0, 0, 4, 4}), Region::of({9, 9, 9, 9}), Region::of({50, 20, 54, 24})};
  const gpu::Device::Traffic traffic = checked_run({{frame, regions}, {crops}}, {picture, boxes});
  EXPECT_THAT(traffic.bytes_up, AllOf(Ge(picture_bytes), Lt(picture_bytes + 4000)));
  EXPECT_EQ(traffic.bytes_down, 2 * 4 * 4 * 3 * 4);
}

TEST(Transfers, EachEntryOfAListKeepsItsOwnCopy) {
  const Value frame = input("frame");
  const Value regions = input("regions");
  const Value last = ((~crop_each(frame, regions)).in_island("a") / 2).in_island("b");
  const std::vector boxes{Region::of({0, 0, 10, 10}), Region::of({9, 9, 9, 9}), Region::of({50, 20, 70, 25})};
  const gpu::Device::Traffic traffic = checked_run({{frame, regions}, {last}}, {picture, boxes});
  EXPECT_EQ(traffic.bytes_up, 600);
  EXPECT_EQ(traffic.bytes_down, 600);
}

TEST(Transfers, ASteadyPipelineAllocatesNothing) {
  const Pipeline pipeline = compile(three_islands(), {.target = "opencl"});
  pipeline({picture});
  EXPECT_EQ(traffic_of([&] { pipeline({picture}); }).allocations, 0);
}

TEST(Transfers, FramesInFlightDoNotMix) {
  const Value frame = input("frame");
  const Value half = (frame / 2).in_island("a");
  const Graph graph{{frame}, {(half ^ previous(half) ^ hold(every(half, 3) + 1)).in_island("b")}};
  std::vector<Data> frames;
  while (frames.size() < 40) frames.emplace_back(noise(picture.format(), {70, 50}, frames.size()));
  const auto results_on = [&](const char* target) {
    std::vector<Data> results;
    for (const Result& result : compile(graph, {.threads = 4, .target = target}).stream(source_of(frames)))
      results.push_back(result[graph.outputs[0]]);
    return results;
  };
  const std::vector<Data> results = results_on("opencl");
  EXPECT_EQ(results.size(), frames.size());
  EXPECT_EQ(results, results_on("cpu"));
}

}  // namespace
}  // namespace skerry::test
