#include <opencv2/imgproc.hpp>

#include "../settings.hpp"
#include "cases.hpp"

namespace bench {
namespace {

void blend(Work& w) {
  if (w.t[0].empty()) w.t[0] = 1 - w.c;
  cv::blendLinear(w.a, w.b, w.c, w.t[0], w.out);
}

void select(Work& w) {
  w.c.copyTo(w.out);
  w.b.copyTo(w.out, w.a);
}

void mask(Work& w) {
  w.out.create(w.a.size(), w.a.type());
  w.out.setTo(0);
  w.a.copyTo(w.out, w.b);
}

void split(Work& w) {
  cv::split(w.a, w.t.data());
  w.out = w.t[0];
  w.more = {w.t[1], w.t[2]};
}

void filter2d(Work& w) {
  static const cv::Mat kernel = matrix_of(emboss, CV_32F, 3);
  cv::filter2D(w.a, w.out, -1, kernel);
}

void sep_filter2d(Work& w) {
  static const cv::Mat kernel = matrix_of(taps, CV_32F);
  cv::sepFilter2D(w.a, w.out, -1, kernel, kernel);
}

void give(Work& w, std::span<const double> numbers) { w.out = matrix_of(numbers, CV_64F); }

double* one_number(Work& w) {
  w.out.create(1, 1, CV_64F);
  return w.out.ptr<double>();
}

Calls pointwise_ops() {
  return {
      {"add", [](Work& w) { cv::add(w.a, w.b, w.out); }},
      {"subtract", [](Work& w) { cv::subtract(w.a, w.b, w.out); }},
      {"abs_diff", [](Work& w) { cv::absdiff(w.a, w.b, w.out); }},
      {"min", [](Work& w) { cv::min(w.a, w.b, w.out); }},
      {"max", [](Work& w) { cv::max(w.a, w.b, w.out); }},
      {"bitwise_and", [](Work& w) { cv::bitwise_and(w.a, w.b, w.out); }},
      {"bitwise_or", [](Work& w) { cv::bitwise_or(w.a, w.b, w.out); }},
      {"bitwise_xor", [](Work& w) { cv::bitwise_xor(w.a, w.b, w.out); }},
      {"add_scalar", [](Work& w) { cv::add(w.a, cv::Scalar(10, 20, 30), w.out); }},
      {"add_f32", [](Work& w) { cv::add(w.a, w.b, w.out); }},
      {"multiply", [](Work& w) { cv::multiply(w.a, w.b, w.out, 1.0 / 255); }},
      {"divide", [](Work& w) { cv::divide(w.a, w.b, w.out, 64); }},
      {"abs", [](Work& w) { cv::absdiff(w.a, cv::Scalar(0), w.out); }},
      {"bitwise_not", [](Work& w) { cv::bitwise_not(w.a, w.out); }},
      {"add_weighted", [](Work& w) { cv::addWeighted(w.a, 0.7, w.b, 0.3, 0, w.out); }},
      {"blend", blend},
      {"cast_f32", [](Work& w) { w.a.convertTo(w.out, CV_32F, 1.0 / 255); }},
      {"cast_u8", [](Work& w) { w.a.convertTo(w.out, CV_8U); }},
      {"sqrt", [](Work& w) { cv::sqrt(w.a, w.out); }},
      {"magnitude", [](Work& w) { cv::magnitude(w.a, w.b, w.out); }},
      {"phase", [](Work& w) { cv::phase(w.a, w.b, w.out); }},
      {"cart_to_polar", [](Work& w) { cv::cartToPolar(w.a, w.b, w.out, w.more[0]); }},
      {"polar_to_cart", [](Work& w) { cv::polarToCart(w.a, w.b, w.out, w.more[0]); }},
      {"compare", [](Work& w) { cv::compare(w.a, w.b, w.out, cv::CMP_GT); }},
      {"select", select},
      {"mask", mask},
      {"threshold", [](Work& w) { cv::threshold(w.a, w.out, 128, 255, cv::THRESH_BINARY); }},
      {"in_range", [](Work& w) { cv::inRange(w.a, cv::Scalar(40, 60, 80), cv::Scalar(160, 180, 200), w.out); }},
      {"lut", [](Work& w) { cv::LUT(w.a, gamma_lut(), w.out); }},
      {"split", split},
      {"extract_channel", [](Work& w) { cv::extractChannel(w.a, w.out, 1); }},
      {"merge", [](Work& w) { cv::merge(std::array{w.a, w.b, w.c}.data(), 3, w.out); }},
  };
}

Calls geometry_ops() {
  return {
      {"crop", [](Work& w) { w.a(cv::Rect(100, 50, 400, 300)).copyTo(w.out); }},
      {"flip_horizontal", [](Work& w) { cv::flip(w.a, w.out, 1); }},
      {"flip_vertical", [](Work& w) { cv::flip(w.a, w.out, 0); }},
      {"transpose", [](Work& w) { cv::transpose(w.a, w.out); }},
      {"rotate", [](Work& w) { cv::rotate(w.a, w.out, cv::ROTATE_90_CLOCKWISE); }},
      {"pad", [](Work& w) { cv::copyMakeBorder(w.a, w.out, 16, 16, 16, 16, cv::BORDER_REFLECT_101); }},
      {"concat", [](Work& w) { cv::hconcat(w.a, w.b, w.out); }},
      {"resize_nearest", [](Work& w) { cv::resize(w.a, w.out, {800, 450}, 0, 0, cv::INTER_NEAREST); }},
      {"resize_linear", [](Work& w) { cv::resize(w.a, w.out, {800, 450}, 0, 0, cv::INTER_LINEAR); }},
      {"resize_cubic", [](Work& w) { cv::resize(w.a, w.out, {800, 450}, 0, 0, cv::INTER_CUBIC); }},
      {"resize_area", [](Work& w) { cv::resize(w.a, w.out, {800, 450}, 0, 0, cv::INTER_AREA); }},
      {"resize_half", [](Work& w) { cv::resize(w.a, w.out, {}, 0.5, 0.5, cv::INTER_AREA); }},
      {"resize_up", [](Work& w) { cv::resize(w.a, w.out, {}, 1.5, 1.5); }},
      {"warp_affine", [](Work& w) { cv::warpAffine(w.a, w.out, cv::Matx23d(affine.data()), w.a.size()); }},
      {"warp_perspective",
       [](Work& w) { cv::warpPerspective(w.a, w.out, cv::Matx33d(perspective.data()), w.a.size()); }},
      {"remap", [](Work& w) { cv::remap(w.a, w.out, w.b, w.c, cv::INTER_LINEAR); }},
  };
}

Calls color_ops() {
  return {
      {"bgr_to_gray", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_BGR2GRAY); }},
      {"gray_to_bgr", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_GRAY2BGR); }},
      {"bgr_to_rgb", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_BGR2RGB); }},
      {"bgr_to_bgra", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_BGR2BGRA); }},
      {"bgr_to_hsv", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_BGR2HSV); }},
      {"hsv_to_bgr", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_HSV2BGR); }},
      {"bgr_to_lab", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_BGR2Lab); }},
      {"bgr_to_yuv", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_BGR2YUV); }},
      {"bgr_to_i420", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_BGR2YUV_I420); }},
      {"i420_to_bgr", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_YUV2BGR_I420); }},
      {"nv12_to_bgr", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_YUV2BGR_NV12); }},
      {"bayer_to_bgr", [](Work& w) { cv::cvtColor(w.a, w.out, cv::COLOR_BayerRGGB2BGR); }},
  };
}

