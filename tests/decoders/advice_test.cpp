// Results that cannot be right come with a note, and right ones with none.
#include "helpers.hpp"
#include "ops/best_score.hpp"
#include "skerry/notes.hpp"
#include "skerry/ops/decoding.hpp"
#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"

namespace skerry::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

std::string notes_on(const std::string& decoder, std::int64_t columns, const std::vector<double>& rows) {
  return detected({{"out", floats({std::ssize(rows) / columns, columns}, rows)}}, decoder).notes;
}

TEST(Advice, AScoreAboveOneNamesTheLikelyDecoder) {
  EXPECT_THAT(notes_on("ssd", 7, {0, 16, 20, 48, 44, 2, 0.9}), AllOf(HasSubstr("a score is 20"), HasSubstr("yolov7")));
  EXPECT_THAT(notes_on("boxes", 6, {16, 20, 48, 44, 1, 0}), IsEmpty());
}

TEST(Advice, AClassThatIsNoWholeNumber) {
  EXPECT_THAT(notes_on("boxes", 6, {16, 20, 48, 44, 1, 0.6}), HasSubstr("a class is 0.6"));
}

TEST(Advice, BoxesThatAreAllUnderAPixel) {
  EXPECT_THAT(notes_on("boxes", 6, {0.2, 0.2, 0.7, 0.9, 0.9, 0}), HasSubstr("under a pixel"));
  EXPECT_THAT(notes_on("boxes", 6, {0.5, 0.5, 0.5, 0.3, 0.9, 0}), HasSubstr("rtdetr"));
  EXPECT_THAT(notes_on("boxes", 6, {0.2, 0.2, 0.7, 0.9, 0.9, 0, 16, 20, 48, 44, 0.8, 0}), IsEmpty());
  EXPECT_THAT(notes_on("boxes", 6, {0.2, 0.2, 0.7, 0.9, 0.1, 0}), IsEmpty());
  EXPECT_THAT(notes_on("boxes", 6, {-1, -1, 2, 3.5, 0.9, 0}), HasSubstr("of the corner"));
  EXPECT_THAT(notes_on("boxes", 6, {0, 0, 4, 4, 0.9, 0}), IsEmpty());
}

TEST(Advice, BoxesThatAllFillTheFrame) {
  EXPECT_THAT(notes_on("ssd", 7, {0, 1, 0.9, 16, 20, 48, 44}), HasSubstr("fills the frame or is far larger"));
  EXPECT_THAT(notes_on("boxes", 6, {0, 0, 64, 64, 0.9, 0}), IsEmpty());
  EXPECT_THAT(notes_on("boxes", 6, {0, 0, 64, 64, 0.9, 0, 16, 20, 48, 44, 0.8, 0}), IsEmpty());
  EXPECT_THAT(notes_on("boxes", 6, {-9, -9, 60, 70, 0.9, 0}), IsEmpty());
}

/// What is said during a run with one of these boxes on each frame, and then at its end.
std::pair<std::string, std::string> notes_on_run(const std::vector<Box>& boxes) {
  std::size_t next = 0;
  const auto compute = [&](std::span<const Tensor>) {
    const Box box = boxes.at(next++);
    return std::vector{floats({1, 6}, {box.x1, box.y1, box.x2, box.y2, 0.9, 0})};
  };
  const Model model = stub_model({.inputs = {{"image", Type::tensor(DType::f32, {1, 3, 64, 64})}},
                                  .outputs = {{"out", Type::tensor(DType::f32, {1, 6})}},
                                  .compute = compute},
                                 {.input = {{"color", "rgb"}}});
  const Value frame = input("frame");
  const Pipeline pipeline = compile({{frame}, {step("detect", {frame}, {{"model", model}, {"decoder", "boxes"}})}},
                                    {.backends = {"opencv"}, .threads = 1});
  std::string said;
  const NoteHandler before = set_note_handler([&](const std::string& note) { said += note; });
  while (next < boxes.size()) pipeline({noise({}, {8, 8})});
  set_note_handler(before);
  return {said, closing_advice(model)};
}

TEST(Advice, BoxesAreJudgedOverTheWholeRun) {
  const Box whole{0, 0, 64, 64};
  const Box usual{16, 20, 48, 44};
  const Box speck{30, 30, 31, 31};
  EXPECT_THAT(notes_on_run({whole, whole, usual, whole}), Pair("", ""));
  EXPECT_THAT(notes_on_run({usual, speck}), Pair("", ""));
  EXPECT_THAT(notes_on_run({whole, whole}), Pair("", HasSubstr("every box fills the frame")));
  EXPECT_THAT(notes_on_run(std::vector(100, whole)), Pair(HasSubstr("every box fills the frame"), ""));
  EXPECT_THAT(notes_on_run({speck}), Pair(HasSubstr("under a pixel"), ""));
}

TEST(Advice, ADecoderOfTheUsersIsToldTheInputsSize) {
  const Model model =
      model_giving({{"out", floats({1, 6}, {0.2, 0.2, 0.7, 0.9, 0.9, 0})}}, {{"color", "rgb"}, {"fit", "letterbox"}});
  const Outcome found = run_on({128, 64}, [&](Value frame) { return to_boxes(run_detector(model, frame)); });
  EXPECT_THAT(found.rows(), IsEmpty());
  EXPECT_THAT(found.notes, HasSubstr("multiply fractions by the input's size, 64x64"));
}

TEST(Advice, ClassifyNamesSoftmax) {
  const auto notes = [](const std::vector<double>& scores, bool softmax) {
    const Model model = model_giving({{"out", floats({1, 3}, scores)}});
    return run_on({8, 8}, [&](Value frame) { return classify(model, frame, {.softmax = softmax}); }).notes;
  };
  EXPECT_THAT(notes({7, 0, 1}, false), AllOf(HasSubstr("a score is 7"), HasSubstr("`softmax: true`")));
  EXPECT_THAT(notes({-1, -2, -3}, false), HasSubstr("a score is -1"));
  EXPECT_THAT(notes({7, 0, 1}, true), IsEmpty());
  EXPECT_THAT(notes({1, 0, 0}, false), IsEmpty());
}

TEST(Advice, IsToldOnceToAStreamsListenerOrElseToTheHandler) {
  const Value frame = input("frame");
  const Value classes = classify(model_giving({{"out", floats({1, 2}, {7, 0})}}), frame).named("kinds");
  const Pipeline pipeline = compile({{frame}, {classes}}, {.backends = {"opencv"}, .threads = 1});
  const std::vector<Data> frames(3, noise({}, {8, 8}));
  std::vector<std::string> handled;
  std::vector<std::string> heard;
  const NoteHandler before = set_note_handler([&](const std::string& note) { handled.push_back(note); });

  for (Stream stream = pipeline.stream(source_of(frames), {.note = [&](const auto& note) { heard.push_back(note); }});
       stream.pull();) {
  }
  EXPECT_THAT(heard, ElementsAre(HasSubstr("'kinds'")));
  EXPECT_THAT(handled, IsEmpty());
  for (Stream stream = pipeline.stream(source_of(frames)); stream.pull();) {
  }
  EXPECT_EQ(handled, heard);
  pipeline({frames[0]});
  EXPECT_EQ(handled, heard);
  set_note_handler(before);
}

}
}
