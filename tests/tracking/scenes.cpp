#include "tracking/scenes.hpp"

namespace skerry::test {
namespace {

class Timed : public Source {
 public:
  Timed(std::vector<Data> frames, std::vector<double> times) : frames_(std::move(frames)), times_(std::move(times)) {}

  SourceInfo info() const override { return {.name = "script"}; }
  std::optional<Frame> read() override {
    if (next_ == frames_.size()) return std::nullopt;
    ++next_;
    return Frame{.data = frames_[next_ - 1], .time = times_[next_ - 1]};
  }

 private:
  std::vector<Data> frames_;
  std::vector<double> times_;
  std::size_t next_ = 0;
};

std::vector<Regions> tracked(const std::shared_ptr<Source>& source, const TrackOptions& options) {
  const Value x = input("x");
  std::vector<Regions> results;
  for (const Result& result : compile({{x}, {track(x, options)}}).stream(source))
    results.push_back(result.outputs()[0].regions());
  return results;
}

}

Region scored(const Box& box, float score) {
  Region region = Region::of(box);
  region.score = score;
  return region;
}

Region square(float x, float y, float score) { return scored({x, y, x + 40, y + 40}, score); }

Region walker(double x, double y, float score) {
  const Point corner{static_cast<float>(x), static_cast<float>(y)};
  return scored({corner.x, corner.y, corner.x + 40, corner.y + 136}, score);
}

Script film(double seconds, double rate, const std::function<Regions(double)>& detect) {
  Script script;
  for (int frame = 0; frame < seconds * rate; ++frame)
    script.frames.push_back(detect(script.times.emplace_back(frame / rate)));
  return script;
}

std::shared_ptr<Source> timed(std::vector<Data> frames, std::vector<double> times) {
  return std::make_shared<Timed>(std::move(frames), std::move(times));
}

std::vector<Regions> tracked(const Script& script, const TrackOptions& options) {
  return tracked(timed({script.frames.begin(), script.frames.end()}, script.times), options);
}

std::vector<Regions> tracked(const std::vector<Regions>& frames, const TrackOptions& options) {
  return tracked(source_of({frames.begin(), frames.end()}), options);
}

std::set<std::int64_t> ids_in(const std::vector<Regions>& frames) {
  std::set<std::int64_t> ids;
  for (const Regions& regions : frames)
    for (const Region& region : regions) ids.insert(region.id.value_or(-1));
  return ids;
}

}
