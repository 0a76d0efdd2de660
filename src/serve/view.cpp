#include "serve/view.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "io/ffmpeg/pixels.hpp"
#include "io/pictures/encoders.hpp"
#include "io/sinks/entries.hpp"
#include "io/sinks/picture.hpp"
#include "runtime/deferred_images.hpp"
#include "skerry/ops/drawing.hpp"

namespace skerry::serve {
namespace {

constexpr int jpeg_quality = 80;
constexpr double longest_jpeg_side = 65500;

const PixelFormat bgr = PixelFormat::of(Color::bgr);

/// It needs no machine code, so a bundle's runtime has it too.
Pipeline drawing(const Value& marks, const std::function<Value(const Value& frame)>& draw) {
  const Value frame = input("frame", Type::image(bgr));
  return compile({{frame, marks}, {draw(frame)}}, {.backends = {"opencv"}, .threads = 1});
}

Pipeline drawing_of_regions() {
  const Value regions = input("regions", Type::list(Type::region()));
  return drawing(regions, [&](const Value& frame) { return draw(frame, regions); });
}

Pipeline drawing_of_classes() {
  const Value classes = input("classes", Type::classes());
  return drawing(classes, [&](const Value& frame) { return draw(frame, std::vector<Value>(), {.text = classes}); });
}

Image as_bgr(const Data& picture) {
  const Image image = io::picture_of(picture);
  return image.format() == bgr ? image : io::Scaler().convert(image, bgr, image.size());
}

bool is_one_image(const Type& type) { return type.kind() == Kind::image && !type.is_list(); }

}

View::View(std::string name, int threads, std::function<void(const Activity&)> observer)
    : name_(std::move(name)),
      observer_(std::move(observer)),
      turns_(std::max(threads / 2, 1)),
      draw_regions_(drawing_of_regions()),
      draw_classes_(drawing_of_classes()) {}

void View::check(const Graph& graph) const {
  std::vector<std::string> names = output_names(graph);
  for (const Value& input : graph.inputs) names.push_back(input.name());
  if (!name_.empty() && std::ranges::count(names, name_) == 0)
    refuse("the pipeline has no output or input '{}' to view; {}", name_, suggestion(name_, names));
}

Data View::draw(const Result& result) {
  if (!result.deferred) return {};
  const DeferredImages& deferred = *result.deferred;
  const Signature& outputs = deferred.signature();
  const std::scoped_lock turn(turns_);
  for (std::size_t place = outputs.names.size(); place-- > 0;)
    if (name_.empty() ? is_one_image(outputs.types[place]) : outputs.names[place] == name_)
      return deferred.compute(place, observer_);
  if (name_.empty()) return frame_with_regions(result, deferred.frame_input().value_or(deferred.inputs().size()));
  const std::vector<InputSpec>& inputs = deferred.runtime().inputs();
  return frame_with_regions(result, std::ranges::find(inputs, name_, &InputSpec::name) - inputs.begin());
}

Data View::frame_with_regions(const Result& result, std::size_t input) {
  const DeferredImages& deferred = *result.deferred;
  if (input == deferred.inputs().size() || deferred.inputs()[input].kind() != Kind::image) return {};
  const Image& frame = deferred.inputs()[input].image();
  Data picture = io::Scaler()
                     .convert(io::picture_of(deferred.pixels_of(input).to({})), bgr, frame.size())
                     .with_pixel_aspect(frame.pixel_aspect());
  List regions;
  for (const Data& output : result.outputs()) {
    if (output.kind() == Kind::classes) picture = draw_classes_({picture, output}).outputs()[0];
    for (const Data& entry : entries_of(output))
      if (const Region* region = io::region_of(entry)) regions.emplace_back(*region);
  }
  return regions.empty() ? picture : draw_regions_({picture, regions}).outputs()[0];
}

std::string View::jpeg(const Data& picture, int width) {
  const std::scoped_lock turn(turns_);
  Image image = io::picture_of(picture);
  const double shown_width = image.width() * image.pixel_aspect();
  const double scale = std::min(
      {1.0, width > 0 ? width / shown_width : 1.0, longest_jpeg_side / std::max<double>(shown_width, image.height())});
  const auto scaled = [&](double side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
  const Size size{scaled(shown_width), scaled(image.height())};
  if (image.format() != bgr || image.size() != size) image = io::Scaler().convert(image, bgr, size);
  return io::encode_jpeg(image, {}, jpeg_quality, false);
}

Size frame_size(const Result& result) {
  const std::optional<std::size_t> input = result.deferred ? result.deferred->frame_input() : std::nullopt;
  return input ? result.deferred->inputs()[*input].image().size() : Size{0, 0};
}

bool has_pixels(const Result& result) { return result.deferred && result.deferred->frame_input(); }

Data surroundings(const Data& picture, Size frame, const Region& region) {
  if (picture.kind() != Kind::image || picture.image().size() != frame || !region.valid()) return picture;
  const Box box = region.box();
  const double reach = std::max({box.width(), box.height(), 96.F}) * 0.75;
  const auto span = [&](double middle, int side) {
    const int length = static_cast<int>(std::min<double>(2 * reach, side));
    return std::pair(static_cast<int>(std::clamp<double>(middle - reach, 0, side - length)), length);
  };
  const auto [left, width] = span((box.x1 + box.x2) / 2, frame.width);
  const auto [top, height] = span((box.y1 + box.y2) / 2, frame.height);
  const Image whole = as_bgr(picture);
  const Image part = io::padded_image(bgr, {width, height});
  Image::view(bgr, part.size(), whole.row(top) + (std::ptrdiff_t{3} * left), whole.plane().stride).copy_to(part);
  return part.with_pixel_aspect(picture.image().pixel_aspect());
}

}
