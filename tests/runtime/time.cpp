#include "skerry/ops/time.hpp"

#include <gmock/gmock.h>

#include "runtime/stubs.hpp"
#include "skerry/expr.hpp"
#include "skerry/ops/drawing.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/ops/reductions.hpp"
#include "skerry/ops/regions.hpp"
#include "skerry/state.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const PixelFormat gray = PixelFormat::of(Color::gray);
const CompileOptions unfused{.backends = {"opencv"}};

std::vector<Data> outputs_of(const Graph& graph, const std::vector<Data>& frames) {
  std::vector<Data> results;
  for (const Result& result : compile(graph, unfused).stream(source_of(frames))) results.push_back(result.outputs()[0]);
  return results;
}

std::vector<std::string> notes_of(const Graph& graph, const std::shared_ptr<Source>& source) {
  std::vector<std::string> notes;
  const StreamOptions options{.note = [&](const std::string& note) { notes.push_back(note); }};
  for (const Result& result : compile(graph, unfused).stream(source, options)) EXPECT_FALSE(result.error);
  return notes;
}

Data flat(int level, Size size = {4, 4}, PixelFormat format = gray) {
  const Image image(format, size);
  Tensor::of(format.dtype, image.tensor().shape(), {1.0 * level}).copy_to(image.tensor());
  return image;
}

Data with_ids(std::initializer_list<int> ids) {
  std::vector<Region> regions(ids.size(), Region::of({0, 0, 2, 2}));
  for (auto region = regions.begin(); const int id : ids) region++->id = id;
  return regions;
}

TEST(Delays, SkipHoldAndLookBack) {
  const Value x = input("x");
  const auto run = [&](const Value& output) { return drain(compile({{x}, {output}}).stream(counting(5))); };
  const Value twice =
      custom({every(x, 3)}, [](Call& call) { call.outputs[0] = number(2 * number_in(call.inputs[0])); });
  EXPECT_THAT(run(twice), ElementsAre(0, -2, -2, 6, -2));
  EXPECT_THAT(run(hold(twice)), ElementsAre(0, 0, 0, 6, 6));
  EXPECT_THAT(run(previous(x)), ElementsAre(0, 0, 1, 2, 3));
}

TEST(Delays, PreviousStartsAgainAtANewSize) {
  const Value x = input("x");
  const std::vector<Data> frames{noise(gray, {4, 4}, 1), noise(gray, {5, 4}, 2), noise(gray, {5, 4}, 3)};
  std::vector<Data> results;
  for (const Result& result : compile({{x}, {previous(x)}}).stream(source_of(frames)))
    results.push_back(result.outputs()[0]);
  EXPECT_TRUE(results == (std::vector{frames[0], frames[1], frames[1]}));
}

TEST(Delays, PreviousSaysThatATensorOfANewLengthStartsItAgain) {
  const Value x = input("x");
  const Value rows = expr("arange(4)[arange(4) < x[0]]", {{"x", x}});
  EXPECT_THAT(notes_of({{x}, {previous(rows)}}, counting(3)), ElementsAre(HasSubstr("`split_batch`")));
  const Value whole = expr("join_batch(previous(split_batch(rows)))", {{"rows", rows}});
  EXPECT_THAT(notes_of({{x}, {whole}}, counting(3)), ElementsAre());
  EXPECT_THAT(drain(compile({{x}, {reduce_sum(whole)}}).stream(counting(5))), ElementsAre(0, 0, 0, 1, 3));
}

TEST(SlowBranches, HoldUpNoFrameAndGiveTheirLatestResult) {
  Counter released;
  Counter runs;
  const Value x = input("x");
  const Value slow = custom({x}, [&](Call& call) {
    EXPECT_TRUE(released.reaches(runs.add()));
    if (runs.value() == 2) throw Error("slow and broken");
    call.outputs[0] = call.inputs[0];
  });
  Stream stream = compile({{x}, {latest(slow)}}, {.threads = 2}).stream(counting(1 << 30));
  const auto next_other_than = [&](double old) {
    while (true)
      if (const Result result = *stream.pull(); result.error || number_in(result.outputs()[0]) != old)
        return result.error ? -1 : number_in(result.outputs()[0]);
  };
  for (int frame = 0; frame < 50; ++frame) ASSERT_EQ(number_in(stream.pull()->outputs()[0]), -2);
  EXPECT_EQ(runs.value(), 1);
  released.add();
  EXPECT_EQ(next_other_than(-2), 0);
  released.add();
  EXPECT_EQ(next_other_than(0), -1) << "the branch's error reaches one frame";
  released.add(1 << 30);
  EXPECT_GT(next_other_than(0), 50);
}

