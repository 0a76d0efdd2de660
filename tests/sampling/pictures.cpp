#include "sampling/pictures.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <numbers>

namespace skerry::test {

Graph graph_of(const std::function<Value(Value)>& build) {
  const Value image = input("image");
  return {{image}, {build(image)}};
}

Graph graph_of(const std::function<Value(Value, Value)>& build) {
  const Value image = input("image");
  const Value other = input("other");
  return {{image, other}, {build(image, other)}};
}

Pipeline on(const std::string& backend, const std::function<Value(Value)>& build) {
  return compile(graph_of(build), only_on(backend));
}

Pipeline on(const std::string& backend, const std::function<Value(Value, Value)>& build) {
  return compile(graph_of(build), only_on(backend));
}

Data run(const Pipeline& pipeline, const std::vector<Data>& inputs) {
  return pipeline(inputs)[pipeline.graph().outputs[0]];
}

Image flat(PixelFormat format, Size size, const std::vector<double>& levels) {
  Image image(format, size);
  auto next = levels.begin();
  for (int plane = 0; plane < format.planes(); next += format.plane_channels(plane++)) {
    const Tensor target = image.tensor(plane);
    std::vector<double> all(target.elements());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = next[static_cast<int>(i) % format.plane_channels(plane)];
    Tensor::of(format.dtype, target.shape(), all).copy_to(target);
  }
  return image;
}

Image drawn(Size size, const std::function<int(int, int)>& level) {
  Image image(PixelFormat::of(Color::gray), size);
  for (int y = 0; y < size.height; ++y)
    for (int x = 0; x < size.width; ++x) image.row(y)[x] = static_cast<std::uint8_t>(level(x, y));
  return image;
}

Image fenced(const Image& image, bool at_end, int padding) {
  const PixelFormat& format = image.format();
  const auto page = static_cast<std::size_t>(getpagesize());
  const auto mappings = std::make_shared<std::vector<Owner>>();
  std::vector<Plane> planes;
  for (int plane = 0; plane < format.planes(); ++plane) {
    const Size size = format.plane_size(plane, image.size());
    const std::size_t stride = (size_of(format.dtype) * size.width * format.plane_channels(plane)) + padding;
    const std::size_t bytes = (stride * size.height) - padding;
    const std::size_t room = (bytes + page - 1) / page * page;
    auto* start =
        static_cast<std::byte*>(mmap(nullptr, room + (2 * page), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mappings->emplace_back(start, [=](std::byte* mapping) { munmap(mapping, room + (2 * page)); });
    mprotect(start + page, room, PROT_READ | PROT_WRITE);
    std::memset(start + page, 255, room);
    planes.push_back({start + page + (at_end ? room - bytes : 0), static_cast<std::ptrdiff_t>(stride)});
  }
  Image copy = Image::view(format, image.size(), planes, mappings);
  image.copy_to(copy);
  return copy;
}

std::vector<double> numbers(const Data& data) {
  return (data.kind() == Kind::image ? data.image().tensor() : data.tensor()).numbers();
}

double gap(const Data& a, const Data& b) {
  const auto in_a_row = [](const std::vector<double>& all) { return Tensor::of(DType::f64, {std::ssize(all)}, all); };
  return max_difference(in_a_row(numbers(a)), in_a_row(numbers(b)));
}

Region turned(Point centre, double width, double height, double degrees) {
  const double c = std::cos(degrees * std::numbers::pi / 180);
  const double s = std::sin(degrees * std::numbers::pi / 180);
  const Transform turn{{c * width, -s * height, centre.x, s * width, c * height, centre.y, 0, 0, 1}};
  return {.map = turn * Transform::onto({-0.5, -0.5, 0.5, 0.5})};
}

}
