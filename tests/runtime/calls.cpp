#include <gmock/gmock.h>

#include <future>

#include "core/buffer_pool.hpp"
#include "runtime/runtime.hpp"
#include "runtime/stubs.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const PixelFormat gray = PixelFormat::of(Color::gray);

/// Turns a gray image upside down, which goes wrong in place.
void upend(Call& call) {
  const Image& in = call.inputs[0].image();
  for (int y = 0; y < in.height(); ++y)
    std::copy_n(in.row(y), in.width(), call.outputs[0].image().row(in.height() - 1 - y));
}

void pass_on(Call& call) { call.outputs[0] = call.inputs[0]; }

TEST(Calls, UseTheCallersStridedMemoryWithoutACopy) {
  std::vector<std::uint8_t> in{1, 2, 99, 3, 4, 99};
  std::vector<std::uint8_t> out(8, 77);
  std::vector<const void*> seen;
  std::thread::id thread;
  const Value x = input("x");
  const Value y = custom({x}, [&](Call& call) {
    seen = {call.inputs[0].image().row(0), call.outputs[0].image().row(0)};
    thread = std::this_thread::get_id();
    upend(call);
  });
  std::vector<Data> outputs{Image::view(gray, {2, 2}, out.data(), 4)};
  compile({{x}, {y}}).run(std::vector<Data>{Image::view(gray, {2, 2}, in.data(), 3)}, outputs);
  EXPECT_THAT(seen, ElementsAre(in.data(), out.data()));
  EXPECT_THAT(out, ElementsAre(3, 4, 77, 77, 1, 2, 77, 77));
  EXPECT_EQ(thread, std::this_thread::get_id());
}

TEST(Calls, MayWriteOverTheirInputs) {
  std::vector<std::uint8_t> pixels{1, 2, 3};
  std::vector<std::uint8_t> copy(3);
  const Value x = input("x");
  const std::vector<Data> inputs{Image::view(gray, {1, 3}, pixels.data())};
  std::vector<Data> outputs{inputs[0], Image::view(gray, {1, 3}, copy.data())};
  compile({{x}, {custom({x}, upend), x}}).run(inputs, outputs);
  EXPECT_THAT(pixels, ElementsAre(3, 2, 1));
  EXPECT_THAT(copy, ElementsAre(1, 2, 3));
}

TEST(Calls, TakeAndFillStridedTensors) {
  std::vector<float> in{1, 2, 3, 4, 5, 6};
  std::vector<float> out(6);
  const Value x = input("x");
  std::vector<Data> outputs{Tensor::view(DType::f32, {3, 2}, &out[5], {-8, -4})};
  compile({{x}, {custom({x}, pass_on)}})
      .run(std::vector<Data>{Tensor::view(DType::f32, {3, 2}, in.data(), {4, 12})}, outputs);
  EXPECT_THAT(out, ElementsAre(6, 3, 5, 2, 4, 1));
}

TEST(Calls, RefuseWrongInputsAndOutputs) {
  const Value x = input("x", Type::image(gray));
  const Pipeline pipeline = compile({{x}, {custom({x}, upend).named("y")}});
  std::vector<Data> outputs{Image(gray, {3, 3})};
  EXPECT_THAT(error_of([&] { pipeline.run(std::vector<Data>{noise(gray, {2, 2})}, outputs); }),
              HasSubstr("output 'y': it is image 2x2 gray u8, and the memory given for it is image 3x3"));
  EXPECT_THAT(error_of([&] { pipeline({number(1)}); }), HasSubstr("the input 'x' is declared as image gray u8"));
  EXPECT_THAT(error_of([&] { pipeline({Data()}); }), HasSubstr("the input 'x' was given nothing"));
  EXPECT_THAT(error_of([&] { pipeline({}); }), HasSubstr("has 1 inputs, and was given 0"));
}

TEST(Calls, CatchAKernelThatContradictsItsTypeRule) {
  const Value x = input("x");
  const Pipeline pipeline = compile({{x}, {custom({x}, [](Call& call) { call.outputs[0] = number(1); })}});
  EXPECT_THAT(error_of([&] { pipeline({noise(gray, {2, 2})}); }), HasSubstr("its kernel gave tensor f32 1x1"));
}

TEST(Calls, ComeFromManyThreadsAtOnce) {
  const Value x = input("x");
  const Pipeline pipeline = compile({{x}, {custom({custom({x}, upend)}, upend)}}, {.threads = 1});
  std::vector<std::future<int>> callers;
  callers.reserve(8);
  for (int caller = 1; caller <= 8; ++caller)
    callers.push_back(std::async(std::launch::async, [&, caller] {
      int right = 0;
      for (int round = 1; round <= 100; ++round) {
        const Data image = noise(gray, {caller, round}, caller);
        right += pipeline({image}).outputs()[0] == image ? 1 : 0;
      }
      return right;
    }));
  for (auto& caller : callers) EXPECT_EQ(caller.get(), 100);
  EXPECT_EQ(pipeline.stats().compiles, 1);
}

TEST(Formats, CompileOnceEachWhateverTheSize) {
  const Value x = input("x");
  const Value small = step("to_tensor", {x}, {{"size", 8}, {"color", "rgb"}});
  const Pipeline pipeline = compile({{x}, {small}}, {.backends = {"opencv"}});
  const std::vector formats{gray, PixelFormat::of(Color::bgr), PixelFormat::of(Color::i420)};
  for (int photo = 0; photo < 1000; ++photo)
    ASSERT_EQ(pipeline({noise(formats[photo % 3], {1 + (photo % 40), 1 + (photo / 40)})})[small].tensor().elements(),
              192);
  EXPECT_EQ(pipeline.stats().compiles, 3);
}

