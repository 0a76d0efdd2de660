#include <gmock/gmock.h>

#include <list>
#include <nlohmann/json.hpp>

#include "gpu/device.hpp"
#include "skerry/bundle.hpp"
#include "skerry/skerry.hpp"
#include "support/stub_model.hpp"
#include "support/support.hpp"
#include "support/targets.hpp"

namespace skerry::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Traffic = gpu::Device::Traffic;

const Image picture = noise(PixelFormat::of(Color::bgr), {200, 120});
const std::int64_t picture_bytes = picture.type().bytes();

/// PoCL's, unless SKERRY_TEST_TARGET names another.
std::string target() { return only_on("halide").target == "cpu" ? "opencl" : only_on("halide").target; }
MemorySpace device() { return MemorySpace::parse(target()); }

Traffic traffic_of(const std::function<void()>& action) {
  gpu::Device& opened = gpu::Device::open(device());
  const Traffic before = opened.traffic();
  action();
  const Traffic after = opened.traffic();
  return {after.bytes_up - before.bytes_up, after.bytes_down - before.bytes_down,
          after.allocations - before.allocations, after.launches - before.launches};
}

/// Runs once on the device, and expects what the processor gives.
Traffic checked_run(const Graph& graph, const std::vector<Data>& inputs) {
  std::vector<Data> got(graph.outputs.size());
  std::vector<Data> wanted(graph.outputs.size());
  compile(graph).run(inputs, wanted);
  const Traffic traffic = traffic_of([&] { compile(graph, {.target = target()}).run(inputs, got); });
  EXPECT_EQ(got, wanted);
  return traffic;
}

/// The same for a stream of this many frames.
Traffic checked_stream(const Graph& graph, int count) {
  std::vector<Data> frames;
  while (std::ssize(frames) < count) frames.emplace_back(noise(picture.format(), picture.size(), frames.size() + 1));
  const auto results_on = [&](const std::string& where) {
    std::vector<Data> results;
    for (const Result& result : compile(graph, {.threads = 4, .target = where}).stream(source_of(frames)))
      results.push_back(result[graph.outputs[0]]);
    return results;
  };
  std::vector<Data> results;
  const Traffic traffic = traffic_of([&] { results = results_on(target()); });
  EXPECT_EQ(results.size(), frames.size());
  EXPECT_EQ(results, results_on("cpu"));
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
  const Traffic traffic = checked_run(three_islands(), {picture});
  EXPECT_EQ(traffic.bytes_up, picture_bytes);
  EXPECT_EQ(traffic.bytes_down, picture_bytes);
}

TEST(Transfers, AreStepsOfThePlan) {
  const Pipeline pipeline = compile(three_islands(), {.target = "cuda:3"});
  const std::vector types{picture.type()};
  EXPECT_THAT(pipeline.explain(types), AllOf(HasSubstr("island b on halide, cuda:3"), HasSubstr("upload(to: cuda:3)"),
                                             HasSubstr("first: image 200x120 bgr u8, 72000 bytes, on cuda:3"),
                                             HasSubstr("copies: frame is uploaded and third is downloaded")));
  const auto json = nlohmann::json::parse(pipeline.explain(types, ExplainFormat::json));
  std::vector<std::string> islands;
  for (const auto& island : json["islands"]) islands.push_back(island["name"]);
  EXPECT_THAT(islands, ElementsAre("frame.upload", "a", "b", "c", "third.download"));
  EXPECT_EQ(json["islands"][1]["target"], "cuda:3");
  EXPECT_EQ(json["outputs"][0], "third");
  for (const auto& slot : json["slots"]) {
    EXPECT_EQ(slot["upload"], slot["name"] == "frame");
    EXPECT_EQ(slot["download"], slot["name"] == "third");
    EXPECT_EQ(slot["space"] == "cpu", slot["upload"] || slot["download"] || slot["constant"]);
  }
}

TEST(Transfers, AStepOnTheHostCostsATripEachWay) {
  const Value frame = input("frame");
  const Value first = ~frame;
  const Traffic traffic = checked_run({{frame}, {(first / 2).on("opencv") ^ first}}, {picture});
  EXPECT_EQ(traffic.bytes_up, 2 * picture_bytes);
  EXPECT_EQ(traffic.bytes_down, 2 * picture_bytes);
}

