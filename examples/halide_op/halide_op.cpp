// An op written as a Halide expression, which fuses with the built-in ops around it into one kernel.
#include <array>
#include <iostream>
#include <skerry/halide.hpp>
#include <skerry/ops/pointwise.hpp>
#include <skerry/pipeline.hpp>

namespace sk = skerry;

int main() {
  sk::define_op({.name = "emboss",
                 .doc = "The slope along the diagonal, about mid-gray.",
                 .params = {{.name = "depth", .doc = "How strong.", .fallback = 1}},
                 .infer = [](const sk::Operation& operation) { return operation.inputs[0]; }});
  const auto emboss = [](const sk::Operation& operation, const sk::Neighborhood& in) {
    const Halide::Expr slope = Halide::cast<float>(in.at(0, 1, 1)) - in.at(0, -1, -1);
    return (slope * static_cast<float>(operation.params.number("depth"))) + 128;
  };
  sk::define_formula({.op = "emboss", .element = emboss, .radius = 1});

  const sk::Value frame = sk::input("frame");
  const sk::Value relief = ~sk::step("emboss", {frame / 2}, {{"depth", 1.5}});
  const sk::Pipeline pipeline = sk::compile({{frame}, {relief}});

  std::array<std::uint8_t, 9> ramp{0, 10, 20, 10, 20, 30, 20, 30, 40};
  const sk::Image picture = sk::Image::view(sk::PixelFormat::of(sk::Color::gray), {3, 3}, ramp.data());
  const std::string plan = pipeline.explain(std::array{picture.type()}, sk::ExplainFormat::json);
  const int centre = pipeline({picture})[relief].image().row(1)[1];
  std::cout << pipeline.explain(std::array{picture.type()}) << "The centre is " << centre << ".\n";

  const bool one_island = plan.find("\"backend\"") == plan.rfind("\"backend\"");
  return one_island && centre == 255 - (128 + 30) ? 0 : 1;
}