TEST(SlowBranches, AreWaitedForInASingleCall) {
  const Value x = input("x");
  const Value slow = latest(custom({x}, [](Call& call) { call.outputs[0] = call.inputs[0]; }));
  EXPECT_EQ(number_in(compile({{x}, {slow}})({number(4)})[slow]), 4);
}

TEST(Delays, PreviousGivesTheFirstFrameItsInitial) {
  const Value x = input("x");
  EXPECT_THAT(drain(compile({{x}, {previous(x, 7)}}).stream(counting(3))), ElementsAre(7, 0, 1));
  EXPECT_TRUE(outputs_of({{x}, {previous(x, 9)}}, {flat(1), flat(2), flat(3, {5, 4})}) ==
              (std::vector{flat(9), flat(1), flat(9, {5, 4})}));
  const Value none = constant(Tensor(DType::f64, {0}));
  EXPECT_TRUE(outputs_of({{x}, {previous(x, none)}}, {with_ids({1}), with_ids({2})}) ==
              (std::vector{with_ids({}), with_ids({1})}));
}

TEST(Delays, EveryCountsFailedFramesToo) {
  const Value x = input("x");
  const auto source = scripted([](int index) -> std::optional<Frame> {
    if (index == 1) return Frame{.error = std::make_exception_ptr(Error("damaged"))};
    return index < 5 ? std::optional(Frame{.data = number(index)}) : std::nullopt;
  });
  EXPECT_THAT(drain(compile({{x}, {every(x, 2)}}).stream(source)), ElementsAre(0, -1, 2, -2, 4));
}

TEST(State, OutlivesAChangeOfFormat) {
  const Value x = input("x");
  const Value seen = custom(
      {x},
      [](Call& call) {
        call.state = call.state.has_value() ? std::any_cast<int>(call.state) + 1 : 1;
        call.outputs[0].image().row(0)[0] = std::any_cast<int>(call.state);
      },
      true);
  std::vector<int> counts;
  for (const Data& data : outputs_of({{x}, {seen}}, {flat(0), flat(0, {4, 4}, PixelFormat{}), flat(0)}))
    counts.push_back(data.image().row(0)[0]);
  EXPECT_THAT(counts, ElementsAre(1, 2, 3));
}

TEST(Gates, TakeNumbersAndListsAsConditions) {
  const Value x = input("x");
  EXPECT_THAT(drain(compile({{x}, {when(x, x)}}).stream(counting(3))), ElementsAre(-2, 1, 2));
  EXPECT_THAT(drain(compile({{x}, {unless(x, every(x, 2))}}).stream(counting(4))), ElementsAre(0, 1, -2, 3));
  EXPECT_THAT(
      drain(compile({{x}, {coalesce({when(count(x), x), 9})}}).stream(source_of({with_ids({4, 5}), with_ids({})}))),
      ElementsAre(2, 9));
  EXPECT_THAT(error_of([&] { coalesce({input("n", Type::tensor(DType::i32, {})), 0.5}); }),
              HasSubstr("i32 cannot hold 0.5"));
  const Value pair = input("pair", Type::tensor(DType::f32, {2}));
  EXPECT_THAT(error_of([&] { when(pair, pair); }), HasSubstr("when: 'if' takes one number or a list"));
  EXPECT_THAT(error_of([&] { coalesce({pair, input("picture", Type::image(gray))}); }), HasSubstr("sizes only"));
}

TEST(Windows, StackPicturesAndStartAgainAtANewSize) {
  const Value x = input("x");
  const std::vector<Data> got =
      outputs_of({{x}, {window(x, 2)}}, {flat(1, {1, 1}), flat(2, {1, 1}), flat(3, {2, 1}), flat(4, {2, 1})});
  EXPECT_TRUE(got ==
              (std::vector<Data>{
                  {}, Tensor::of(DType::u8, {2, 1, 1}, {1, 2}), {}, Tensor::of(DType::u8, {2, 1, 2}, {3, 3, 4, 4})}));
}

TEST(Windows, BehindAShutGateAreSkippedAtANewSize) {
  const Value x = input("x");
  const Graph graph{{x}, {window(when(x, reduce_max(x) < 3), 2)}};
  const std::vector<Data> got = outputs_of(graph, {flat(1), flat(2), flat(3), flat(3, {5, 4})});
  EXPECT_FALSE(got[2].empty());
  EXPECT_TRUE(got[3].empty());
}