TEST(Transfers, ALoneOpStaysOnTheDevice) {
  const Value frame = input("frame");
  EXPECT_EQ(checked_run({{frame}, {flip(frame)}}, {picture}).bytes_down, picture_bytes);
}

TEST(Transfers, AConstantPictureGoesUpOnce) {
  const Value frame = input("frame");
  const Value backdrop = step("to_image", {constant(picture.tensor())}, {{"color", "bgr"}, {"layout", "nhwc"}});
  EXPECT_EQ(checked_stream({{frame}, {frame ^ backdrop}}, 3).bytes_up, 4 * picture_bytes);
}

TEST(Transfers, AFrameGoesUpOnceForAllItsRegions) {
  const Value frame = input("frame");
  const Value regions = input("regions");
  const Value crops = to_tensor(frame, regions, {.size = Size{4, 4}, .color = Color::rgb, .interpolation = "nearest"});
  const std::vector boxes{Region::of({0, 0, 4, 4}), Region::of({9, 9, 9, 9}), Region::of({50, 20, 54, 24})};
  const Traffic traffic = checked_run({{frame, regions}, {crops}}, {picture, boxes});
  EXPECT_EQ(traffic.bytes_up, picture_bytes);
  EXPECT_EQ(traffic.bytes_down, 2 * 4 * 4 * 3 * 4);
}

TEST(Transfers, EachEntryOfAListKeepsItsOwnCopy) {
  const Value frame = input("frame");
  const Value regions = input("regions");
  const Value last = ((~crop_each(frame, regions)).in_island("a") / 2).in_island("b");
  const std::vector boxes{Region::of({0, 0, 10, 10}), Region::of({9, 9, 9, 9}), Region::of({50, 20, 70, 25})};
  const Traffic traffic = checked_run({{frame, regions}, {last}}, {picture, boxes});
  EXPECT_EQ(traffic.bytes_up, 600);
  EXPECT_EQ(traffic.bytes_down, 600);
}

TEST(Transfers, RegionsOfAnySizeShareEachLaunch) {
  const Value frame = input("frame");
  const Value regions = input("regions");
  const Value last = (gaussian_blur(~crop_each(frame, regions), {3}).in_island("a") / 2).in_island("b");
  const std::vector one{Region::of({50, 20, 190, 25})};
  const std::vector boxes{Region::of({0, 0, 10, 50}), Region::of({9, 9, 9, 9}), one[0], Region::of({7, 7, 8, 8})};
  const Graph graph{{frame, regions}, {last, reduce_max(last)}};
  checked_run(graph, {picture, boxes});
  const Graph crops{
      {frame, regions},
      {to_tensor(frame, regions,
                 {.size = Size{9, 7}, .color = Color::rgb, .interpolation = "area", .dtype = DType::u8})}};
  const auto launches = [&](const std::vector<Region>& given) {
    return traffic_of([&] { compile(crops, {.target = target()})({picture, given}); }).launches;
  };
  EXPECT_EQ(launches(boxes), launches(one));
}

// A thread takes several rows of it, which the op cases are too small for.
TEST(Transfers, ALargePictureIsComputedWhole) {
  const Value frame = input("frame");
  const Graph graph{{frame}, {erode(gaussian_blur(frame, {5})), (~frame).in_island("alone")}};
  for (const Size size : {Size{1283, 997}, {4000, 3203}})
    checked_run(graph, {noise(PixelFormat::of(Color::gray), size)});
}

TEST(Transfers, ASteadyPipelineAllocatesNothing) {
  const Pipeline pipeline = compile(three_islands(), {.target = target()});
  pipeline({picture});
  EXPECT_EQ(traffic_of([&] { pipeline({picture}); }).allocations, 0);
}

TEST(Transfers, GatesAndMemoriesHandDeviceDataOn) {
  constexpr int frames = 30;
  const Value frame = input("frame");
  const Value half = (frame / 2).in_island("a");
  const Value held = hold(every(half, 3) + 1) ^ hold(~every(frame, 2));
  const Traffic traffic =
      checked_stream({{frame}, {(half ^ previous(half) ^ previous(frame) ^ held).in_island("b")}}, frames);
  EXPECT_EQ(traffic.bytes_up, frames * picture_bytes);
  EXPECT_EQ(traffic.bytes_down, frames * picture_bytes);
}

