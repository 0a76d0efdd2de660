#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <future>
#include <map>
#include <thread>

#include "runtime/stubs.hpp"
#include "runtime/workers.hpp"
#include "skerry/push_source.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

Pipeline through(const std::function<void(Call&)>& before = [](Call&) {}, int threads = 2) {
  const Value x = input("x");
  const Value y = custom({x}, [before](Call& call) {
    before(call);
    call.outputs[0] = call.inputs[0];
  });
  return compile({{x}, {y.named("y")}}, {.threads = threads});
}

Pipeline pairing() {
  const Value a = input("a");
  const Value b = input("b");
  return compile({{a, b}, {custom({a, b}, [](Call& call) {
                    call.outputs[0] = number((100 * number_in(call.inputs[0])) + number_in(call.inputs[1]));
                  })}});
}

std::ptrdiff_t threads_named(std::string_view prefix) {
  std::ptrdiff_t count = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::getline(std::ifstream(task.path() / "comm"), name);
    count += name.starts_with(prefix) ? 1 : 0;
  }
  return count;
}

/// Threads leave the system's list a moment after they are joined.
bool all_threads_end() {
  for (int attempt = 0; attempt < 3000 && threads_named("skerry") > 0; ++attempt) std::this_thread::sleep_for(10ms);
  return threads_named("skerry") == 0;
}

TEST(Streams, GiveResultsInOrderThoughFramesOvertakeEachOther) {
  Counter later;
  const Pipeline pipeline = through([&](Call& call) {
    if (call.frame != 0) later.add();
    EXPECT_TRUE(later.reaches(1));
  });
  EXPECT_EQ(drain(pipeline.stream(counting(200))), up_to(200));
}

TEST(Streams, ReadFilesWithinTheThreadBudget) {
  if (available_threads() == 1) GTEST_SKIP() << "one core is its own cap";
  std::atomic<int> busy = 0;
  const auto work = [&] {
    EXPECT_EQ(++busy, 1);
    std::this_thread::sleep_for(1ms);
    --busy;
  };
  const auto read = [&](int index) {
    work();
    return index < 10 ? std::optional(Frame{.data = number(index)}) : std::nullopt;
  };
  const auto file = [&] { return Feed{scripted(read, {.name = "file", .path = "file"})}; };
  EXPECT_EQ(drain(through([&](Call&) { work(); }, 1).stream({file(), file(), file()})).size(), 30U);
}

TEST(Streams, ShareTheThreadBudgetWithTheirCodecs) {
  const auto nothing = [](Call&) {};
  const int cores = available_threads();
  EXPECT_EQ(through(nothing, 1).codec_threads(), 1);
  EXPECT_EQ(through(nothing, cores).codec_threads(), cores);
  EXPECT_EQ(through(nothing, 4 * cores).codec_threads(4), cores);
  EXPECT_EQ(through(nothing, cores).codec_threads(1'000'000), 1);
}

TEST(Streams, BoundTheFramesInFlight) {
  Counter read;
  const auto source = scripted([&](int index) {
    read.add();
    return Frame{.data = number(index)};
  });
  Stream stream = through().stream(source, {.in_flight = 3});
  for (int pulled = 0; pulled < 50; ++pulled) {
    ASSERT_TRUE(read.reaches(pulled + 3));
    std::this_thread::sleep_for(200us);
    ASSERT_EQ(read.value(), pulled + 3);
    stream.pull();
  }
}

TEST(Streams, EndEachFrameAsOneResultOrOneError) {
  const Pipeline pipeline = through([](Call& call) {
    if (call.frame == 1) throw std::runtime_error("kernel");
  });
  const auto source = scripted([](int index) {
    if (index == 5) throw Error("cut off");
    if (index == 3) return Frame{.error = std::make_exception_ptr(Error("broken picture"))};
    return Frame{.data = number(index)};
  });
  std::vector<std::string> errors;
  for (const Result& result : pipeline.stream(source)) errors.push_back(error_of([&] { result["y"]; }));
  EXPECT_THAT(errors,
              ElementsAre("no error", HasSubstr("kernel"), "no error", "broken picture", "no error", "cut off"));
}