TEST(Cycles, StartFromTheirInitial) {
  const Value x = input("x");
  const Value before = feedback(100);
  const Value total = before + x;
  close_cycle(before, total);
  EXPECT_THAT(drain(compile({{x}, {total}}, unfused).stream(counting(4))), ElementsAre(100, 101, 103, 106));
  EXPECT_THAT(drain(compile({{x}, {before}}, unfused).stream(counting(4))), ElementsAre(100, 100, 101, 103));
  EXPECT_EQ(number_in(compile({{x}, {total}}, unfused)({number(5)})[total]), 105);
  // A number fills a picture, which starts again when the frame's size or format changes.
  const PixelFormat bgr;
  EXPECT_TRUE(
      outputs_of({{x}, {total}}, {flat(1), flat(2), flat(3, {5, 4}), flat(4, {5, 4}, bgr), flat(5, {5, 4}, bgr)}) ==
      (std::vector{flat(101), flat(103), flat(103, {5, 4}), flat(104, {5, 4}, bgr), flat(109, {5, 4}, bgr)}));
}

TEST(Cycles, FillAPictureForOpsThatTakeNoNumber) {
  const Value x = input("x");
  const Value before = feedback(1);
  const Value bright = reduce_max(resize(x, Size{2, 2})) - 5;
  const Value next = coalesce({before + when(x, bright), before});
  close_cycle(before, next);
  EXPECT_TRUE(outputs_of({{x}, {next}}, {flat(5), flat(7), flat(5)}) == (std::vector{flat(1), flat(8), flat(8)}));
}

TEST(Cycles, OfRecordsStartAgainAtANewSize) {
  const Value x = input("x");
  const Value before = feedback(step("record", {{"in.sum", x}}));
  const Value sum = before["sum"] + x;
  close_cycle(before, step("record", {{"in.sum", sum}}));
  EXPECT_TRUE(outputs_of({{x}, {sum}}, {flat(1), flat(2), flat(3, {5, 4})}) ==
              (std::vector{flat(2), flat(4), flat(6, {5, 4})}));
}

TEST(Cycles, RunASearchOnlyWhileTheThingIsLost) {
  const Value x = input("x");
  const Value known = feedback();
  std::vector<double> searched;
  const Value found = custom({unless(x, known)}, [&](Call& call) {
    searched.push_back(number_in(call.inputs[0]));
    call.outputs[0] = number(3);
  });
  const Value fading = coalesce({found, known}) - 1;
  close_cycle(known, fading);
  EXPECT_THAT(drain(compile({{x}, {fading}}, unfused).stream(counting(7))), ElementsAre(2, 1, 0, 2, 1, 0, 2));
  EXPECT_THAT(searched, ElementsAre(0, 3, 6));
}

TEST(Cycles, AreFreedWithTheirLastValue) {
  std::weak_ptr<const void> memory;
  std::optional<Value> before = feedback(0);
  {
    const auto owner = std::make_shared<double>(1);
    memory = owner;
    close_cycle(*before, *before + constant(Tensor::view(DType::f64, {}, owner.get(), {}, owner)));
  }
  EXPECT_FALSE(memory.expired());
  before.reset();
  EXPECT_TRUE(memory.expired());
}

TEST(Cycles, AreRefusedIfOpenGrowingOrWaitingForThemselves) {
  const Value x = input("x");
  const auto error_with = [&](const std::function<Value(const Value&)>& next_from) {
    const Value before = feedback(x).named("before");
    if (next_from) close_cycle(before, next_from(before));
    return error_of([&] { compile({{x}, {before}}, unfused)({number(1)}); });
  };
  EXPECT_THAT(error_with({}), HasSubstr("step 'before': its cycle was never closed"));
  define_op({.name = "other_type", .infer = [](const Operation& operation) {
               return Type::tensor(operation.inputs[0].dtype() == DType::u8 ? DType::f32 : DType::u8, {1, 1});
             }});
  EXPECT_THAT(error_with([](const Value& before) { return step("other_type", {before}); }), HasSubstr("step 'before'"));
  EXPECT_THAT(error_with([](const Value& before) { return upcoming(before).named("soon"); }),
              HasSubstr("step 'soon': it looks ahead within a cycle"));
}

TEST(LookingAhead, IsFlushedAtTheEndAndNeverWaitsOnACamera) {
  const Value x = input("x");
  const Pipeline pipeline = compile({{x}, {upcoming(upcoming(x, 2), 1)}}, {.threads = 1});
  EXPECT_THAT(drain(pipeline.stream(counting(6), {.in_flight = 1})), ElementsAre(3, 4, 5, 5, 5, 5));
  const auto camera = scripted([](int index) { return Frame{.data = number(index)}; }, {.live = true});
  EXPECT_EQ(number_in(pipeline.stream(camera, {.keep_all = true}).pull()->outputs()[0]), 0);
}

TEST(LookingAhead, LetsAStreamStopWhileItsSourceIsSilent) {
  const Value x = input("x");
  const auto asked = std::make_shared<Counter>();
  {
    const Stream stream = compile({{x}, {upcoming(x, 5)}}).stream(scripted([asked](int index) {
      if (asked->add() > 2) asked->reaches(100);
      return Frame{.data = number(index)};
    }));
    ASSERT_TRUE(asked->reaches(3));
  }
  EXPECT_EQ(asked->add(100), 103);
}