TEST(Transfers, OnlyWhatPassesAGateGoesUp) {
  const Value frame = input("frame");
  EXPECT_EQ(checked_stream({{frame}, {~every(frame, 5)}}, 10).bytes_up, 2 * picture_bytes);
}

TEST(Transfers, ACycleStaysOnTheDevice) {
  const Value frame = input("frame");
  const Value last = feedback(frame);
  const Value sum = last ^ (frame / 2);
  close_cycle(last, sum);
  const Traffic traffic = checked_stream({{frame}, {sum}}, 6);
  EXPECT_EQ(traffic.bytes_up, 6 * picture_bytes);
  EXPECT_EQ(traffic.bytes_down, 6 * picture_bytes);
}

TEST(Transfers, WhatIsRememberedUnderOneFormatServesUnderAnother) {
  const Value frame = input("frame");
  const Graph graph{{frame}, {~previous(convert_color(frame, Color::gray))}};
  const Image gray = noise(PixelFormat::of(Color::gray), picture.size());
  const auto results_on = [&](const std::string& where) {
    std::vector<Data> results;
    for (const Result& result : compile(graph, {.target = where}).stream(source_of({gray, picture, gray})))
      results.push_back(result.outputs()[0]);
    return results;
  };
  EXPECT_EQ(results_on(target()), results_on("cpu"));
}

TEST(Transfers, QueuesThatAreOpenAtOnceHaveStreamsOfTheirOwn) {
  gpu::Device& opened = gpu::Device::open(device());
  const std::int64_t before = opened.traffic().streams;
  for (int round = 0; round < 2; ++round) {
    std::list<gpu::Queue> queues;
    while (std::ssize(queues) < before + 2) queues.emplace_back(opened);
  }
  EXPECT_EQ(opened.traffic().streams, before + 2);
}

TEST(Transfers, DeviceInputsAndOutputsAreNotCopied) {
  const Graph graph = three_islands();
  const Data given = picture.to(device());
  Data got;
  const Traffic traffic =
      traffic_of([&] { got = compile(graph, {.target = target(), .device_outputs = true})({given}).outputs()[0]; });
  EXPECT_EQ(traffic.bytes_up + traffic.bytes_down, 0);
  EXPECT_EQ(got.image().space(), device());
  EXPECT_EQ(got.to({}), compile(graph)({given}).outputs()[0]);
  EXPECT_THAT(error_of([&] { got.image().row(0); }), HasSubstr("lies on " + device().name()));
}

TEST(Transfers, AnInputOnTheDeviceComesDownOnceForStepsOnTheHost) {
  const Value frame = input("frame");
  const Traffic traffic = checked_run(
      {{frame}, {flip(frame).on("opencv"), (~frame).on("opencv").in_island("a"), frame}}, {picture.to(device())});
  EXPECT_EQ(traffic.bytes_down, picture_bytes);
}

TEST(Transfers, ABundleGetsItsCopiesWhenItIsLoaded) {
  const ScratchFolder folder;
  save_bundle(compile(three_islands(), {.target = target()}), std::vector<std::vector<Type>>{{picture.type()}},
              folder / "a");
  EXPECT_EQ(load(folder / "a")({picture}).outputs()[0].image().space(), MemorySpace());
  EXPECT_EQ(load(folder / "a", {.device_outputs = true})({picture}).outputs()[0].image().space(), device());
}

