#include <cmath>
#include <random>

#include "backends/native/boxes.hpp"
#include "film.hpp"
#include "skerry/ops/color.hpp"
#include "skerry/ops/decoding.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/ops/time.hpp"
#include "skerry/push_source.hpp"

namespace skerry::test {
namespace {

using testing::HasSubstr;
using Regions = std::vector<Region>;
/// For each frame its regions, or nothing if it failed or was skipped.
using Found = std::vector<std::optional<Regions>>;

const DetectOptions paced{.decoder = "boxes", .every = DetectOptions::automatic};
const DetectOptions exact{.decoder = "boxes"};

Found run(const Value& frame, const Value& output, std::shared_ptr<Source> source, int threads = 2) {
  Found found;
  const Pipeline pipeline = compile({{frame}, {output}}, {.backends = {"opencv"}, .threads = threads});
  for (const Result& result : pipeline.stream(std::move(source), {.keep_all = true, .note = [](const auto&) {}})) {
    std::optional<Regions>& regions = found.emplace_back();
    if (result.error || result[output].empty()) continue;
    regions.emplace();
    for (const Data& entry : result[output].list()) regions->push_back(entry.region());
  }
  return found;
}

Found run(const Finder& finder, const DetectOptions& options, std::shared_ptr<Source> source, int threads = 2) {
  const Value frame = input("frame");
  return run(frame, detect(finder.model, frame, options), std::move(source), threads);
}

/// Of the boxes from a score of 0.5.
double f1_of(const Found& truth, const Found& found, float least_iou = 0.5F) {
  const auto counts = [](const Region& region) { return region.score >= 0.5F; };
  double boxes = 0;
  double right = 0;
  for (std::size_t frame = 0; frame < truth.size(); ++frame) {
    const Regions wanted = truth[frame].value_or(Regions());
    const Regions got = found.at(frame).value_or(Regions());
    boxes += static_cast<double>(std::ranges::count_if(wanted, counts) + std::ranges::count_if(got, counts));
    for (const Region& a : wanted)
      right += std::ranges::any_of(got, [&](const Region& b) {
        return counts(a) && counts(b) && a.class_id == b.class_id && iou_of(a.box(), b.box()) >= least_iou;
      });
  }
  return 2 * right / boxes;
}

std::vector<int> frames_with_boxes(const Found& found) {
  std::vector<int> frames;
  for (int frame = 0; frame < std::ssize(found); ++frame)
    if (std::ranges::any_of(found[frame].value_or(Regions()), [](const Region& r) { return r.score >= 0.5F; }))
      frames.push_back(frame);
  return frames;
}

std::vector<Data> visit(int from, int to, Actor actor, int frames = 60) {
  return filmed(frames, [&](int frame) { return std::vector(frame >= from && frame < to ? 1 : 0, actor); });
}

/// Two things that cross the picture in lanes of their own, and one that swings to and fro.
std::vector<Data> traffic(unsigned seed, int frames = 120) {
  std::mt19937 random(seed);
  const auto drawn_from = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const double start = drawn_from(0, 30);
  const double speed = drawn_from(1, 3);
  const double swing = drawn_from(0.1, 0.25);
  return filmed(frames, [&](int frame) {
    return std::vector<Actor>{{static_cast<int>((frame - start) * speed) - 24, 8, 24, 0},
                              {190 - (2 * frame), 45, 30, 1},
                              {70 + static_cast<int>(20 * std::sin(frame * swing)), 88, 20, 2}};
  });
}

TEST(EveryAuto, AgreesWithEveryFrameAtAFractionOfTheRuns) {
  for (unsigned seed = 1; seed <= 3; ++seed) {
    const std::vector<Data> film = traffic(seed);
    const Found truth = run(Finder(), exact, playing(film));
    for (const bool live : {false, true}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << (live ? ", live" : ""));
      const Finder finder;
      EXPECT_GE(f1_of(truth, run(finder, paced, playing(film, live))), live ? 0.93 : 0.96);
      EXPECT_LE(*finder.runs, std::ssize(film) / 4);
    }
  }
}

TEST(EveryAuto, DetectedFramesAreExactAndTheOthersAreMarked) {
  const std::vector<Data> film = traffic(4);
  const Found truth = run(Finder(), exact, playing(film));
  const Finder finder;
  const Found found = run(finder, paced, playing(film));
  int detected = 0;
  for (std::size_t frame = 0; frame < film.size(); ++frame) {
    const Regions& regions = found[frame].value();
    const bool predicted = regions.at(0).predicted;
    EXPECT_THAT(regions, testing::Each(testing::Field(&Region::predicted, predicted)));
    EXPECT_TRUE(predicted || regions == truth[frame]) << frame;
    detected += predicted ? 0 : 1;
  }
  EXPECT_EQ(detected, *finder.runs);
  EXPECT_EQ(found.back(), truth.back());
}

TEST(EveryAuto, ALineNearTheEdgeIsCrossedBetweenDetectionsToo) {
  for (int start = 0; start < 16; start += 3) {
    const Finder finder;
    const Value frame = input("frame");
    const Value tracks = track(detect(finder.model, frame, paced), {.confirm = true});
    const Value crossed =
        step("crossings", {tracks, {"lines", constant(Tensor::of(DType::f64, {4}, {140, 0, 140, 120}))}},
             {{"anchor", "center"}});
    const auto script = [&](int index) { return std::vector<Actor>{{4 * (index - start), 40}, {10, 90, 24, 1}}; };
    std::size_t crossings = 0;
    for (const Result& result :
         compile({{frame}, {crossed}}, {.backends = {"opencv"}}).stream(playing(filmed(70, script))))
      crossings += result[crossed].list().size();
    EXPECT_EQ(crossings, 1) << start;
  }
}

TEST(EveryAuto, ThreadsChangeNothing) {
  const std::vector<Data> film = traffic(5);
  for (const bool live : {false, true})
    EXPECT_EQ(run(Finder(), paced, playing(film, live), 1), run(Finder(), paced, playing(film, live), 8));
}

TEST(EveryAuto, AStillSceneIsDetectedOnEach32ndFrameOrEachThreeSeconds) {
  const auto runs = [](double interval) {
    const Finder finder;
    run(finder, paced, playing(visit(0, 99, {60, 40}, 97), true, interval));
    return finder.runs->load();
  };
  EXPECT_EQ(runs(0.04), 4);
  EXPECT_EQ(runs(0.5), 17);
  EXPECT_EQ(runs(3), 97);
}

TEST(EveryAuto, ASpeckIsSeenWithin32Frames) {
  for (int from = 1; from < 36; from += 4) {
    for (const bool live : {false, true}) {
      const std::vector<int> seen =
          frames_with_boxes(run(Finder(), paced, playing(visit(from, from + 32, {81, 61, 1}, 80), live)));
      ASSERT_FALSE(seen.empty()) << from;
      EXPECT_LT(seen[0], from + 32);
    }
  }
}

TEST(EveryAuto, OnePercentOfAQuietPictureIsSeenOnItsSecondFrameOrOnAFileItsThird) {
  for (int from = 1; from < 20; from += 2) {
    const Actor small{75, 55, 14};
    EXPECT_LE(frames_with_boxes(run(Finder(), paced, playing(visit(from, from + 2, small), true))).at(0), from + 1);
    EXPECT_THAT(frames_with_boxes(run(Finder(), paced, playing(visit(from, from + 3, small)))),
                testing::ElementsAre(from, from + 1, from + 2));
  }
}

TEST(EveryAuto, OnAFileWhatPopsUpOrVanishesDoesSoOnItsOwnFrame) {
  const std::vector<Data> film = filmed(60, [](int frame) {
    std::vector<Actor> actors{{10, 10, 30, 0}, {120, 10, 30, 1}};
    if (frame >= 18 && frame < 41) actors.push_back({60, 70, 24, 2});
    return actors;
  });
  const Finder unsure([](const Box&) { return 0.6F; });
  EXPECT_EQ(f1_of(run(unsure, exact, playing(film)), run(unsure, paced, playing(film)), 0.9F), 1);
}

TEST(EveryAuto, RestlessPlacesComeToCostLittle) {
  const Finder finder;
  run(finder, paced, playing(filmed(200, [](int frame) {
        return std::vector<Actor>{{10 + (frame * 7 % 5 * 6), 10, 24, Actor::stranger}};
      })));
  EXPECT_LT(*finder.runs, 200 / 5);
}

TEST(EveryAuto, ADetectorThatKeepsSurprisingIsRunMoreOften) {
  const std::vector<Data> film = filmed(300, [](int frame) {
    const int x = 60 + static_cast<int>(40 * std::sin(frame * 0.2));
    return std::vector<Actor>{{x, 5, 24, 0}, {x, 45, 24, 1}, {x, 85, 24, 2}};
  });
  const Finder steady;
  const Finder fickle([random = std::make_shared<std::mt19937>(1)](const Box&) { return (*random)() % 2 ? 0.95F : 0; });
  run(steady, paced, playing(film));
  run(fickle, paced, playing(film));
  EXPECT_GT(*fickle.runs, *steady.runs * 3 / 2);
}

TEST(EveryAuto, GivesNothingUnderTheScore) {
  const Finder finder([](const Box& box) { return 1 - (box.x1 / 160); });
  DetectOptions options = paced;
  options.score = 0.6;
  const std::vector<Data> film = filmed(100, [](int frame) { return std::vector<Actor>{{frame, 40}}; });
  const Found found = run(finder, options, playing(film));
  for (const std::optional<Regions>& regions : found)
    for (const Region& region : regions.value()) EXPECT_GE(region.score, 0.6F);
  EXPECT_NEAR(frames_with_boxes(found).back(), 64, 1);
}

TEST(EveryAuto, ACameraNeverWaitsForLaterFrames) {
  const Finder finder;
  const Value frame = input("frame");
  const Value found = detect(finder.model, frame, paced);
  const auto camera = std::make_shared<PushSource>("camera", true);
  Stream stream = compile({{frame}, {found}}, {.backends = {"opencv"}}).stream(camera);
  for (int index = 0; index < 20; ++index) {
    camera->push(drawn({{20 + index, 40}}), index * 0.04);
    const Result result = stream.pull(std::chrono::seconds(60)).value();
    EXPECT_NEAR(result[found].list().at(0).region().box().x1, 20 + index, 1);
  }
  EXPECT_LE(*finder.runs, 4);
}

TEST(EveryAuto, PicturesWithoutTimesAndCallsAreAllDetectedOn) {
  const std::vector<Data> film = traffic(6, 10);
  EXPECT_EQ(run(Finder(), paced, playing(film, false, 0)), run(Finder(), exact, playing(film)));
  const Finder finder;
  const Value frame = input("frame");
  const Pipeline pipeline = compile({{frame}, {detect(finder.model, frame, paced)}}, {.backends = {"opencv"}});
  for (const Data& picture : film) EXPECT_FALSE(pipeline({picture}).outputs()[0].list().at(0).region().predicted);
}

TEST(EveryAuto, GoesOnAfterFailedFramesAndNewSizes) {
  std::vector<Data> film = filmed(70, [](int frame) { return std::vector<Actor>{{10 + frame, 40}}; });
  film[0] = film[16] = film[17] = film[69] = {};
  for (int frame = 30; frame < 45; ++frame) film[frame] = drawn({{2 * (10 + frame), 80, 48}}, {320, 240});
  for (const bool live : {false, true}) {
    const Found found = run(Finder(), paced, playing(film, live));
    EXPECT_EQ(std::ranges::count(found, std::optional<Regions>()), 4);
    EXPECT_EQ(f1_of(run(Finder(), exact, playing(film)), found, 0.8F), 1);
  }
}

TEST(EveryAuto, AFailedDetectionFailsItsFrameAndTheNextIsTried) {
  const Finder finder(
      [calls = std::make_shared<int>()](const Box&) { return ++*calls == 2 ? throw Error("no") : 0.9F; });
  const Found found = run(finder, paced, playing(visit(0, 99, {60, 40}, 40)));
  EXPECT_EQ(std::ranges::count(found, std::optional<Regions>()), 1);
  EXPECT_FALSE(found[32]);
  EXPECT_FALSE(found[33].value().at(0).predicted);
}

TEST(EveryAuto, BehindAGateItIsSkippedWhereTheFrameIs) {
  const Finder finder;
  const Value frame = input("frame");
  const Value moving = when(frame, motion(frame));
  const std::vector<Data> film =
      filmed(60, [](int index) { return std::vector<Actor>{{2 * std::clamp(index, 10, 40), 40}}; });
  const Found found = run(frame, detect(finder.model, moving, paced), playing(film));
  const Found truth = run(frame, detect(finder.model, moving, exact), playing(film));
  for (int index = 0; index < 60; ++index) EXPECT_EQ(found[index].has_value(), index > 10 && index <= 40) << index;
  EXPECT_EQ(f1_of(truth, found, 0.8F), 1);
}

TEST(EveryAuto, ServesPackedColourAndRegions) {
  const std::vector<Data> film = traffic(7, 60);
  const Value frame = input("frame");
  const Value colour = convert_color(frame, Color::bgr);
  DetectOptions within = paced;
  within.regions = step("to_regions", {constant(Tensor::of(DType::f64, {1, 4}, {0, 0, 160, 120}))});
  const Finder finder;
  EXPECT_GE(f1_of(run(Finder(), exact, playing(film)), run(frame, detect(finder.model, colour, within), playing(film))),
            0.96);
  EXPECT_LE(*finder.runs, 15);
}

TEST(EveryAuto, ParentsCountInEachFramesOwnRegions) {
  const std::vector<Data> film =
      filmed(40, [](int frame) { return std::vector<Actor>{{20, frame, 24, 0}, {110, frame, 24, 1}}; });
  // The two halves change places on every third frame.
  const Value frame = input("frame");
  const auto halves = [](double x) {
    return constant(Tensor::of(DType::f64, {2, 4}, {x, 0, x + 80, 120, 80 - x, 0, 160 - x, 120}));
  };
  DetectOptions within = paced;
  within.regions = step("to_regions", {coalesce({every(halves(80), 3), halves(0)})});
  for (const bool live : {false, true}) {
    const Finder finder;
    const Found found = run(frame, detect(finder.model, frame, within), playing(film, live));
    EXPECT_LE(*finder.runs, 2 * 8);
    for (int index = 0; index < 40; ++index) {
      ASSERT_EQ(found[index].value().size(), 2);
      for (const Region& region : *found[index]) EXPECT_EQ(region.parent, (region.class_id == 1) != (index % 3 == 0));
    }
  }
}

TEST(EveryAuto, SavesRunsBehindAGateThatOpensAndShutsOften) {
  const Value frame = input("frame");
  DetectOptions within = paced;
  within.regions = every(step("to_regions", {constant(Tensor::of(DType::f64, {1, 4}, {0, 0, 160, 120}))}), 2);
  const Finder finder;
  for (const Value& found : {detect(finder.model, every(frame, 2), paced), detect(finder.model, frame, within)}) {
    *finder.runs = 0;
    const Found all = run(frame, found, playing(visit(0, 99, {60, 40}, 40)));
    for (int index = 0; index < 40; ++index) EXPECT_EQ(all[index].value_or(Regions()).size(), index % 2 == 0);
    EXPECT_EQ(*finder.runs, 2);
  }
}

TEST(EveryAuto, KeepsTheLimitWhileTheBestChanges) {
  const Finder finder([](const Box& box) { return box.y1 < 50 ? 0.95F - (box.x1 / 400) : 0.8F; });
  DetectOptions options = paced;
  options.limit = 1;
  const std::vector<Data> film =
      filmed(100, [](int frame) { return std::vector<Actor>{{10 + frame, 10}, {60, 80, 24, 1}}; });
  for (const std::optional<Regions>& regions : run(finder, options, playing(film)))
    EXPECT_EQ(regions.value().size(), 1);
}

TEST(EveryAuto, AnOpThatHidesWarnsOfIt) {
  const Value frame = input("frame");
  const Value hidden = step("blur_regions", {frame, {"regions", detect(Finder().model, frame, paced)}});
  std::string note;
  compile({{frame}, {hidden}}, {.backends = {"opencv"}})
      .stream(playing(visit(0, 9, {60, 40}, 5)), {.note = [&](const std::string& text) { note = text; }})
      .for_each([](const Result&) {});
  EXPECT_THAT(note, HasSubstr("may stay uncovered"));
}

TEST(EveryAuto, ServesADecoderThatIsWrittenInSteps) {
  const Finder finder;
  const Value frame = input("frame");
  const Value raw = step("run_detector", {frame}, {{"model", finder.model}, {"every", "auto"}});
  const Value rows = step("reshape", {raw}, {{"shape", std::vector<double>{-1, 6}}});
  const std::vector<Data> film = traffic(8, 60);
  EXPECT_EQ(run(frame, to_boxes(rows), playing(film)), run(Finder(), paced, playing(film)));

  const auto planning = [&](std::vector<Value> outputs) {
    return error_of([&] { compile({{frame}, std::move(outputs)}).explain(std::vector{film[0].type()}); });
  };
  EXPECT_THAT(planning({rows}), HasSubstr("exactly one `to_boxes`"));
  EXPECT_THAT(planning({to_boxes(rows), to_boxes(rows, {.score = 0.7})}), HasSubstr("exactly one `to_boxes`"));
}

TEST(EveryAuto, RefusesWhatItCannotFollow) {
  const Finder finder;
  const auto refusal = [&](const Type& type) {
    return error_of([&] { detect(finder.model, input("x", type), paced); });
  };
  EXPECT_THAT(refusal(Type::tensor(DType::f32, {1, 1, 120, 160})), HasSubstr("'in' has none"));
  EXPECT_THAT(refusal(Type::image(PixelFormat::of(Color::gray, DType::f32))), HasSubstr("`cast` this one to u8"));
  EXPECT_THAT(error_of([&] { step("detect", {input("x")}, {{"model", finder.model}, {"every", "often"}}); }),
              HasSubstr("must be a number or auto"));
}

}
}
