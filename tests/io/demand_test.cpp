// What a stream lets its source leave undone, with real files and whole pipelines.
#include "core/demand.hpp"

#include <numeric>

#include "core/fail.hpp"
#include "media.hpp"
#include "skerry/skerry.hpp"
#include "support/stub_model.hpp"

namespace skerry::test {
namespace {

/// Counts the frames that come with pixels. Unless it `forwards` the demand, it is like any source of a user's.
class Watched : public Source {
 public:
  Watched(const std::string& path, const OpenOptions& options, bool forwards)
      : inner_(open(path, options)), forwards_(forwards) {}

  SourceInfo info() const override { return inner_->info(); }
  std::optional<Frame> read() override {
    std::optional<Frame> frame = inner_->read();
    with_pixels += frame && !frame->data.empty() ? 1 : 0;
    return frame;
  }
  void set_demand(const Demand& demand) override {
    if (forwards_) inner_->set_demand(demand);
  }

  int with_pixels = 0;

 private:
  std::shared_ptr<Source> inner_;
  bool forwards_;
};

class Every : public MediaTest {
 protected:
  /// How many of 100 frames are given with pixels. The results must be those of a source that gives them all.
  int frames_read(const std::function<std::vector<Value>(const Value&)>& build, const OpenOptions& options = {}) const {
    const Value frame = input("frame");
    const Pipeline pipeline = compile(Graph{{frame}, build(frame)}, {.backends = {"opencv"}});
    const auto results = [&](const std::shared_ptr<Source>& source) {
      std::vector<std::tuple<std::int64_t, double, std::vector<Data>>> all;
      for (const Result& result : pipeline.stream(source))
        all.emplace_back(result.frame, result.time, result.outputs());
      return all;
    };
    const auto source = std::make_shared<Watched>(path_, options, true);
    EXPECT_TRUE(results(source) == results(std::make_shared<Watched>(path_, options, false)));
    return source->with_pixels;
  }

 private:
  std::string path_ = clip("a.mp4", 100, "-g 20 -bf 3");
};

TEST_F(Every, ReachesTheReaderWhenNothingElseReadsTheFrame) {
  const auto held = [](const Value& frame) { return std::vector{hold(reduce_mean(every(frame, 5)))}; };
  EXPECT_EQ(frames_read(held), 20);
  EXPECT_EQ(frames_read(held, {.start = 0.1, .rate = 10}), 8);
  EXPECT_EQ(frames_read([](const Value& frame) { return std::vector{every(frame, 10), every(frame, 25)}; }), 12);
}

TEST_F(Every, StaysInThePlanWhenSomethingDoes) {
  EXPECT_EQ(frames_read([](const Value& frame) { return std::vector{every(frame, 5), frame}; }), 100);
  EXPECT_EQ(frames_read([](const Value& frame) { return std::vector{every(frame, 5), reduce_mean(frame)}; }), 100);
  EXPECT_EQ(frames_read([](const Value& frame) { return std::vector{every(previous(frame), 5)}; }), 100);
}

TEST_F(Every, AnOpWithAPeriodOfItsOwnSeesEachFrame) {
  define_op({.name = "frames_seen",
             .infer = [](const Operation&) { return Type::tensor(DType::f64, {}); },
             .stateful = true,
             .timing = [](const Params&) { return Timing{.period = 5}; }});
  define_kernel({.op = "frames_seen", .run = [](const Operation&, Call& call) {
                   const double seen = (call.state.has_value() ? std::any_cast<double>(call.state) : 0) + 1;
                   call.state = seen;
                   call.outputs[0] = call.tick % 5 == 0 ? Data(Tensor::of(DType::f64, {}, std::vector{seen})) : Data();
                 }});
  EXPECT_EQ(frames_read([](const Value& frame) { return std::vector{step("frames_seen", {frame})}; }), 100);
}

class Shrinking : public MediaTest {
 protected:
  /// It takes 64x48 pixels, and finds a box in their middle, whose score is their mean.
  static Model finder() {
    const auto compute = [](std::span<const Tensor> inputs) {
      const std::vector<double> pixels = inputs[0].numbers();
      const double mean = std::reduce(pixels.begin(), pixels.end()) / std::ssize(pixels) / 255;
      return std::vector{Tensor::of(DType::f32, {1, 1, 6}, std::vector<double>{24, 12, 40, 36, mean, 0})};
    };
    return stub_model({.inputs = {{"image", Type::tensor(DType::f32, {1, 3, 48, 64})}},
                       .outputs = {{"boxes", Type::tensor(DType::f32, {1, 1, 6})}},
                       .compute = compute},
                      {.input = {{"color", "bgr"}, {"fit", "letterbox"}, {"interpolation", "area"}}});
  }

