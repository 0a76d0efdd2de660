// What a stream lets its source leave undone, with real files and whole pipelines.
#include "core/demand.hpp"

#include "media.hpp"
#include "skerry/skerry.hpp"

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

}
}
