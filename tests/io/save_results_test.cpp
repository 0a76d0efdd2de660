#include <unistd.h>

#include <cmath>

#include "core/fail.hpp"
#include "io/sinks/result_json.hpp"
#include "media.hpp"

namespace skerry::test {
namespace {

using namespace testing;
using SaveResults = MediaTest;

std::string line_of(const Result& result) {
  std::string line;
  line = io::json_line(result, {});
  return line;
}

/// The text of the object of outputs, without its braces.
std::string outputs_of(const Data& data) {
  const std::string line = line_of(result_of(data));
  const std::size_t start = line.find('{', 1) + 1;
  return line.substr(start, line.size() - start - 3);
}

TEST(ResultJson, HasTheDocumentedForm) {
  Region face = Region::of({179.25F, 63, 270.5F, 174});
  face.score = 0.89F;
  face.class_id = 0;
  face.points = {{202, 105.1F}};
  EXPECT_EQ(line_of(result_of(std::vector{face})),
            R"({"source": "clip.mp4", "frame": 0, "time": 0.0, "outputs": {"out": [{"box": [179.25, 63.0, 270.5, )"
            R"(174.0], "score": 0.89, "class": 0, "points": [[202.0, 105.1]]}]}})"
            "\n");
  face.label = "face";
  face.id = 7;
  face.parent = 1;
  face.point_depths = {-2};
  face.point_scores = {0.5};
  EXPECT_THAT(outputs_of(face), EndsWith(R"("label": "face", "id": 7, "parent": 1, "points": [[202.0, 105.1]], )"
                                         R"("point_depths": [-2.0], "point_scores": [0.5]})"));
  EXPECT_EQ(outputs_of(Classes{{285, 0.92F, "cat"}}), R"("out": [{"class": 285, "score": 0.92, "label": "cat"}])");
}

TEST(ResultJson, TensorsAreNestedArraysOfShortNumbers) {
  EXPECT_EQ(outputs_of(Tensor::of(DType::f32, {2, 2}, {0.1, 1e20, NAN, -INFINITY})),
            R"("out": [[0.1, 1e+20], [null, null]])");
  EXPECT_EQ(outputs_of(Tensor::of(DType::f64, {}, {0.1})), R"("out": 0.1)");
  EXPECT_EQ(outputs_of(Tensor::of(DType::f16, {1}, {0.5})), R"("out": [0.5])");
  EXPECT_EQ(outputs_of(Tensor::of(DType::i8, {2}, {-3, 65})), R"("out": [-3, 65])");
  EXPECT_EQ(outputs_of(Tensor::of(DType::boolean, {2}, {1, 0})), R"("out": [true, false])");
  EXPECT_EQ(outputs_of(Tensor(DType::f32, {2, 0})), R"("out": [[], []])");
  std::array<std::int64_t, 3> large{9007199254740993, 0, 2};
  EXPECT_EQ(outputs_of(Tensor::view(DType::i64, {2}, large.data(), {16})), R"("out": [9007199254740993, 2])");
}

TEST(ResultJson, ImagesAreLeftOutAndWhatWasSkippedIsNull) {
  const Image image = noise(PixelFormat::of(Color::gray), {2, 2});
  const Tensor one = Tensor::of(DType::u8, {1}, {1});
  EXPECT_EQ(outputs_of(image), "");
  EXPECT_EQ(outputs_of(List{{}, image}), "");
  EXPECT_EQ(outputs_of({}), R"("out": null)");
  EXPECT_EQ(outputs_of(List{}), R"("out": [])");
  EXPECT_EQ(outputs_of(List{{}, Record{{"picture", image}, {"a", one}, {"b", {}}}}),
            R"("out": [null, {"a": [1], "b": null}])");
}

TEST(ResultJson, TextStaysText) {
  EXPECT_THAT(line_of(result_of({}, 0, 0, "a\"b\\\n\x01é\xff")), StartsWith(R"({"source": "a\"b\\\n\u0001é�", )"));
}

TEST(ResultJson, ALiveResultHasItsTimeOfDayGapAndDrops) {
  Result result = result_of({});
  result.utc = 1'000'000'000.25;
  result.gap = 2.5;
  result.dropped = 4;
  EXPECT_THAT(line_of(result),
              HasSubstr(R"("time": 0.0, "utc": "2001-09-09T01:46:40.250Z", "gap": 2.5, "dropped": 4, "outputs")"));
}

TEST(ResultJson, AFailedFrameHasItsError) {
  Result result = result_of({}, 3, 0.12);
  result.error = std::make_exception_ptr(Error("it broke"));
  EXPECT_EQ(line_of(result), R"({"source": "clip.mp4", "frame": 3, "time": 0.12, "error": "it broke", "outputs": null})"
                             "\n");
}

TEST_F(SaveResults, TheFileGetsItsNameOnlyWhenItIsWhole) {
  const std::string path = folder.write("a.jsonl", "earlier");
  save_results(path)->write(result_of({}));
  EXPECT_THAT(files(), ElementsAre("a.jsonl"));

  const std::unique_ptr<Sink> sink = save_results(path);
  sink->write(result_of({}));
  EXPECT_EQ(contents_of(path), "earlier");
  EXPECT_EQ(contents_of(path + ".partial"), line_of(result_of({})));
  sink->finish();
  EXPECT_EQ(contents_of(path), line_of(result_of({})));
  EXPECT_THAT(files(), ElementsAre("a.jsonl"));
}

TEST_F(SaveResults, ALinkKeepsPointingAtTheFile) {
  std::filesystem::create_symlink(folder.write("real", "earlier"), folder / "link");
  save_results(folder / "link")->finish();
  EXPECT_TRUE(std::filesystem::is_symlink(folder / "link"));
  EXPECT_EQ(contents_of(folder / "real"), "");
}

TEST_F(SaveResults, AFullDiskAClosedPipeAndAMissingFolderAreMessages) {
  EXPECT_EQ(error_of([] { save_results("/dev/full")->write(result_of({})); }),
            "/dev/full: cannot write it: No space left on device");
  EXPECT_THAT(error_of([&] { save_results(folder / "none/a.jsonl"); }), HasSubstr("its folder does not exist"));

  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const std::unique_ptr<Sink> sink = save_results(fmt::format("/dev/fd/{}", ends[1]));
  close(ends[0]);
  close(ends[1]);
  EXPECT_THAT(error_of([&] { sink->write(result_of({})); }), HasSubstr("has closed it"));
}

}
}