TEST(Hiding, SkipsAFrameWhoseRegionsWereSkippedAndSaysHowToFillIt) {
  const Value frame = input("frame");
  const Value faces = every(to_regions(constant(Tensor::of(DType::f64, {1, 4}, {0, 0, 4, 4}))), 2);
  for (const Value& hidden : {pixelate_regions(frame, faces), blur_regions(frame, faces)}) {
    std::vector<std::string> notes;
    std::vector<bool> given;
    const StreamOptions options{.note = [&](const std::string& note) { notes.push_back(note); }};
    for (const Result& result :
         compile({{frame}, {hidden.named("safe")}}).stream(source_of(std::vector(4, flat(1))), options))
      given.push_back(!result.outputs()[0].empty());
    EXPECT_THAT(given, ElementsAre(true, false, true, false));
    EXPECT_THAT(notes, ElementsAre(testing::ContainsRegex("^step 'safe': .*`track`")));
  }
}

TEST(Hiding, IsNotFooledByOpsBetweenItAndWhatWasSkipped) {
  const Value frame = input("frame");
  const Value boxes = to_regions(constant(Tensor::of(DType::f64, {1, 4}, {0, 0, 4, 4})));
  const Value odd = unless(frame, every(boxes, 2));
  const Value refined = custom({boxes, odd}, [](Call& call) { call.outputs[0] = call.inputs[0]; });
  const auto given = [&](const Value& regions) {
    std::vector<bool> shown;
    for (const Data& data : outputs_of({{frame}, {pixelate_regions(frame, regions)}}, std::vector(3, flat(1))))
      shown.push_back(!data.empty());
    return shown;
  };
  EXPECT_THAT(given(filter_regions(refined, {})), ElementsAre(false, true, false));
  EXPECT_THAT(given(track(refined)), ElementsAre(false, true, true));
}

TEST(Hiding, SaysThatAnEmptyEntryHidesNothing) {
  const Value frame = input("frame");
  const Value tracks = track(to_regions(constant(Tensor::of(DType::f64, {1, 4}, {0, 0, 4, 4}))));
  const Value smooth = expr("to_regions(reduce_mean(window(t.box, size=2, tracks=t), axis=0))", {{"t", tracks}});
  EXPECT_THAT(notes_of({{frame}, {pixelate_regions(frame, smooth)}}, source_of({flat(1)})),
              ElementsAre(HasSubstr("still shows")));
  EXPECT_THAT(notes_of({{frame}, {pixelate_regions(frame, tracks)}}, source_of({flat(1)})), ElementsAre());
}

TEST(Skipping, LeavesTheRestOfAFusedIslandToRun) {
  const Value frame = input("frame");
  const Value brighter = (frame + 1).in_island("both");
  const Value sum = (brighter + when(frame, every(Value(1), 2))).in_island("both");
  std::vector<std::vector<Data>> results;
  for (const Result& result : compile({{frame}, {brighter, sum}}).stream(source_of({flat(1), flat(5)})))
    results.push_back(result.outputs());
  EXPECT_TRUE(results == (std::vector<std::vector<Data>>{{flat(2), flat(3)}, {flat(6), {}}}));
}

TEST(UsersOps, GateAndKeepStateForEachTrack) {
  define_op({.name = "third_sighting",
             .ports = {{.whole = true}},
             .infer = [](const Operation& operation) { return operation.inputs[0]; },
             .stateful = true,
             .may_skip = true});
  define_kernel({"third_sighting", [](const Operation&, Call& call) {
                   if (!call.state.has_value()) call.state = PerTrack<int>();
                   std::vector<Region> due;
                   for (const Region& region : call.inputs[0].regions())
                     if (++std::any_cast<PerTrack<int>&>(call.state).of(region, call) == 3) due.push_back(region);
                   if (!due.empty()) call.outputs[0] = due;
                 }});
  const Value x = input("x");
  EXPECT_TRUE(outputs_of({{x}, {step("third_sighting", {x})}},
                         {with_ids({1}), with_ids({2, 1}), with_ids({2}), with_ids({1, 2})}) ==
              (std::vector<Data>{{}, {}, {}, with_ids({1, 2})}));
}

TEST(UsersOps, ForgetOnlyTheTracksThatHaveBeenGoneLongest) {
  PerTrack<int> sightings(4);
  std::any state;
  Call call{.state = state};
  for (; call.tick < 100; ++call.tick) {
    ++sightings.of({.id = -1}, call);
    ++sightings.of({.id = call.tick}, call);
  }
  EXPECT_EQ(sightings.of({.id = -1}, call), 100);
  EXPECT_EQ(sightings.of({.id = 95}, call), 1);
  EXPECT_EQ(sightings.of({.id = 80}, call), 0);
}

}
}
