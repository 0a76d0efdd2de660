// Replaces the kernel of a built-in op for the uses that it is good at, and leaves the rest to Skerry.
#include <algorithm>
#include <iostream>
#include <skerry/backend.hpp>
#include <skerry/pipeline.hpp>

namespace sk = skerry;

namespace {

const sk::Type gray_image = sk::Type::image(sk::PixelFormat::of(sk::Color::gray));

sk::Verdict takes_gray(const sk::Operation& operation) {
  return gray_image.admits(operation.inputs[0]) ? sk::Verdict::yes() : sk::Verdict::no("it takes 8-bit gray only");
}

void invert(const sk::Operation& /*operation*/, sk::Call& call) {
  const sk::Image& in = call.inputs[0].image();
  const sk::Image& out = call.outputs[0].image();
  for (int y = 0; y < in.height(); ++y)
    std::transform(in.row(y), in.row(y) + in.width(), out.row(y), [](std::uint8_t value) { return 255 - value; });
  std::cout << "my kernel ran\n";
}

}

int main() {
  sk::define_kernel({.op = "bitwise_not", .run = invert, .supports = takes_gray});

  const sk::Value frame = sk::input("frame");
  const sk::Value negative = sk::step("bitwise_not", {frame});
  const sk::Pipeline pipeline = sk::compile({{frame}, {negative}});

  std::uint8_t pixel = 55;
  const sk::Result result = pipeline({sk::Image::view(gray_image.format(), {1, 1}, &pixel)});
  std::cout << "the negative of 55 is " << int{*result[negative].image().row(0)} << '\n';
  std::cout << pipeline.explain(std::vector{sk::Type::image(sk::PixelFormat::of(sk::Color::bgr))});
}
