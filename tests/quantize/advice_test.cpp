#include "skerry/advice.hpp"

#include <gmock/gmock.h>

#include "quantize/calibration.hpp"
#include "quantize/pipeline_copy.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using ::testing::HasSubstr;

const std::string face_mesh = SKERRY_ROOT "/examples/face_mesh/face_mesh.yaml";

/// The statistics are made up: 100 frames, with these seconds for the two models and for reading.
class Advice : public testing::Test {
 protected:
  std::string shortcut(double finder, double mesher, double reading) {
    stats.islands = {{"blazeface", "openvino", finder_runs, finder}, {"landmarks", "openvino", 100, mesher}};
    stats.reading.seconds = reading;
    stats.processor_seconds = finder + mesher + reading + other_threads;
    return best_shortcut(compile(load_pipeline_file(path, options).graph), {feed}, job, stats);
  }
  void SetUp() override {
    stats.frames = 100;
    stats.feeds.resize(1);
  }

  std::string path = face_mesh;
  PipelineFileOptions options;
  FeedSpec feed{"clip.mp4"};
  JobOptions job;
  JobStats stats;
  std::int64_t finder_runs = 100;
  double other_threads = 0;
  ScratchFolder folder;
};

TEST_F(Advice, FollowsWhereTheTimeWent) {
  EXPECT_THAT(shortcut(8, 1, 1), HasSubstr("`every: auto` would run the detector 'blazeface'"));
  EXPECT_THAT(shortcut(1, 8, 1), HasSubstr("skerry quantize"));
  EXPECT_THAT(shortcut(3, 3, 2), HasSubstr("skerry quantize"));
  EXPECT_THAT(shortcut(1, 1, 8), HasSubstr("--rate or --keyframes"));
  other_threads = 8;
  EXPECT_THAT(shortcut(1, 1, 0.5), HasSubstr("--rate or --keyframes"));
  stats.writing.seconds = 4;
  EXPECT_EQ(shortcut(1, 1, 0.5), "");
}

TEST_F(Advice, IsSilentAboutAShortRunAndACameraThatKeptUp) {
  EXPECT_EQ(shortcut(0.3, 0.05, 0.05), "");
  stats.feeds[0].live = true;
  EXPECT_EQ(shortcut(8, 1, 1), "");
  stats.dropped = 5;
  EXPECT_THAT(shortcut(8, 1, 1), HasSubstr("every: auto"));
  EXPECT_EQ(shortcut(1, 1, 8), "");
  stats.frames = 5;
  EXPECT_EQ(shortcut(8, 1, 1), "");
}

TEST_F(Advice, PassesOverAShortcutThatIsInUse) {
  finder_runs = 50;
  EXPECT_THAT(shortcut(8, 1, 1), HasSubstr("skerry quantize"));
  finder_runs = 100;
  options.settings = {"steps.faces.every=auto"};
  EXPECT_THAT(shortcut(8, 1, 1), HasSubstr("skerry quantize"));
  path = quantizing::PipelineCopy(path, options, load_pipeline_file(path, options)).write(folder / "", {});
  const std::string faster = load_pipeline_file(path).models[0]->info.faster_precision;
  EXPECT_EQ(shortcut(8, 1, 1), faster.empty() ? "" : "--precision auto would be faster here, in " + faster);
  options.precision = "auto";
  EXPECT_EQ(shortcut(8, 1, 1), "");
  feed = FeedSpec("clip.mp4", {.rate = 1});
  EXPECT_EQ(shortcut(1, 1, 8), "");
}

TEST_F(Advice, IsWithheldWhereALostDetectionWouldShowInASavedPicture) {
  job.saves = {{"mesh", "mesh.npy"}};
  EXPECT_THAT(shortcut(8, 1, 1), HasSubstr("every: auto"));
  job.saves.push_back({"picture", "private.mp4"});
  EXPECT_EQ(shortcut(8, 1, 1), "");
  EXPECT_EQ(shortcut(1, 8, 1), "");
  EXPECT_EQ(shortcut(1, 1, 8), "");
  options.settings = {"steps.picture={op: gaussian_blur, in: frame, size: 3}"};
  EXPECT_THAT(shortcut(8, 1, 1), HasSubstr("every: auto"));
}

TEST_F(Advice, DoesNotSkipTheFramesOfAFolder) {
  folder.write("a.png", "");
  feed = FeedSpec(folder / "");
  EXPECT_THAT(shortcut(8, 1, 1), HasSubstr("skerry quantize"));
  EXPECT_EQ(shortcut(1, 1, 8), "");
}

TEST_F(Advice, NamesSmallerDecodingOnlyForLargeJpegsThatAreOnlyScaledDown) {
  const auto photo = [&](const std::string& name, int side) {
    const Value frame = input("frame");
    const std::unique_ptr<Sink> sink = save("frame", folder / name, {.source = {.single = true}});
    sink->write(compile({{frame}, {frame}})({noise(PixelFormat::of(Color::bgr), {side, side})}));
    sink->finish();
    return FeedSpec(folder / name);
  };
  feed = photo("large.jpg", 512);
  // The mesh is fitted to crops.
  EXPECT_EQ(shortcut(1, 1, 8), "");
  options.settings = {"steps.picture.regions=faces", "outputs=[faces, picture]"};
  EXPECT_THAT(shortcut(1, 1, 8), HasSubstr("--shrink-jpegs"));
  job.saves = {{"picture", "out.png"}};
  EXPECT_EQ(shortcut(1, 1, 8), "");
  job.saves.clear();
  feed.sources[0].options.shrink_jpegs = true;
  for (const FeedSpec& other : {feed, photo("small.jpg", 200), photo("large.png", 512)}) {
    feed = other;
    EXPECT_EQ(shortcut(1, 1, 8), "");
  }
}

TEST(HeldOut, IsAboutHalfOfAnyStretchOfFramesAtAnyStride) {
  for (const std::int64_t stride : {1, 2, 5, 16, 30, 32, 64, 250}) {
    int frames = 0;
    int feeds = 0;
    for (int k = 0; k < 400; ++k) {
      frames += quantizing::is_held_out(0, k * stride) ? 1 : 0;
      feeds += quantizing::is_held_out(k, stride) ? 1 : 0;
    }
    EXPECT_NEAR(frames, 200, 40) << stride;
    EXPECT_NEAR(feeds, 200, 5) << stride;
  }
}

}
}