TEST(Streams, KeepStateForEachFeedAndInFrameOrder) {
  const Value x = input("x");
  const Value uneven = custom({x}, [](Call& call) {
                         if (call.frame % 7 == 3) throw Error("a failed frame must pass on its turn");
                         std::this_thread::sleep_for(std::chrono::microseconds(call.frame % 3 * 300));
                         call.outputs[0] = call.inputs[0];
                       }).in_island("first");
  const auto append = [](Call& call) {
    if (!call.state.has_value()) call.state = -1.0;
    call.outputs[0] = number(std::exchange(std::any_cast<double&>(call.state), number_in(call.inputs[0])));
  };
  const Value before = custom({uneven}, append, true);
  std::map<int, double> last{{0, -1}, {1, -1}, {2, -1}};
  const std::vector<Feed> feeds{{counting(40)}, {counting(10)}, {counting(25)}};
  for (const Result& result : compile({{x}, {before}}, {.threads = 4}).stream(feeds)) {
    if (result.error) continue;
    EXPECT_EQ(number_in(result[before]), std::exchange(last[result.feed], result.frame));
  }
  EXPECT_EQ(last, (std::map<int, double>{{0, 39}, {1, 9}, {2, 23}}));
}

TEST(Streams, TakeAndLoseFeedsWhileRunningAndOneThatHangsHurtsNoOther) {
  const auto silent = std::make_shared<PushSource>();
  Stream stream = through().stream(silent);
  EXPECT_FALSE(stream.pull(0s));
  EXPECT_FALSE(stream.ended());
  const int endless = stream.add({counting(1 << 30)});
  for (int frame = 0; frame < 20; ++frame) EXPECT_EQ(stream.pull()->frame, frame);
  stream.remove(endless);
  stream.add({counting(3)});
  stream.remove(0);
  EXPECT_EQ(drain(stream), up_to(3));
  EXPECT_TRUE(stream.ended());
  EXPECT_FALSE(silent->push(number(0), 0));
}

TEST(Streams, ShareTheirWorkersFairly) {
  const Pipeline pipeline = through([&](Call&) { std::this_thread::sleep_for(200us); });
  Stream stream = pipeline.stream(std::vector<Feed>{{counting(300)}, {counting(300)}, {counting(300)}});
  std::vector<int> counts(3);
  for (int result = 0; result < 600; ++result) ++counts[stream.pull()->feed];
  EXPECT_THAT(counts, testing::Each(testing::Gt(60)));
}

TEST(Streams, PairFilesByFrameAndRepeatASinglePicture) {
  const auto single = scripted([](int) { return Frame{.data = number(7)}; }, {.name = "single", .single = true});
  EXPECT_THAT(drain(pairing().stream(std::vector<Feed>{{single, counting(3)}})), ElementsAre(700, 701, 702));
  EXPECT_THAT(drain(pairing().stream(std::vector<Feed>{{counting(2), counting(2)}})), ElementsAre(0, 101));
  EXPECT_THAT(drain(pairing().stream(std::vector<Feed>{{counting(3), counting(2)}})), ElementsAre(0, 101, -1));
}

TEST(Streams, PairLiveSourcesByTime) {
  // The second camera runs three times as fast, and each waits for the other, so that neither runs ahead.
  const auto led = std::make_shared<Counter>();
  const auto followed = std::make_shared<Counter>();
  const auto slow = scripted(
      [=](int index) -> std::optional<Frame> {
        led->add();
        if (index > 0) followed->reaches((3 * index) + 2);
        if (index == 4) return std::nullopt;
        return Frame{.data = number(index), .utc = 1000 + (0.3 * index) + 0.02};
      },
      {.name = "slow", .live = true});
  const auto fast = scripted(
      [=](int index) -> std::optional<Frame> {
        followed->add();
        led->reaches(std::min(1 + ((index + 2) / 3), 5));
        if (index == 14) return std::nullopt;
        return Frame{.data = number(index), .utc = 1000 + (0.1 * index)};
      },
      {.name = "fast", .live = true});
  EXPECT_THAT(drain(pairing().stream(std::vector<Feed>{{slow, fast}}, {.keep_all = true})),
              ElementsAre(0, 103, 206, 309));
}

TEST(LiveStreams, KeepTheNewestFrameAndCountTheDrops) {
  Counter read;
  const Pipeline pipeline = through([&](Call&) { EXPECT_TRUE(read.reaches(101)); });
  const auto camera = scripted(
      [&](int index) {
        read.add();
        return index < 100 ? std::optional(Frame{.data = number(index), .gap = index == 50 ? 2.0 : 0}) : std::nullopt;
      },
      {.name = "camera", .live = true});
  std::vector<std::tuple<std::int64_t, std::int64_t, double>> seen;
  for (const Result& result : pipeline.stream(camera)) seen.emplace_back(result.frame, result.dropped, result.gap);
  EXPECT_THAT(seen, ElementsAre(std::tuple(0, 0, 0), std::tuple(1, 0, 0), std::tuple(99, 97, 2)));
}

