// Loads the backend of lookup_backend.cpp, shows the islands that it gets, and compares it with the reference.
#include <iostream>
#include <numeric>
#include <skerry/pipeline.hpp>

namespace sk = skerry;

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: example_backend liblookup_backend.so\n";
    return 2;
  }
  sk::load_plugin(argv[1]);

  const sk::Value frame = sk::input("frame");
  const sk::Value brighter = sk::step("add", {sk::step("multiply", {frame, sk::Value(1.5)}), sk::Value(10)});
  const sk::Value negative = sk::step("bitwise_not", {brighter}).named("negative");
  const sk::Graph graph{{frame}, {negative, sk::step("gaussian_blur", {brighter}, {{"size", 3}}).named("soft")}};

  const sk::Image image(sk::PixelFormat::of(sk::Color::gray), {16, 16});
  std::iota(image.row(0), image.row(16), 0);
  const sk::Pipeline pipeline = sk::compile(graph);
  const bool same = pipeline({image}).outputs() == sk::compile(graph, {.backends = {"opencv"}})({image}).outputs();
  std::cout << pipeline.explain(std::vector{image.type()}) << (same ? "equal to" : "different from")
            << " the reference\n";
}
