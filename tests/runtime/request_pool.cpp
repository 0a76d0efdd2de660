#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <set>

#include "runtime/stubs.hpp"
#include "skerry/ops/inference.hpp"
#include "support/stub_model.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

StubModel identity(std::function<void(Stage, const Request*)> hook = {}) {
  const Type type = number(0).type();
  return {.inputs = {{"in", type}},
          .outputs = {{"out", type}},
          .compute = [](std::span<const Tensor> inputs) { return std::vector{inputs[0]}; },
          .hook = std::move(hook)};
}

Pipeline pipeline_of(StubModel stub, ModelOptions options, int threads = 2) {
  const Value x = input("x");
  return compile({{x}, {infer(stub_model(std::move(stub), std::move(options)), x).named("y")}}, {.threads = threads});
}

class Pool : public testing::TestWithParam<RequestMode> {};
INSTANTIATE_TEST_SUITE_P(Modes, Pool, testing::Values(RequestMode::sync, RequestMode::async));

TEST_P(Pool, HasAllItsRequestsInFlightAtOnceAndKeepsOutputsWithTheirInputs) {
  for (const int requests : {1, 2, 8}) {
    Counter begun;
    std::mutex mutex;
    std::set<const Request*> distinct;
    const auto meet = [&](Stage stage, const Request* request) {
      if (stage != Stage::run) return;
      begun.add();
      EXPECT_TRUE(begun.reaches(requests));
      const std::scoped_lock lock(mutex);
      distinct.insert(request);
    };
    // Async requests need no worker each.
    const int threads = GetParam() == RequestMode::sync ? requests : 1;
    const Pipeline pipeline = pipeline_of(identity(meet), {.mode = GetParam(), .requests = requests}, threads);
    EXPECT_EQ(drain(pipeline.stream(counting(50))), up_to(50));
    EXPECT_EQ(distinct.size(), requests);
  }
}

TEST_P(Pool, GetsItsRequestsBackWhateverThrows) {
  for (const Stage failing : {Stage::bind, Stage::start, Stage::run, Stage::outputs}) {
    if (failing == Stage::start && GetParam() == RequestMode::sync) continue;
    std::atomic<int> failures = 0;
    Counter together;
    const auto hook = [&](Stage stage, const Request*) {
      if (stage == failing && failures++ < 5) throw std::runtime_error("broken");
      if (stage == Stage::run && failures > 5 && together.add() <= 2) {
        EXPECT_TRUE(together.reaches(2)) << "a request was lost";
      }
    };
    const Pipeline pipeline = pipeline_of(identity(hook), {.mode = GetParam(), .requests = 2});
    for (const Result& result : pipeline.stream(counting(5)))
      EXPECT_EQ(error_of([&] { result["y"]; }), "step 'y': model 'stub': broken");
    failures = 6;
    EXPECT_EQ(drain(pipeline.stream(counting(10))), up_to(10));
  }
}

TEST_P(Pool, EndsWithWorkInFlight) {
  for (int round = 0; round < 100; ++round) {
    Stream stream = pipeline_of(identity(), {.mode = GetParam(), .requests = 4}).stream(counting(1000));
    EXPECT_EQ(number_in((*stream.pull())["y"]), 0);
  }
}

TEST_P(Pool, TakesEmptyListsAndSplitsABatchOverRequests) {
  const Value x = input("x", Type::tensor(DType::f32, {any_size, 1}));
  const Value y = infer_each(stub_model(identity(), {.mode = GetParam(), .requests = 4}), split_batch(x));
  std::vector<Data> frames;
  for (const int count : {0, 3, 0, 0, 1, 9}) frames.emplace_back(Tensor::of(DType::f32, {count, 1}, up_to(count)));
  std::vector<std::vector<double>> lists;
  for (const Result& result : compile({{x}, {y}}).stream(source_of(frames))) {
    lists.emplace_back();
    for (const Data& entry : result[y].list()) lists.back().push_back(number_in(entry));
  }
  EXPECT_THAT(lists, ElementsAre(up_to(0), up_to(3), up_to(0), up_to(0), up_to(1), up_to(9)));
}

/// Records the size of each batch.
StubModel batching(std::vector<std::int64_t>& sizes, std::function<void(Stage, const Request*)> hook = {}) {
  StubModel stub = identity(std::move(hook));
  stub.batchable = true;
  stub.compute = [&sizes](std::span<const Tensor> inputs) {
    sizes.push_back(inputs[0].shape()[0]);
    return std::vector{inputs[0]};
  };
  return stub;
}

