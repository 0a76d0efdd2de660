// An op with a plain C++ kernel, state for each source, and a result of the user's own type.
#include "exposure.hpp"

#include <numeric>
#include <skerry/backend.hpp>

namespace sk = skerry;

namespace {

sk::Type infer(const sk::Operation& operation) {
  if (!sk::Type::image(sk::PixelFormat::of(sk::Color::gray)).admits(operation.inputs[0]))
    throw sk::UsageError("it takes an 8-bit gray image; put convert_color before it");
  return sk::Type::object("Exposure");
}

std::string to_json(const Exposure& exposure) {
  return R"({"brightness": )" + std::to_string(exposure.brightness) + R"(, "usual": )" +
         std::to_string(exposure.usual) + "}";
}

void measure(const sk::Operation& operation, sk::Call& call) {
  const sk::Image& image = call.inputs[0].image();
  double sum = 0;
  for (int y = 0; y < image.height(); ++y) sum = std::accumulate(image.row(y), image.row(y) + image.width(), sum);
  const double brightness = sum / image.width() / image.height();

  if (!call.state.has_value()) call.state = brightness;
  auto& usual = std::any_cast<double&>(call.state);
  usual += operation.params.number("rate") * (brightness - usual);
  call.outputs[0] = sk::Object::of("Exposure", Exposure{brightness, usual}, to_json);
}

}

void skerry_plugin() {
  sk::define_op({
      .name = "exposure",
      .doc = "A picture's mean brightness, and its running average.",
      .ports = {{.doc = "A gray image."}},
      .params = {{.name = "rate", .doc = "How fast the average follows.", .fallback = 0.1, .min = 0, .max = 1}},
      .infer = infer,
      .stateful = true,
  });
  sk::define_kernel({.op = "exposure", .run = measure});
}
