// A model's output keeps its own region and frame through the ops between the model and `to_points`.
#include "skerry/ops/drawing.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/ops/time.hpp"
#include "skerry/pipeline.hpp"
#include "spots.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Value raw_spots(const Value& frame) { return infer_each(spot_finder(), frame, spot_regions(frame)); }
std::vector<Point> both(int t) { return {spot(0, t), spot(1, t)}; }

Points points_after(const std::function<Value(const Value&)>& between, int frames = 1) {
  return points_of([&](const Value& frame) { return to_points(between(raw_spots(frame))); }, spot_frames(frames));
}

auto plugin(const char* op) {
  return [op](const Value& value) { return step(op, {value}); };
}

void reverse_list(const Operation& /*operation*/, Call& call) {
  call.outputs[0] = List(call.inputs[0].list().rbegin(), call.inputs[0].list().rend());
}

void move_right(const Operation& /*operation*/, Call& call) {
  List moved;
  for (const Data& entry : call.inputs[0].list())
    moved.emplace_back(floats({2}, {entry.tensor().numbers()[0] + 1, entry.tensor().numbers()[1]}));
  call.outputs[0] = moved;
}

void last_entry(const Operation& /*operation*/, Call& call) { call.outputs[0] = call.inputs[0].list().back(); }
Type entry_type(const Operation& operation) { return operation.inputs[0].entry(); }

const Port whole{.whole = true};
const Port forwarded{.whole = true, .entries = Entries::forwarded};

const bool defined =
    define_plugin_op({.name = "forward_last", .ports = {forwarded}, .infer = entry_type}, last_entry) &&
    define_plugin_op({.name = "unstated_last", .ports = {whole}, .infer = entry_type}, last_entry) &&
    define_plugin_op({.name = "unstated_reverse", .ports = {whole}}, reverse_list) &&
    define_plugin_op({.name = "unstated_move", .ports = {whole}}, move_right) &&
    define_plugin_op({.name = "unstated_stateful", .ports = {whole}, .stateful = true}, move_right) &&
    define_plugin_op({.name = "kept_stateful", .ports = {{.whole = true, .entries = Entries::kept}}, .stateful = true},
                     move_right) &&
    define_plugin_op({.name = "unstated_drop", .ports = {whole}},
                     [](const Operation&, Call& call) { call.outputs[0] = List{call.inputs[0].list()[1]}; }) &&
    define_plugin_op({.name = "odd_frames", .ports = {forwarded}, .may_skip = true}, [](const Operation&, Call& call) {
      call.outputs[0] = call.frame % 2 == 1 ? call.inputs[0] : Data();
    });

TEST(ModelView, FollowsAPickedEntry) {
  EXPECT_EQ(points_after([](Value raw) { return pick(raw, 0); }), (Points{{spot(0, 0)}}));
  EXPECT_EQ(points_after([](Value raw) { return pick(raw * 1.0, 1) + 0.0; }), (Points{{spot(1, 0)}}));
  EXPECT_EQ(points_after([](Value raw) { return pick(raw, 2); }), Points(1));
  const Data picked = run_on(spot_frames(1)[0], [](Value frame) { return to_points(pick(raw_spots(frame), 1)); });
  EXPECT_EQ(picked.region().box(), (Box{60, 40, 70, 50}));
}

TEST(ModelView, StaysWithAValueFromAnotherFrame) {
  EXPECT_EQ(points_after([](Value raw) { return every(raw, 2); }, 3), (Points{both(0), {}, both(2)}));
  EXPECT_EQ(points_after([](Value raw) { return hold(every(raw, 2)); }, 4),
            (Points{both(0), both(0), both(2), both(2)}));
  EXPECT_EQ(points_after([](Value raw) { return previous(raw); }, 3), (Points{both(0), both(0), both(1)}));
  EXPECT_EQ(points_after([](Value raw) { return previous(pick(previous(raw), 1)); }, 4),
            (Points{{spot(1, 0)}, {spot(1, 0)}, {spot(1, 0)}, {spot(1, 1)}}));
}