TEST(DeviceMemory, TakesAnyStrides) {
  const Tensor whole = picture.tensor();
  const Tensor there = whole.to(device());
  const std::vector<std::tuple<Shape, Shape, int>> views{{{50, 30, 3}, {600, 3, 1}, 1206},
                                                         {{3, 120, 200}, {1, 600, 3}, 0},
                                                         {{20, 7}, {-600, 6}, 60'000},
                                                         {{4, 5, 6}, {6000, 600, 1}, 1},
                                                         {{9, 9}, {0, 1}, 5}};
  for (const auto& [shape, strides, offset] : views) {
    const Tensor wanted = Tensor::view(DType::u8, shape, whole.data() + offset, strides);
    const Tensor view = Tensor::view(DType::u8, shape, there.address() + offset, strides, {}, device());
    EXPECT_EQ(view.to({}), wanted) << to_string(strides);
    EXPECT_EQ(view.packed().to({}), wanted) << to_string(strides);
    EXPECT_EQ(wanted.to(device()).to({}), wanted) << to_string(strides);
  }
}

/// A detector that finds twenty boxes, and a second model for each of them.
struct TwoModels {
  static constexpr int regions = 20;

  explicit TwoModels(MemorySpace space, int crop = 8, bool batchable = true) {
    const auto input_of = [](std::int64_t side) {
      return ModelPort{"picture", Type::tensor(DType::f32, {1, 3, side, side})};
    };
    const auto detect = [this](std::span<const Tensor> inputs) {
      given.push_back(inputs[0]);
      std::vector<double> rows;
      for (int i = 0; i < regions; ++i) rows.insert(rows.end(), {9.0 * i, 2.0 * i, 9.0 * i + 12, 5.0 * i + 20});
      return std::vector{Tensor::of(DType::f32, {regions, 4}, rows)};
    };
    const auto classify = [this](std::span<const Tensor> inputs) {
      given.push_back(inputs[0]);
      return std::vector{Tensor::of(DType::f32, {inputs[0].shape()[0], 2}, {1})};
    };
    const Model detector =
        stub_model({{input_of(32)}, {{"boxes", Type::tensor(DType::f32, {regions, 4})}}, detect, false, {}, space},
                   {.name = "detector"});
    const Model second =
        stub_model({{input_of(crop)}, {{"scores", Type::tensor(DType::f32, {1, 2})}}, classify, batchable, {}, space},
                   {.name = "second"});
    const Value frame = input("frame");
    const Value boxes =
        step("to_regions", {infer(detector, to_tensor(frame, {.size = Size{32, 32}, .color = Color::rgb}))});
    graph = {{frame}, {infer(second, to_tensor(frame, boxes, {.size = Size{crop, crop}, .color = Color::rgb}))}};
  }

  Graph graph;
  /// What the models were run on.
  std::vector<Tensor> given;
};

TEST(Models, TakeTheirInputsWhereTheKernelsLeftThem) {
  TwoModels models(device());
  const Pipeline pipeline = compile(models.graph, {.threads = 1, .target = target()});
  const Traffic traffic = traffic_of([&] { pipeline({picture}); });
  EXPECT_EQ(traffic.bytes_up, picture_bytes);
  EXPECT_EQ(traffic.bytes_down, 0);
  EXPECT_EQ(traffic.launches, 2);
  EXPECT_THAT(pipeline.explain(std::vector{picture.type()}),
              AllOf(Not(HasSubstr("is downloaded")), HasSubstr("2 sync requests, batches of up to 32")));
  ASSERT_EQ(models.given.size(), 2U);
  const Tensor& batch = models.given[1];
  EXPECT_EQ(batch.space(), device());
  EXPECT_EQ(batch.shape(), Shape({TwoModels::regions, 3, 8, 8}));

  TwoModels plain({});
  compile(plain.graph, {.threads = 1})({picture});
  ASSERT_EQ(plain.given.size(), 1U + TwoModels::regions);
  for (int region = 0; region < TwoModels::regions; ++region)
    EXPECT_LE(max_difference(batch.slice(region, 1).to({}), plain.given[1 + region]), 0.05) << region;
}

TEST(Models, GetAlignedMemoryOneItemAtATime) {
  TwoModels models(device(), 7, false);
  compile(models.graph, {.threads = 1, .target = target()})({picture});
  EXPECT_EQ(models.given.size(), 1U + TwoModels::regions);
  for (const Tensor& tensor : models.given) EXPECT_EQ(reinterpret_cast<std::uintptr_t>(tensor.address()) % 256, 0U);
}

TEST(Models, OnTheProcessorGetTheirInputsDownloaded) {
  TwoModels models({});
  const Traffic traffic = traffic_of([&] { compile(models.graph, {.threads = 1, .target = target()})({picture}); });
  EXPECT_EQ(traffic.bytes_down, 12 * ((32 * 32) + (TwoModels::regions * 8 * 8)));
  EXPECT_EQ(traffic.launches, 2);
  for (const Tensor& tensor : models.given) EXPECT_EQ(tensor.space(), MemorySpace());
}

}  // namespace
}  // namespace skerry::test
