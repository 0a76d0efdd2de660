// The headers that need a dependency's own.
#include <skerry/halide.hpp>
#include <skerry/opencv.hpp>
#include <skerry/openvino.hpp>

#include "check.hpp"

namespace {

void use_opencv() {
  const cv::Mat mat(2, 4, CV_8UC3, cv::Scalar(1, 2, 3));
  const sk::Image image = sk::as_image(mat, sk::Color::rgb);
  check(image.format().color == sk::Color::rgb && image.row(1)[2] == 3 && sk::as_mat(image).data == mat.data);
  check(sk::as_tensor(mat).shape() == sk::Shape{2, 4, 3} && sk::as_mat(sk::as_tensor(mat)).dims == 3);
  check(sk::to_cv_depth(sk::DType::f32) == CV_32F && sk::from_cv_depth(CV_16S) == sk::DType::i16);
}

void use_halide() {
  sk::define_op({.name = "slope", .infer = [](const sk::Operation& operation) { return operation.inputs[0]; }});
  const auto slope = [](const sk::Operation&, const sk::Neighborhood& in) {
    return Halide::cast<int>(in.at(0)) - in.in_channel(0, in.channel(), -1, 0) + 1;
  };
  sk::define_formula({.op = "slope", .element = slope, .radius = 1, .border = "constant"});
  const sk::Value frame = sk::input("frame");
  const sk::Value sloped = sk::step("slope", {frame});
  const sk::Data out = sk::compile({{frame}, {sloped}})({gray_image(50)})[sloped];
  check(out.image().row(0)[0] == 51 && out.image().row(0)[1] == 1);
}

void use_openvino() {
  const sk::Model means =
      sk::load_model("inputs/means.onnx", {.input = {{"color", "bgr"}}, .context = sk::openvino_context(ov::Core())});
  const sk::Value frame = sk::input("frame");
  const sk::Value mean = sk::infer(means, frame);
  check(near(sk::compile({{frame}, {mean}}, {{"opencv"}})({gray_image(9)})[mean].tensor().numbers()[2], 9));
}

}

void use_dependencies() {
  use_opencv();
  use_halide();
  use_openvino();
}
