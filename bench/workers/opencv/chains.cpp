// Calls work in place where OpenCV does that without a copy, since fewer buffers stay in the cache.

#include <opencv2/dnn.hpp>
#include <opencv2/imgproc.hpp>

#include "../settings.hpp"
#include "cases.hpp"

namespace bench {
namespace {

void pointwise(Work& w) {
  cv::add(w.a, w.b, w.out);
  cv::subtract(w.out, w.a, w.out);
  cv::bitwise_and(w.out, w.b, w.out);
  cv::bitwise_xor(w.out, w.a, w.out);
  cv::bitwise_xor(w.out, w.b, w.out);
}

void edges(Work& w) {
  cv::cvtColor(w.a, w.t[0], cv::COLOR_BGR2GRAY);
  cv::GaussianBlur(w.t[0], w.t[1], {5, 5}, 0);
  cv::Sobel(w.t[1], w.t[2], CV_32F, 1, 0);
  cv::Sobel(w.t[1], w.t[3], CV_32F, 0, 1);
  cv::magnitude(w.t[2], w.t[3], w.t[2]);
  w.t[2].convertTo(w.out, CV_8U);
}

void harris(Work& w) {
  auto& [dx, dy, product, xx, yy, xy] = w.t;
  cv::Sobel(w.a, dx, CV_32F, 1, 0);
  cv::Sobel(w.a, dy, CV_32F, 0, 1);
  const auto mean_product = [&product = product](const cv::Mat& x, const cv::Mat& y, cv::Mat& mean) {
    cv::multiply(x, y, product);
    cv::boxFilter(product, mean, -1, {3, 3});
  };
  mean_product(dx, dx, xx);
  mean_product(dy, dy, yy);
  mean_product(dx, dy, xy);
  cv::multiply(xx, yy, product);
  cv::multiply(xy, xy, xy);
  cv::subtract(product, xy, product);
  cv::add(xx, yy, xx);
  cv::multiply(xx, xx, xx);
  cv::scaleAdd(xx, -harris_k, product, w.out);
}

void corner_harris(Work& w) {
  cv::cornerHarris(w.a, w.out, 3, 3, harris_k);
  // It divides each derivative by 4 * 3 * 255, and sums the window where the chain takes its mean.
  w.gain = std::pow(4 * 255, 4);
}

void preprocess(Work& w) {
  cv::cvtColor(w.a, w.t[0], cv::COLOR_YUV2RGB_I420);
  std::array planes = letterbox_planes(w.out, w.t[0].size());
  cv::resize(w.t[0], w.t[1], planes[0].size());
  cv::split(w.t[1], &w.t[2]);
  for (int c = 0; c < 3; ++c) w.t[2 + c].convertTo(planes[c], CV_32F, 1.0 / 255);
}

void blob_from_frame(Work& w) {
  cv::cvtColor(w.a, w.t[0], cv::COLOR_YUV2RGB_I420);
  cv::dnn::blobFromImageWithParams(w.t[0], w.out,
                                   {cv::Scalar::all(1.0 / 255),
                                    {tensor_side, tensor_side},
                                    {},
                                    false,
                                    CV_32F,
                                    cv::DATA_LAYOUT_NCHW,
                                    cv::dnn::DNN_PMODE_LETTERBOX,
                                    cv::Scalar::all(114)});
}

void sharpen(Work& w) {
  cv::GaussianBlur(w.a, w.out, {5, 5}, 0);
  cv::addWeighted(w.a, 1.5, w.out, -0.5, 0, w.out);
}

void morphology(Work& w) {
  cv::threshold(w.a, w.out, 128, 255, cv::THRESH_BINARY);
  cv::erode(w.out, w.t[0], {});
  cv::dilate(w.t[0], w.t[1], {}, {-1, -1}, 2);
  cv::erode(w.t[1], w.out, {});
}

void color_key(Work& w) {
  cv::cvtColor(w.a, w.out, cv::COLOR_RGB2HSV);
  cv::inRange(w.out, cv::Scalar(key_low[0], key_low[1], key_low[2]), cv::Scalar(key_high[0], key_high[1], key_high[2]),
              w.t[0]);
  w.a.copyTo(w.out);
  w.b.copyTo(w.out, w.t[0]);
}

void large_blur(Work& w) { cv::GaussianBlur(w.a, w.out, {31, 31}, 0); }

void motion(Work& w) {
  cv::cvtColor(w.a, w.t[0], cv::COLOR_BGR2GRAY);
  cv::cvtColor(w.b, w.t[1], cv::COLOR_BGR2GRAY);
  cv::absdiff(w.t[0], w.t[1], w.t[0]);
  cv::GaussianBlur(w.t[0], w.t[1], {5, 5}, 0);
  cv::threshold(w.t[1], w.t[1], 25, 255, cv::THRESH_BINARY);
  cv::dilate(w.t[1], w.out, {});
}

void thumbnail(Work& w) { cv::resize(w.a, w.out, {thumbnail_width, thumbnail_height}, 0, 0, cv::INTER_AREA); }

void crops(Work& w) {
  w.out.create(w.b.rows * 3 * crop_side, crop_side, CV_32F);
  int row = 0;
  for (const cv::Mat& crop : crops_of(w.a, w.b)) {
    cv::resize(crop, w.t[3], {crop_side, crop_side});
    cv::split(w.t[3], w.t.data());
    for (int c = 2; c >= 0; --c, row += crop_side)
      w.t[c].convertTo(w.out.rowRange(row, row + crop_side), CV_32F, 1.0 / 255);
  }
}

void blob_from_crops(Work& w) {
  cv::dnn::blobFromImages(crops_of(w.a, w.b), w.out, 1.0 / 255, {crop_side, crop_side}, {}, true);
}

void binarize(Work& w) {
  cv::cvtColor(w.a, w.t[0], cv::COLOR_BGR2GRAY);
  cv::GaussianBlur(w.t[0], w.out, {5, 5}, 0);
  cv::threshold(w.out, w.out, 0, 255, cv::THRESH_OTSU);
}

void adaptive(Work& w) {
  cv::cvtColor(w.a, w.t[0], cv::COLOR_BGR2GRAY);
  cv::blur(w.t[0], w.out, {15, 15}, {-1, -1}, cv::BORDER_REPLICATE);
  cv::subtract(w.out, w.t[0], w.out);
  cv::threshold(w.out, w.out, 4, 255, cv::THRESH_BINARY_INV);
}

void adaptive_threshold(Work& w) {
  cv::cvtColor(w.a, w.t[0], cv::COLOR_BGR2GRAY);
  cv::adaptiveThreshold(w.t[0], w.out, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY, 15, 5);
}

void composite(Work& w) {
  cv::GaussianBlur(w.c, w.t[0], {5, 5}, 0);
  w.t[0].convertTo(w.t[1], CV_32F, -1, 1);
  cv::blendLinear(w.a, w.b, w.t[0], w.t[1], w.out);
}

void denoise(Work& w) {
  cv::medianBlur(w.a, w.out, 3);
  cv::LUT(w.out, gamma_lut(), w.out);
}

}

const Calls& chains() {
  static const Calls all{{"pointwise", pointwise},   {"edges", edges},           {"harris", harris},
                         {"preprocess", preprocess}, {"sharpen", sharpen},       {"morphology", morphology},
                         {"color_key", color_key},   {"large_blur", large_blur}, {"motion", motion},
                         {"thumbnail", thumbnail},   {"crops", crops},           {"binarize", binarize},
                         {"adaptive", adaptive},     {"composite", composite},   {"denoise", denoise}};
  return all;
}

const Calls& single_calls() {
  static const Calls all{{"harris", corner_harris},
                         {"preprocess", blob_from_frame},
                         {"crops", blob_from_crops},
                         {"adaptive", adaptive_threshold}};
  return all;
}

}  // namespace bench
