#include "film.hpp"

#include "backends/native/boxes.hpp"
#include "support/stub_model.hpp"

namespace skerry::test {
namespace {

constexpr int first_level = 136;
constexpr int band = 40;
constexpr int kinds = 3;

/// Blotches of four pixels, from 0 to under `band`.
int texture(int x, int y) {
  return static_cast<int>(((x / 4 * 7919U) + (y / 4 * 104729U)) * 2654435761U >> 16U) % band;
}

class Playing : public Source {
 public:
  Playing(std::vector<Data> frames, bool live, double interval)
      : frames_(std::move(frames)), live_(live), interval_(interval) {}

  SourceInfo info() const override { return {.name = "film", .live = live_}; }
  std::optional<Frame> read() override {
    if (next_ == frames_.size()) return std::nullopt;
    Frame frame{.data = frames_[next_], .time = static_cast<double>(next_) * interval_};
    if (frames_[next_++].empty()) frame.error = std::make_exception_ptr(Error("it is damaged"));
    return frame;
  }

 private:
  std::vector<Data> frames_;
  bool live_;
  double interval_;
  std::size_t next_ = 0;
};

std::array<std::optional<Box>, kinds> find_things(std::span<const float> pixels) {
  std::array<std::optional<Box>, kinds> boxes;
  const float* pixel = pixels.data();
  for (int y = 0; y < film_size.height; ++y) {
    for (int x = 0; x < film_size.width; ++x, ++pixel) {
      if (*pixel < first_level) continue;
      const Box here{1.0F * x, 1.0F * y, x + 1.0F, y + 1.0F};  // NOLINT(*-narrowing-conversions)
      std::optional<Box>& box = boxes[(static_cast<int>(*pixel) - first_level) / band];
      box = bounds(box.value_or(here), here);
    }
  }
  return boxes;
}

}

Image drawn(const std::vector<Actor>& actors, Size size) {
  const Image picture(PixelFormat::of(Color::gray), size);
  for (int y = 0; y < size.height; ++y) {
    std::uint8_t* row = picture.row(y);
    for (int x = 0; x < size.width; ++x) row[x] = 20 + (texture(x, y) / 2);
    for (const Actor& actor : actors)
      for (int x = std::max(actor.x, 0);
           y >= actor.y && y < actor.y + actor.side && x < std::min(actor.x + actor.side, size.width); ++x)
        row[x] = first_level + (band * actor.kind) + texture(x - actor.x, y - actor.y);
  }
  return picture;
}

std::vector<Data> filmed(int frames, const std::function<std::vector<Actor>(int)>& script) {
  std::vector<Data> film;
  film.reserve(frames);
  for (int frame = 0; frame < frames; ++frame) film.emplace_back(drawn(script(frame)));
  return film;
}

std::shared_ptr<Source> playing(std::vector<Data> frames, bool live, double interval) {
  return std::make_shared<Playing>(std::move(frames), live, interval);
}

Finder::Finder(const std::function<float(const Box&)>& score) {
  const auto compute = [score, runs = runs](std::span<const Tensor> inputs) {
    ++*runs;
    std::vector<double> rows;
    for (double kind = 0; const std::optional<Box>& found : find_things(inputs[0].values<float>())) {
      const Box box = found.value_or(Box());
      rows.insert(rows.end(), {box.x1, box.y1, box.x2, box.y2, !found ? 0 : score ? score(box) : 0.95, kind++});
    }
    return std::vector{Tensor::of(DType::f32, {1, kinds, 6}, rows)};
  };
  model = stub_model({.inputs = {{"in", Type::tensor(DType::f32, {1, 1, film_size.height, film_size.width})}},
                      .outputs = {{"out", Type::tensor(DType::f32, {1, kinds, 6})}},
                      .compute = compute},
                     {.input = {{"color", Color::gray}, {"interpolation", "nearest"}}});
}

}
