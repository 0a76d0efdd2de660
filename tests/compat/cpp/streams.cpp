// Streams, with Skerry's sources and sinks and with the user's own.
#include <atomic>
#include <fstream>
#include <thread>

#include "check.hpp"

namespace {

/// Five frames of the levels 0, 10, 20 and so on, of which the fourth cannot be read.
class Levels : public sk::Source {
 public:
  sk::SourceInfo info() const override {
    return {.name = "levels", .single = false, .rate = 2, .frames = 5, .live = false, .path = ""};
  }
  std::optional<sk::Frame> read() override {
    const int index = next_++;
    if (index >= 5) return std::nullopt;
    if (index == 3) return sk::Frame{.error = std::make_exception_ptr(sk::Error("a smudge"))};
    return sk::Frame{.data = gray_image(index * 10), .time = index / 2.0, .origin = "", .utc = 0, .gap = 0};
  }
  void cancel() override { next_ = 5; }

 private:
  std::atomic<int> next_ = 0;
};

class Collector : public sk::Sink {
 public:
  void write(const sk::Result& result) override { levels.push_back(result.error ? -1 : first_pixel(result["out"])); }
  void finish() override { finished = true; }

  std::vector<int> levels;
  bool finished = false;
};

sk::Pipeline plus_one() {
  const sk::Value frame = sk::input("frame");
  return sk::compile({{frame}, {(frame + 1).named("out"), sk::reduce_max(frame).named("peak")}},
                     {.backends = {"opencv"}});
}

void use_own_source_and_sink() {
  std::atomic<int> islands = 0;
  const sk::StreamOptions options{.in_flight = 2, .keep_all = true, .observer = [&](const sk::Activity& activity) {
                                    const bool sound =
                                        activity.feed == 0 && activity.frame < 5 &&
                                        activity.start + activity.length <= std::chrono::steady_clock::now();
                                    if (sound && !activity.island.empty() && activity.backend == "opencv") ++islands;
                                  }};
  Collector collector;
  sk::Sink& sink = collector;
  plus_one().stream(std::make_shared<Levels>(), options).for_each([&](const sk::Result& result) {
    const sk::FrameInfo& info = result;
    check(info.source == "levels" && info.feed == 0 && info.utc == 0 && info.gap == 0 && info.dropped == 0);
    if (info.frame == 3) {
      check(result.error_message().find("a smudge") != std::string::npos && throws<sk::Error>([&] { result["out"]; }));
    } else {
      check(info.time == static_cast<double>(info.frame) / 2 && info.latency >= 0 && result.error_message().empty());
    }
    sink.write(result);
  });
  sink.finish();
  check(collector.finished && collector.levels == std::vector{1, 11, 21, -1, 41} && islands >= 4);
}

void use_feeds_that_come_and_go() {
  const auto first = std::make_shared<sk::PushSource>("first", false);
  const auto second = std::make_shared<sk::PushSource>();
  sk::Stream stream = plus_one().stream(first);
  check(!stream.pull(std::chrono::milliseconds(0)) && !stream.ended() && first->info().name == "first");
  const int number = stream.add({second});
  stream.remove(0);
  std::jthread pusher([&] {
    second->push(gray_image(8), 1.5);
    second->close();
  });
  const std::optional<sk::Result> result = stream.pull();
  check(number == 1 && result->feed == 1 && result->time == 1.5 && first_pixel((*result)["out"]) == 9);
  check(!stream.pull() && stream.ended() && !second->push(gray_image(0), 2));

  stream = plus_one().stream(std::make_shared<Levels>());
  stream.stop();
  check(stream.begin() == stream.end());
}

void use_model_observer() {
  const sk::Model means = sk::load_model("inputs/means.onnx", {.input = {{"color", "bgr"}}});
  const sk::Value frame = sk::input("frame");
  const sk::Value box = sk::to_regions(sk::constant(sk::Tensor::of(sk::DType::f32, {4}, {0, 0, 2, 2})));
  std::atomic<int> runs = 0;
  const auto observe = [&](const sk::ModelActivity& run) {
    const bool sound = run.model == means && !run.island.empty() && run.feed == 0 && run.entry.value_or(0) == 0;
    if (sound && run.inputs.size() == 1 && near(run.outputs[0].numbers()[0], static_cast<double>(run.frame) * 10))
      ++runs;
  };
  const sk::Pipeline pipeline = sk::compile({{frame}, {sk::infer(means, frame, box)}}, {.backends = {"opencv"}});
  pipeline.stream(std::make_shared<Levels>(), {.model_observer = observe}).for_each([](const sk::Result&) {});
  check(runs == 4);
}

int frames_in(const std::string& path) {
  const std::shared_ptr<sk::Source> source = sk::open(path);
  int frames = 0;
  while (source->read()) ++frames;
  return frames;
}

}

void use_files() {
  const sk::OpenOptions options{.upright = false,
                                .threads = 1,
                                .frames = 4,
                                .timeout = 5,
                                .reconnect = sk::Reconnect::never,
                                .ffmpeg = {},
                                .note = [](const std::string& note) { check(false, note); }};
  const auto clip = sk::open("inputs/clip.y4m", options);
  const sk::SourceInfo info = clip->info();
  check(info.name == "inputs/clip.y4m" && info.rate == 10 && !info.live && !info.single && !info.path.empty());
  std::vector<std::unique_ptr<sk::Sink>> sinks;
  sinks.push_back(sk::save("out", scratch("out.mp4"), sk::SaveOptions{.source = info, .quality = 90, .threads = 1}));
  sinks.push_back(sk::save("out", scratch("{frame}.png"), {.source = info}));
  sinks.push_back(sk::save("peak", scratch("peak.npy"), {.source = info}));
  sinks.push_back(sk::save_results(scratch("out.jsonl"), sk::ResultsOptions{.omit = {"peak"}}));
  sk::Data last;
  for (const sk::Result& result : plus_one().stream(clip)) {
    for (const auto& sink : sinks) sink->write(result);
    last = result["out"];
  }
  for (const auto& sink : sinks) sink->finish();

  check(frames_in(scratch("out.mp4")) == 4 && frames_in("inputs/photos") == 6);
  check(sk::open(scratch("3.png"))->read()->data == last);
  check(sk::open(scratch("peak.npy"))->read()->data.tensor().shape() == sk::Shape{4, 3});
  std::string line;
  std::getline(std::ifstream(scratch("out.jsonl")), line);
  check(line.find("inputs/clip.y4m") != std::string::npos && line.find("peak") == std::string::npos);
  check(throws<sk::Error>([] { sk::open("inputs/missing.mp4"); }));
}

void use_streams() {
  use_own_source_and_sink();
  use_feeds_that_come_and_go();
  use_model_observer();
}
