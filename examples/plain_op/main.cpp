// Streams three frames, each brighter than the last, through the op of exposure.cpp.
#include <algorithm>
#include <iostream>
#include <skerry/pipeline.hpp>
#include <skerry/push_source.hpp>

#include "exposure.hpp"

namespace sk = skerry;

int main() {
  skerry_plugin();
  const sk::Value frame = sk::input("frame");
  const sk::Value exposure = sk::step("exposure", {frame}, {{"rate", 0.5}});
  const auto source = std::make_shared<sk::PushSource>();
  sk::Stream stream = sk::compile({{frame}, {exposure}}).stream(source);

  for (const int level : {40, 80, 120}) {
    const sk::Image image(sk::PixelFormat::of(sk::Color::gray), {16, 16});
    std::ranges::fill(image.tensor().values<std::uint8_t>(), level);
    source->push(image, level / 40.0);
    const Exposure measured = (*stream.pull())[exposure].object().get<Exposure>();
    std::cout << "brightness " << measured.brightness << ", usually " << measured.usual << '\n';
  }
}