TEST(ModelView, PassesGatesAndLooksAhead) {
  const auto gated = [](Value frame) {
    // The condition is nearer to a model than the value is, and must not lend it its view.
    const Value other = every(infer(model_giving({4, 4}, {{"out", floats({1}, {1})}}), frame), 2);
    return to_points(when(raw_spots(frame) * 1.0 * 1.0, other));
  };
  EXPECT_EQ(points_of(gated, spot_frames(3)), (Points{both(0), {}, both(2)}));
  EXPECT_EQ(points_after([](Value raw) { return upcoming(raw); }, 3), (Points{both(1), both(2), both(2)}));
  EXPECT_EQ(points_after([](Value raw) { return previous(pick(raw, 1), 0.0); }, 3),
            (Points{{spot(1, 0)}, {spot(1, 0)}, {spot(1, 1)}}));
}

TEST(ModelView, EachAlternativeBringsItsOwn) {
  EXPECT_EQ(points_after([](Value raw) { return coalesce({every(pick(raw, 0), 2), pick(raw, 1)}); }, 3),
            (Points{{spot(0, 0)}, {spot(1, 1)}, {spot(0, 2)}}));

  const Model model = model_giving({10, 10}, {{"out", floats({1, 2}, {5, 5})}});
  const auto or_else = [&](const std::function<Value(const Value&)>& other) {
    const auto build = [&](Value frame) {
      return to_points(coalesce({every(infer(model, frame, Box{0, 0, 20, 20}), 2), other(frame)}));
    };
    return points_of(build, spot_frames(2));
  };
  EXPECT_EQ(or_else([&](Value frame) { return infer(model, frame); }), (Points{{{10, 10}}, {{50, 40}}}));
  const auto error_with = [&](const auto& other) { return error_of([&] { or_else(other); }); };
  EXPECT_THAT(error_with([](Value frame) { return infer(spot_finder({8, 8}), frame); }), HasSubstr("differ in size"));
  EXPECT_THAT(error_with([](Value) { return constant(floats({1, 2}, {0})); }),
              HasSubstr("only some come from an image"));
}

TEST(ModelView, IsHeldWhereTheFrameItselfWasSkippedOrHasAnotherSize) {
  const auto held = [](Value frame) { return to_points(hold(pick(raw_spots(every(frame, 2)), 1))); };
  const Points wanted{{spot(1, 0)}, {spot(1, 0)}, {spot(1, 2)}};
  EXPECT_EQ(points_of(held, spot_frames(3)), wanted);
  EXPECT_EQ(points_of(held, spot_frames(3, 7)), wanted);
}

TEST(ModelView, ComesFromASlowBranchWithItsValue) {
  const std::vector<Data> frames = spot_frames(6);
  const Value frame = input("frame");
  const Pipeline pipeline = compile({{frame}, {to_points(latest(raw_spots(frame)))}}, {.backends = {"opencv"}});
  // Which frames get a result depends on timing, so go on until some have.
  for (int results = 0; results < 10;) {
    for (const Result& result : pipeline.stream(source_of(frames))) {
      for (const Region& region : result.outputs()[0].regions()) {
        if (region.box().x1 > 50) continue;
        const int t = static_cast<int>(region.box().x1 - 10) / 3;
        EXPECT_THAT(numbers_of(region.points), near({spot(0, t).x, spot(0, t).y}));
        ++results;
      }
    }
  }
}

TEST(ModelView, FollowsAPluginsForwardingOps) {
  EXPECT_EQ(points_after(plugin("forward_last")), (Points{{spot(1, 0)}}));
  EXPECT_EQ(points_after([](Value raw) { return hold(step("odd_frames", {raw})); }, 3), (Points{{}, both(1), both(1)}));
}

TEST(ModelView, PassesAnOpThatTakesTheListWholeAndKeepsItsEntries) {
  const Points moved{{{spot(0, 0).x + 1, spot(0, 0).y}, {spot(1, 0).x + 1, spot(1, 0).y}}};
  EXPECT_EQ(points_after(plugin("unstated_move")), moved);
  EXPECT_EQ(points_after(plugin("kept_stateful")), moved);
  EXPECT_EQ(points_after([](Value raw) { return split_batch(join_batch(raw) * 1.0); }), Points{both(0)});
}