TEST_P(Pool, GathersAListIntoBatchesAndRunsTheShortOne) {
  std::vector<std::int64_t> sizes;
  const Value x = input("x");
  const Model model = stub_model(batching(sizes), {.mode = GetParam(), .requests = 1, .batch = 4});
  const Value y = join_batch(infer_each(model, split_batch(x)));
  EXPECT_EQ(compile({{x}, {y}})({Tensor::of(DType::f32, {10, 1}, up_to(10))})[y].tensor().numbers(), up_to(10));
  EXPECT_THAT(sizes, ElementsAre(4, 4, 2));
}

TEST(Batches, AreGatheredAcrossFeeds) {
  // Each feed has one frame, and the only worker is held up until all four have been read.
  std::vector<std::int64_t> sizes;
  Counter read;
  const Value x = input("x");
  const Value held = custom({x}, [&](Call& call) {
    EXPECT_TRUE(read.reaches(4));
    call.outputs[0] = call.inputs[0];
  });
  const Value y = infer(stub_model(batching(sizes), {.batch = 4}), held);
  std::vector<Feed> feeds(4);
  for (int feed = 0; feed < 4; ++feed)
    feeds[feed] = {scripted([&, feed](int index) -> std::optional<Frame> {
      if (index == 0) return Frame{.data = number(feed)};
      read.add();
      return std::nullopt;
    })};
  const Pipeline pipeline = compile({{x}, {y}}, {.threads = 1});
  // The wait for a batch is bounded, so a busy machine may now and then get smaller ones.
  for (const Result& result : pipeline.stream(feeds)) EXPECT_EQ(number_in(result[y]), result.feed);
  EXPECT_LT(sizes.size(), 4);
}

TEST(Batches, DoNotWaitLongForAFrameThatIsStuck) {
  std::vector<std::int64_t> sizes;
  Counter stuck;
  Counter released;
  const Value x = input("x");
  const Value held = custom({x}, [&](Call& call) {
    if (call.frame == 1) stuck.add();
    EXPECT_TRUE(call.frame == 1 ? released.reaches(1) : stuck.reaches(1));
    call.outputs[0] = call.inputs[0];
  });
  const Value y = infer(stub_model(batching(sizes), {.requests = 1, .batch = 8}), held);
  Stream stream = compile({{x}, {y}}, {.threads = 2}).stream(counting(2));
  EXPECT_TRUE(stream.pull(ages));
  released.add();
  EXPECT_THAT(drain(stream), ElementsAre(1));
}

TEST(Batches, AreGivenUpForAModelThatCannotTakeThem) {
  const Pipeline pipeline = pipeline_of(identity(), {.batch = 8});
  EXPECT_THAT(pipeline.explain(std::vector{number(0).type()}),
              HasSubstr("runs one item at a time: the stub has a fixed batch"));
  EXPECT_EQ(drain(pipeline.stream(counting(20))), up_to(20));
}

TEST(Models, AreCompiledOnceForAllFormatsAndStreamsAndFreedWithThePipeline) {
  auto compiles = std::make_shared<int>();
  {
    StubModel stub = identity([compiles](Stage stage, const Request*) {
      if (stage == Stage::compile) ++*compiles;
    });
    stub.inputs[0].type = stub.outputs[0].type = Type::tensor(DType::f32, {1, 3, 4, 4});
    const Value x = input("x");
    const Model model = stub_model(std::move(stub), {.input = {{"color", "rgb"}}});
    const Pipeline pipeline = compile({{x}, {infer(model, x)}}, {.backends = {"opencv"}});
    for (const Color color : {Color::gray, Color::nv12})
      EXPECT_FALSE(pipeline.stream(source_of({noise(PixelFormat::of(color), {6, 6})})).pull()->error);
    EXPECT_EQ(*compiles, 1);
  }
  EXPECT_EQ(compiles.use_count(), 1);
}

TEST(Models, ServeCallsFromManyThreads) {
  const Pipeline pipeline = pipeline_of(identity(), {.requests = 2});
  std::vector<std::future<double>> callers;
  callers.reserve(16);
  for (int caller = 0; caller < 16; ++caller)
    callers.push_back(
        std::async(std::launch::async, [&, caller] { return number_in(pipeline({number(caller)})["y"]); }));
  for (int caller = 0; caller < 16; ++caller) EXPECT_EQ(callers[caller].get(), caller);
}

}
}