TEST(LiveStreams, DoNotLagFurtherAndFurtherBehindASlowStep) {
  // The camera gives five frames while the step does one, so time is counted in frames.
  Counter allowed;
  Counter read;
  const Pipeline pipeline = through([&](Call&) { EXPECT_TRUE(read.reaches(std::min(allowed.add(5), 500))); }, 1);
  const auto camera = scripted(
      [&](int index) -> std::optional<Frame> {
        if (index == 500) return std::nullopt;
        EXPECT_TRUE(allowed.reaches(index));
        read.add();
        return Frame{.data = number(index)};
      },
      {.name = "camera", .live = true});
  std::int64_t accounted = 0;
  for (const Result& result : pipeline.stream(camera)) {
    EXPECT_LT(read.value() - result.frame, 40);
    accounted += 1 + result.dropped;
  }
  EXPECT_EQ(accounted, 500);
}

TEST(PushedFrames, AreCopiedIfTheCallerOwnsThemAndNeverDropped) {
  const auto source = std::make_shared<PushSource>();
  Stream stream = through().stream(source);
  const std::jthread pusher([&] {
    float value = 0;
    for (int frame = 0; frame < 100; ++frame, value += 1) source->push(Tensor::view(DType::f32, {1, 1}, &value), frame);
    source->close();
  });
  EXPECT_EQ(drain(stream), up_to(100));
}

TEST(Stopping, WorksFromAnyThreadAtAnyTimeAndTwice) {
  {
    const Pipeline pipeline = through();
    for (int round = 0; round < 200; ++round) {
      Stream stream = pipeline.stream(counting(1 << 30));
      const std::jthread stopper([&] {
        std::this_thread::sleep_for(std::chrono::microseconds(round * 5));
        stream.stop();
      });
      if (round % 2 == 0) drain(stream);
      stream.stop();
      EXPECT_FALSE(stream.pull());
    }
    EXPECT_EQ(drain(pipeline.stream(counting(5))), up_to(5));
    EXPECT_EQ(pipeline.stats().compiles, 1);
  }
  EXPECT_TRUE(all_threads_end());
}

TEST(Stopping, WorksWhenNobodyHasPulledAndTheQueuesAreFull) {
  {
    Counter done;
    Stream stream = through([&](Call&) { done.add(); }).stream(counting(100), {.in_flight = 3});
    ASSERT_TRUE(done.reaches(3));
    stream.stop();
    EXPECT_FALSE(stream.pull());
  }
  EXPECT_TRUE(all_threads_end());
}

TEST(Stopping, DoesNotWaitForASourceThatIgnoresIt) {
  const auto entered = std::make_shared<Counter>();
  const auto released = std::make_shared<Counter>();
  {
    Stream stream = through().stream(scripted([=](int) {
      entered->add();
      EXPECT_TRUE(released->reaches(1));
      return Frame{.data = number(0)};
    }));
    ASSERT_TRUE(entered->reaches(1));
  }
  released->add();
  EXPECT_TRUE(all_threads_end());
}

TEST(Stopping, FollowsAnExceptionInACallback) {
  {
    Stream stream = through().stream(counting(100), {.in_flight = 1});
    const auto use = [](const Result& result) {
      if (result.frame == 3) throw Error("mine");
    };
    EXPECT_EQ(error_of([&] { stream.for_each(use); }), "mine");
    EXPECT_TRUE(stream.ended());
  }
  EXPECT_TRUE(all_threads_end());
}

/// Leaves the process while a step is busy with a static object that it made itself.
void exit_amid_a_stream() {
  static std::atomic<bool> destroyed = false;
  struct Table {
    ~Table() {
      destroyed = true;
      std::this_thread::sleep_for(100ms);
    }
  };
  const Pipeline pipeline = through([](Call&) {
    static const Table table;
    std::this_thread::sleep_for(5ms);
    if (destroyed) std::_Exit(1);
  });
  Stream stream = pipeline.stream(counting(1000), {.in_flight = 100});
  stream.pull();
  std::exit(0);
}

TEST(Stopping, ComesBeforeStaticObjectsAreDestroyedAtExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_amid_a_stream(), testing::ExitedWithCode(0), "");
}

TEST(Observers, SeeEachReadAndEachIsland) {
  std::mutex mutex;
  std::map<std::string, int> counts;
  const auto observer = [&](const Activity& activity) {
    const std::scoped_lock lock(mutex);
    ++counts[std::string(activity.island) + "/" + std::string(activity.backend)];
  };
  drain(through().stream(counting(9), {.observer = observer}));
  EXPECT_EQ(counts, (std::map<std::string, int>{{"/", 9}, {"y/user", 9}}));
}

}
}