Calls filter_ops() {
  return {
      {"box_3", [](Work& w) { cv::blur(w.a, w.out, {3, 3}); }},
      {"box_15", [](Work& w) { cv::blur(w.a, w.out, {15, 15}); }},
      {"box_f32", [](Work& w) { cv::blur(w.a, w.out, {5, 5}); }},
      {"gaussian_3", [](Work& w) { cv::GaussianBlur(w.a, w.out, {3, 3}, 0); }},
      {"gaussian_5", [](Work& w) { cv::GaussianBlur(w.a, w.out, {5, 5}, 0); }},
      {"gaussian_11", [](Work& w) { cv::GaussianBlur(w.a, w.out, {11, 11}, 0); }},
      {"gaussian_f32", [](Work& w) { cv::GaussianBlur(w.a, w.out, {7, 7}, 0); }},
      {"median_3", [](Work& w) { cv::medianBlur(w.a, w.out, 3); }},
      {"median_5", [](Work& w) { cv::medianBlur(w.a, w.out, 5); }},
      {"filter2d", filter2d},
      {"sep_filter2d", sep_filter2d},
      {"sobel", [](Work& w) { cv::Sobel(w.a, w.out, CV_16S, 1, 0); }},
      {"scharr", [](Work& w) { cv::Scharr(w.a, w.out, CV_32F, 1, 0); }},
      {"laplacian", [](Work& w) { cv::Laplacian(w.a, w.out, CV_16S); }},
      {"erode_3", [](Work& w) { cv::erode(w.a, w.out, {}); }},
      {"dilate_15", [](Work& w) { cv::dilate(w.a, w.out, cv::getStructuringElement(cv::MORPH_RECT, {15, 15})); }},
      {"dilate_ellipse", [](Work& w) { cv::dilate(w.a, w.out, cv::getStructuringElement(cv::MORPH_ELLIPSE, {7, 7})); }},
      {"morphology_gradient", [](Work& w) { cv::morphologyEx(w.a, w.out, cv::MORPH_GRADIENT, {}); }},
  };
}

Calls reduction_ops() {
  return {
      {"reduce_sum", [](Work& w) { give(w, std::span(cv::sum(w.a).val, 3)); }},
      {"reduce_mean", [](Work& w) { give(w, std::span(cv::mean(w.a).val, 3)); }},
      {"reduce_min", [](Work& w) { cv::minMaxIdx(w.a, one_number(w)); }},
      {"reduce_max", [](Work& w) { cv::minMaxIdx(w.a, nullptr, one_number(w)); }},
      {"reduce_norm", [](Work& w) { *one_number(w) = cv::norm(w.a); }},
      {"count_non_zero", [](Work& w) { *one_number(w) = cv::countNonZero(w.a); }},
      {"histogram", [](Work& w) { cv::calcHist(std::vector{w.a}, {0}, {}, w.out, {256}, {0, 256}); }},
      {"normalize", [](Work& w) { cv::normalize(w.a, w.out, 20, 200, cv::NORM_MINMAX); }},
      {"equalize_hist", [](Work& w) { cv::equalizeHist(w.a, w.out); }},
      {"threshold_otsu", [](Work& w) { cv::threshold(w.a, w.out, 0, 255, cv::THRESH_OTSU); }},
  };
}

}  // namespace

const Calls& lone_ops() {
  static const Calls all = [] {
    Calls joined;
    for (const auto family : {pointwise_ops, geometry_ops, color_ops, filter_ops, reduction_ops})
      joined.merge(family());
    return joined;
  }();
  return all;
}

}  // namespace bench