TEST(ModelView, IsRefusedWhereEntriesLoseTheirRegions) {
  const auto error_after = [](const auto& between) { return error_of([&] { points_after(between); }); };
  EXPECT_THAT(error_after(plugin("unstated_last")), HasSubstr("after 'unstated_last', it is not known which region"));
  EXPECT_THAT(error_after(plugin("unstated_stateful")), HasSubstr("set its port's `entries`"));
  EXPECT_THAT(error_after(join_batch), HasSubstr("after 'join_batch'"));
  EXPECT_THAT(error_after(split_batch), HasSubstr("after 'split_batch'"));
  EXPECT_THAT(error_after(plugin("unstated_reverse")), HasSubstr("'unstated_reverse' has reordered the results"));
  EXPECT_THAT(error_after(plugin("unstated_drop")), HasSubstr("'unstated_drop' has made 1 results of 2"));
}

TEST(ModelView, PlacesAPickedMaskAndAPickedText) {
  const Model ones = model_giving({2, 2}, {{"out", floats({1, 1, 2, 2}, {1})}});
  const Data mask = run_on(coordinates({4, 1}), [&](Value frame) {
    return to_mask(pick(infer_each(ones, frame, regions_of({0, 0, 1, 1, 2, 0, 4, 1})), 1));
  });
  EXPECT_THAT(mask.image().tensor().numbers(), ElementsAre(0, 0, 1, 1));

  const Model reader = model_giving({2, 2}, {{"out", floats({1, 2, 3}, {0, 0, 1, 0, 1, 0})}},
                                    {.labels = {"a", "b"}, .input = bgr.input});
  const Data text = run_on(coordinates({4, 1}), [&](Value frame) {
    return ctc(pick(infer_each(reader, frame, regions_of({0, 0, 1, 1, 2, 0, 4, 1})), 1));
  });
  EXPECT_EQ(text.region().label, "ba");
  EXPECT_EQ(text.region().box(), (Box{2, 0, 4, 1}));
}

TEST(ModelView, GivesAHeldMaskTheSizeOfItsOwnFrame) {
  const Model ones = model_giving({2, 2}, {{"out", floats({1, 1, 2, 2}, {1})}});
  const Value frame = input("frame");
  const Pipeline pipeline = compile({{frame}, {to_mask(hold(every(infer(ones, frame), 2)))}}, {.backends = {"opencv"}});
  std::vector<int> widths;
  for (const Result& result : pipeline.stream(source_of(spot_frames(3, 7))))
    widths.push_back(result.outputs()[0].image().width());
  EXPECT_THAT(widths, ElementsAre(100, 100, 114));
}

TEST(Hiding, SkipsAFrameOnWhichTheModelForItsRegionsDidNotRun) {
  const Value frame = input("frame");
  const Value marks = to_points(infer_each(spot_finder(), every(frame, 2), spot_regions(frame)));
  const Pipeline pipeline = compile({{frame}, {blur_regions(frame, marks)}}, {.backends = {"opencv"}});
  std::vector<bool> skipped;
  for (const Result& result : pipeline.stream(source_of(spot_frames(3))))
    skipped.push_back(result.outputs()[0].empty());
  EXPECT_THAT(skipped, ElementsAre(false, true, false));
}

TEST(Detect, InRegionsIsSkippedWithItsFrameAndNotEmpty) {
  const Model model = model_giving({10, 10}, {{"out", floats({1, 6}, {1, 1, 5, 5, 0.9, 0})}});
  const Value frame = input("frame");
  const Value cut = tiles(frame, {.size = {50, 80}, .overlap = 0});
  const Value found = detect(model, every(frame, 2), {.decoder = "boxes", .regions = cut});
  const Value fixed =
      detect(model, frame, {.decoder = "boxes", .every = 2, .regions = constant(floats({1, 4}, {0, 0, 9, 9}))});
  const Value cropped = detect(model, crop_each(every(frame, 2), cut), {.decoder = "boxes"});
  const Graph graph{{frame},
                    {found, fixed, cropped, merge_tiles(found, cut), filter_regions(found, {}), draw(frame, found)}};
  std::vector<bool> skipped;
  for (const Result& result : compile(graph, {.backends = {"opencv"}}).stream(source_of(spot_frames(2))))
    for (const Data& output : result.outputs()) skipped.push_back(output.empty());
  EXPECT_THAT(skipped, ElementsAre(false, false, false, false, false, false, true, true, true, true, true, false));
}

}
}