TEST(Formats, AreKeptUpToABound) {
  const Value x = input("x");
  const Pipeline pipeline = compile({{x}, {custom({x}, pass_on)}});
  const auto call_with = [&](std::size_t length) {
    pipeline({Tensor(DType::u8, {static_cast<std::int64_t>(length)})});
  };
  for (std::size_t length = 0; length <= Runtime::most_plans; ++length) call_with(length);
  call_with(1);
  EXPECT_EQ(pipeline.stats().compiles, Runtime::most_plans + 1);
  call_with(0);
  EXPECT_EQ(pipeline.stats().compiles, Runtime::most_plans + 2);
}

TEST(Formats, GiveOutputTypesBeforeAnythingRuns) {
  const Value x = input("x");
  const Pipeline pipeline = compile({{x}, {custom({x}, upend), step("to_tensor", {x}, {{"color", "rgb"}})}});
  EXPECT_THAT(pipeline.output_types(std::vector{Type::image(gray, {5, 3})}),
              ElementsAre(Type::image(gray, {5, 3}), Type::tensor(DType::f32, {1, 3, 3, 5})));
  EXPECT_EQ(pipeline.stats().compiles, 0);
}

TEST(Memory, IsSharedByValuesWithDisjointLifetimes) {
  const Value x = input("x");
  Value value = x;
  // Pairs of ops form an island, so lifetimes end both inside islands and between them.
  for (int index = 0; index < 20; ++index) value = custom({value}, upend).in_island(std::to_string(index / 2));
  const Image image = noise(gray, {311, 277});
  const std::int64_t before = buffers_allocated();
  EXPECT_TRUE(compile({{x}, {value}})({image})[value] == Data(image));
  EXPECT_LE(buffers_allocated() - before, 3);
}

TEST(Formats, AreTriedAgainAfterAFailureThatIsNoRefusal) {
  struct Flaky : Backend, Executable {
    std::string name() const override { return "flaky"; }
    Verdict supports(const Operation& operation) const override {
      return operation.op->name == "flaky_op" ? Verdict::yes() : Verdict::no("");
    }
    Bytes compile(const Island& /*island*/) const override {
      if (tries++ == 0) throw Error("the linker was killed");
      return {};
    }
    std::unique_ptr<Executable> load(const Island& /*island*/, const Bytes& /*code*/) const override {
      return std::make_unique<Flaky>();
    }
    void run(Call& call) const override { pass_on(call); }
    mutable int tries = 0;
  };
  define_backend(std::make_shared<Flaky>());
  define_op({.name = "flaky_op", .infer = [](const Operation& operation) { return operation.inputs[0]; }});
  const Value x = input("x");
  EXPECT_EQ(drain(compile({{x}, {step("flaky_op", {x})}}).stream(counting(3))), (std::vector<double>{-1, 1, 2}));
}

TEST(Memory, ASteadyStreamAllocatesNoBuffers) {
  const Value x = input("x");
  const Image image = noise(gray, {320, 240});
  const Pipeline pipeline = compile({{x}, {custom({custom({x}, upend)}, upend)}}, {.threads = 1});
  Stream stream = pipeline.stream(scripted([&](int) { return Frame{.data = image}; }));
  // Results that are held at the same time leave the pool with more than the stream needs.
  for (std::vector<Result> held; held.size() < 6;) held.push_back(*stream.pull());
  const std::int64_t before = buffers_allocated();
  for (int frame = 0; frame < 300; ++frame) ASSERT_FALSE(stream.pull()->error);
  EXPECT_EQ(buffers_allocated(), before);
}

TEST(Skipping, ARegionWithoutAreaSkipsOnlyWhatNeedsIt) {
  const Value x = input("x");
  const Value region = input("region");
  const Value picture = step("convert_color", {x}, {{"to", "rgb"}});
  const Value crop = step("to_tensor", {picture, {"region", region}}, {{"size", 4}, {"color", "rgb"}});
  for (const char* backend : {"halide", "opencv"}) {
    const Pipeline pipeline = compile({{x, region}, {picture, crop}}, {.backends = {backend, "opencv"}});
    const Result result = pipeline({noise(PixelFormat::of(Color::bgr), {9, 9}), Region::of({3, 3, 3, 8})});
    EXPECT_FALSE(result[picture].empty()) << backend;
    EXPECT_TRUE(result[crop].empty()) << backend;
  }
}

TEST(Lists, AreMappedEntryByEntryAndKeepTheirGaps) {
  const Value a = input("a");
  const Value b = input("b");
  const Value sum = custom({a, b}, [](Call& call) {
                      call.outputs[0] = number(number_in(call.inputs[0]) + number_in(call.inputs[1]));
                    }).named("sum");
  const Pipeline pipeline = compile({{a, b}, {sum}});
  const List list{number(1), Data(), number(3)};
  EXPECT_TRUE(pipeline({list, number(10)})[sum] == Data(List{number(11), Data(), number(13)}));
  EXPECT_TRUE(pipeline({list, list})[sum] == Data(List{number(2), Data(), number(6)}));
  EXPECT_TRUE(pipeline({List{}, List{}})[sum] == Data(List{}));
  EXPECT_THAT(error_of([&] { pipeline({list, List{number(1)}}); }),
              HasSubstr("step 'sum': the lists 'a' and 'b' have 3 and 1 entries"));
}

}
}
