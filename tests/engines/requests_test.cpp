#include <chrono>
#include <ctime>
#include <future>
#include <latch>
#include <thread>

#include "core/engine.hpp"
#include "engines/models.hpp"

namespace skerry::test {
namespace {

class Requests : public OnEachEngine {
 protected:
  static std::unique_ptr<CompiledNetwork> compiled(RequestMode mode) {
    return load("twice", {.mode = mode})->network->compile({.inputs = {{1, 4}}, .streams = 2});
  }
};

TEST_P(Requests, EachKeepsItsOwnInputAndOutputWhileAllRun) {
  constexpr int count = 8;
  const auto network = compiled(RequestMode::async);
  ASSERT_TRUE(network->can_start());
  std::latch all_done(count);
  std::vector<Tensor> inputs;
  std::vector<std::unique_ptr<Request>> requests;
  for (int i = 0; i < count; ++i) {
    inputs.push_back(Tensor::of(DType::f32, {1, 4}, {1.0 * i}));
    requests.emplace_back(network->make_request())->bind({&inputs.back(), 1});
  }
  for (const auto& request : requests) request->start([&](const std::exception_ptr&) { all_done.count_down(); });
  all_done.wait();
  for (int i = 0; i < count; ++i) EXPECT_EQ(requests[i]->outputs().at(0).numbers(), Numbers(4, 2 * i));
}

TEST_P(Requests, AnInputIsReadWhereItLies) {
  const auto network = compiled(RequestMode::sync);
  const auto request = network->make_request();
  const Tensor in = row({1, 2, 3, 4});
  request->bind({&in, 1});
  in.values<float>()[0] = 50;
  request->run();
  EXPECT_EQ(request->outputs().at(0), row({100, 4, 6, 8}));
}

TEST_P(Requests, CanStartAgainWhileTheirCallbackIsStillRunning) {
  const auto network = compiled(RequestMode::async);
  const Tensor in = row({1, 2, 3, 4});
  const auto request = network->make_request();
  for (int round = 0; round < 300; ++round) {
    const auto done = std::make_shared<std::promise<void>>();
    request->bind({&in, 1});
    request->start([done](const std::exception_ptr&) {
      done->set_value();
      std::this_thread::yield();
    });
    ASSERT_EQ(done->get_future().wait_for(std::chrono::seconds(20)), std::future_status::ready);
    ASSERT_EQ(request->outputs().at(0), row({2, 4, 6, 8}));
  }
}

TEST_P(Requests, DestructionWaitsForTheCallback) {
  const auto network = compiled(RequestMode::async);
  const Tensor in = row({1, 2, 3, 4});
  std::atomic<int> calls = 0;
  for (int round = 1; round <= 50; ++round) {
    auto request = network->make_request();
    request->bind({&in, 1});
    request->start([&](const std::exception_ptr&) { ++calls; });
    request.reset();
    ASSERT_EQ(calls, round);
  }
}

TEST_P(Requests, AStreamCanBeDroppedWithWorkInFlight) {
  const Pipeline pipeline = pipeline_of(load("twice", {.mode = RequestMode::async, .requests = 8}));
  for (int round = 0; round < 20; ++round) {
    Stream stream = pipeline.stream(source_of(std::vector<Data>(100, row({1, 2, 3, 4}))));
    EXPECT_EQ(stream.pull().value().outputs()[0].tensor(), row({2, 4, 6, 8}));
  }
}

TEST_P(Requests, IdleThreadsDoNotSpin) {
  const Pipeline pipeline = pipeline_of(load("twice", {.mode = RequestMode::async}));
  pipeline({row({1, 2, 3, 4})});
  constexpr int frames = 10;
  constexpr std::chrono::duration<double> pause(0.05);
  const std::clock_t before = std::clock();
  for (int frame = 0; frame < frames; ++frame) {
    pipeline({row({1, 2, 3, 4})});
    std::this_thread::sleep_for(pause);
  }
  const double busy = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
  EXPECT_LT(busy, 0.1 * frames * pause.count());
}

INSTANTIATE_TEST_SUITE_P(Engines, Requests, testing::ValuesIn(engines_built()), engine_name);

}  // namespace
}  // namespace skerry::test