  static std::vector<Data> results(const Pipeline& pipeline, const std::string& path, const OpenOptions& options) {
    std::vector<Data> all;
    for (const Result& result : pipeline.stream(open(path, options))) all.push_back(result.outputs()[0]);
    return all;
  }

  std::string photo(const std::string& name, const std::string& size, const std::string& more = "") const {
    return ffmpeg(fmt::format("-f lavfi -i testsrc=s={} -frames:v 1 -q:v 2 -pix_fmt yuvj420p {}", size, more), name);
  }

  Value frame = input("frame");
  Value boxes = detect(finder(), frame, {.decoder = "boxes", .score = 0.01});
};

TEST_F(Shrinking, NeverGoesBelowWhatTheModelTakes) {
  const auto size_for = [&](const std::string& path, Size least) {
    const std::shared_ptr<Source> source = open(path, {.shrink_jpegs = true});
    source->set_demand({.scaled = {[least](Size) { return least; }}});
    return source->read().value().data.image().size();
  };
  const std::string path = photo("a.jpg", "801x600");
  EXPECT_EQ(size_for(path, {16, 16}), (Size{101, 75}));
  EXPECT_EQ(size_for(path, {150, 150}), (Size{201, 150}));
  EXPECT_EQ(size_for(path, {151, 151}), (Size{401, 300}));
  EXPECT_EQ(size_for(path, {301, 301}), (Size{801, 600}));
  EXPECT_EQ(size_for(photo("a.png", "801x600", "-pix_fmt rgb24"), {16, 16}), (Size{801, 600}));
}

TEST_F(Shrinking, AnswersStayInTheFilesOwnPixelsWhereverAPictureStands) {
  using namespace std::string_literals;
  const std::string quarter_turn =
      "\xff\xe1\0\x22"s + "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;
  shell("mkdir photos");
  const std::vector<std::string> paths{
      photo("photos/1.jpg", "801x600"), photo("photos/2.jpg", "300x1000", "-pix_fmt yuvj444p"),
      folder.write("photos/3.jpg", contents_of(photo("a.jpg", "1010x602")).insert(2, quarter_turn)),
      photo("photos/4.jpg", "640x480", "-pix_fmt yuvj422p")};
  const Pipeline pipeline = compile(Graph{{frame}, {boxes}}, {.backends = {"opencv"}});
  const std::vector<Data> shrunk = results(pipeline, folder / "photos", {.threads = 2, .shrink_jpegs = true});
  const std::vector<Data> exact = results(pipeline, folder / "photos", {});
  ASSERT_EQ(shrunk.size(), paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const Region ours = shrunk[i].regions().at(0);
    const Region theirs = exact[i].regions().at(0);
    EXPECT_EQ(ours.box(), theirs.box());
    EXPECT_NE(ours.score, theirs.score);
    EXPECT_NEAR(ours.score.value(), theirs.score.value(), 0.01);
    EXPECT_TRUE(results(pipeline, paths[i], {.shrink_jpegs = true}).at(0) == shrunk[i]) << paths[i];
  }
}

TEST_F(Shrinking, IsNotAppliedWhereAnythingElseReadsThePixels) {
  const std::string path = photo("a.jpg", "800x600");
  for (const Value& other : {frame, reduce_mean(frame), crop_each(frame, boxes)}) {
    const Pipeline pipeline = compile(Graph{{frame}, {boxes, other}}, {.backends = {"opencv"}});
    EXPECT_TRUE(results(pipeline, path, {.shrink_jpegs = true}) == results(pipeline, path, {}));
  }
}

}
}
