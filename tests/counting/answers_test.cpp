// A second model that runs now and then for each track, whose answer stays with the track.
#include <atomic>

#include "scenes.hpp"
#include "skerry/bundle.hpp"
#include "skerry/ops/inference.hpp"
#include "support/stub_model.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Value blank_frame() {
  return step("convert_color", {constant(Tensor::of(DType::u8, {300, 400, 3}, {0}))}, {{"to", Color::rgb}});
}

/// Its Nth run gives the class N, of ten.
Model counting_model(std::atomic<int>& runs) {
  return stub_model({.inputs = {{"image", Type::tensor(DType::f32, {1, 3, 8, 8})}},
                     .outputs = {{"scores", Type::tensor(DType::f32, {1, 10})}},
                     .compute =
                         [&](std::span<const Tensor>) {
                           std::vector<double> scores(10);
                           scores.at(runs++) = 1;
                           return std::vector{Tensor::of(DType::f32, {1, 10}, scores)};
                         }},
                    {.requests = 1, .input = {{"color", "bgr"}}});
}

/// Track 1 is there for 2.5 seconds, and track 2 from the fourth frame on, before it in the list.
Frames two_tracks() {
  Frames frames(3, Regions{person(1, 100, 200)});
  frames.insert(frames.end(), 22, Regions{person(2, 300, 200), person(1, 100, 200)});
  return frames;
}

TEST(Answers, AModelRunsOnceForEachTrackAndItsClassStays) {
  std::atomic<int> runs = 0;
  const Frames outputs = run_on(two_tracks(), [&](const Value& tracks) {
    const Value due = first_seen(tracks);
    const Value kinds = step("classify", {blank_frame(), {"regions", due}}, {{"model", counting_model(runs)}});
    return set_fields(tracks, {{"class", hold_by_track(kinds, tracks, due)}});
  });
  EXPECT_EQ(runs, 2);
  const Regions first = outputs[0].regions();
  const Regions last = outputs.back().regions();
  EXPECT_EQ(last.at(1).class_id, first.at(0).class_id);
  EXPECT_EQ(last.at(0).class_id, 1 - first.at(0).class_id.value());
}

TEST(Answers, AVectorIsRenewedNowAndThen) {
  std::atomic<int> runs = 0;
  const Frames outputs = run_on(two_tracks(), [&](const Value& tracks) {
    const Value due = first_seen_again(tracks, 1);
    return hold_by_track(infer_each(counting_model(runs), blank_frame(), due), tracks, due);
  });
  EXPECT_EQ(runs, 6);
  std::vector<int> renewed;
  for (int frame = 1; frame < std::ssize(outputs); ++frame)
    if (outputs[frame].list().back() != outputs[frame - 1].list().back()) renewed.push_back(frame);
  EXPECT_THAT(renewed, ElementsAre(10, 20));
}

TEST(Answers, ATrackThatIsDueWaitsForADetection) {
  Frames frames;
  for (int frame = 0; frame < 12; ++frame)
    frames.emplace_back(Regions{frame % 4 == 1 ? person(1, 0, 0) : predicted(person(1, 0, 0))});
  std::vector<int> due;
  for (int frame = 0; const Data& output : run_on(frames, [](const Value& in) { return first_seen_again(in, 0.5); })) {
    if (!output.list().empty()) due.push_back(frame);
    ++frame;
  }
  EXPECT_THAT(due, ElementsAre(1, 9));
}

Region found_in(int parent, const Box& box, const std::string& text) {
  Region region = Region::of(box);
  region.parent = parent;
  region.label = text;
  return region;
}

Frames held(const Frames& answers, const Frames& tracks) {
  const Value in = input("answers", Type::list(Type::region()));
  const Value all = input("tracks", Type::list(Type::region()));
  const Graph graph = graph_from_bytes(graph_to_bytes({{in, all}, {hold_by_track(in, all, first_seen(all))}}));
  Frames outputs;
  for (const Result& result : compile(graph).stream(std::vector<Feed>{{filmed(answers), filmed(tracks)}}))
    outputs.push_back(result.outputs()[0]);
  return outputs;
}

TEST(Answers, ARegionFoundInATrackMovesWithIt) {
  const Frames outputs =
      held({Regions{found_in(1, {290, 150, 310, 160}, "AB"), found_in(1, {290, 170, 310, 180}, "worse")}, Regions{}},
           {Regions{person(1, 100, 200), person(2, 300, 200)}, Regions{person(2, 350, 200), person(1, 100, 200)}});
  EXPECT_TRUE(outputs[0].list()[0].empty());
  EXPECT_FALSE(outputs[0].list()[1].region().predicted);
  const Region& text = outputs[1].list()[0].region();
  EXPECT_EQ(text.label, "AB");
  EXPECT_EQ(text.parent, 0);
  EXPECT_TRUE(text.predicted);
  EXPECT_NEAR(text.box().x1, 340, 1e-3);
  EXPECT_TRUE(outputs[1].list()[1].empty());
}

TEST(Answers, OutlastAnOcclusionInACrowd) {
  Frames frames{Regions{person(0, 100, 200)}};
  for (int frame = 1; frame < 8; ++frame) {
    Regions crowd;
    for (int i = 0; i < 200; ++i) crowd.push_back(person((1000 * frame) + i, 0, 0));
    frames.emplace_back(crowd);
  }
  Region hidden = person(0, 100, 200);
  hidden.lifetime = 1;
  frames[0] = Regions{hidden};
  frames.emplace_back(Regions{person(0, 120, 200)});
  const Frames outputs = run_on(frames, [](const Value& tracks) {
    const Value due = first_seen(tracks);
    return hold_by_track(due["center"], tracks, due);
  });
  EXPECT_THAT(outputs.back().list().at(0).tensor().numbers(), ElementsAre(100, 150));
}

TEST(Answers, MustFitTheirRegions) {
  const Data track = Regions{person(1, 100, 200)};
  EXPECT_THAT(error_of([&] { held({Regions{found_in(3, {0, 0, 1, 1}, "")}}, {track}); }), HasSubstr("were searched"));
  EXPECT_THAT(error_of([&] { held({Regions(2, Region::of({0, 0, 1, 1}))}, {track}); }), HasSubstr("2 entries for 1"));
  const Value tracks = input("tracks", Type::list(Type::region()));
  EXPECT_THAT(error_of([&] { step("hold", {tracks, {"regions", tracks}}); }), HasSubstr("goes with 'tracks'"));
}

}
}
