// The kernels of `to_image`, `apply_palette` and `apply_color_map`.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "backends/opencv/operands.hpp"
#include "ops/image_rules.hpp"

namespace skerry::opencv {
namespace {

/// The same numbers in an element type that OpenCV computes with.
Tensor readable(const Tensor& tensor) {
  if (tensor.dtype() == DType::boolean)
    return Tensor::view(DType::u8, tensor.shape(), tensor.data(), tensor.strides(), tensor.owner());
  if (tensor.dtype() == DType::i64) return Tensor::of(DType::f64, tensor.shape(), tensor.numbers());
  return tensor;
}

double default_scale(DType from, DType to) {
  const bool fractions = from == DType::f16 || from == DType::f32 || from == DType::f64 || from == DType::boolean;
  if (fractions && to == DType::u8) return 255;
  return fractions && to == DType::u16 ? 65535 : 1;
}

void to_image(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  const Tensor tensor = readable(call.inputs[0].tensor());
  cv::Mat out = as_mat(call.outputs[0].image());
  const int channels = out.channels();
  const int depth = to_cv_depth(tensor.dtype());
  std::vector<cv::Mat> planes;
  if (params.text("layout") == "nhwc") {
    cv::split(cv::Mat(out.size(), CV_MAKETYPE(depth, channels), tensor.data()), planes);
  } else {
    for (int c = 0; c < channels; ++c)
      planes.emplace_back(out.size(), depth, tensor.data() + (c * tensor.bytes() / channels));
  }

  const double usual = default_scale(operation.inputs[0].dtype(), operation.output.dtype());
  const auto scale = per_channel(params.has("scale") ? params.numbers("scale") : std::vector{usual}, channels, "scale");
  const auto offset = per_channel(params.numbers("offset"), channels, "offset");
  for (int c = 0; c < channels; ++c) {
    cv::Mat scaled;
    planes[c].convertTo(scaled, out.depth() == CV_32S ? CV_64F : CV_32F, scale[c], offset[c]);
    // OpenCV would round NaN to the least integer.
    if (out.depth() != CV_32F) scaled.setTo(0, ~(scaled == scaled.clone()));
    planes[c] = in_depth(scaled, out.depth());
  }
  if (channels > 1 && params.text("color").starts_with("rgb")) std::swap(planes[0], planes[2]);
  cv::merge(planes, out);
}

/// PASCAL VOC deals a class's bits out to red, green and blue, from the highest bit of each down.
std::vector<cv::Vec3b> voc_palette() {
  std::vector<cv::Vec3b> palette(256);
  for (int index = 0; index < 256; ++index)
    for (int bit = 0; bit < 8; ++bit) palette[index][2 - (bit % 3)] |= ((index >> bit) & 1) << (7 - (bit / 3));
  return palette;
}

std::vector<cv::Vec3b> palette_of(const Params& params) {
  if (!params.has("colors")) return voc_palette();
  const std::vector<double> rgb = params.tensor("colors").numbers();
  std::vector<cv::Vec3b> palette;
  for (std::size_t i = 0; i < rgb.size(); i += 3) palette.emplace_back(cv::Vec3d(rgb[i + 2], rgb[i + 1], rgb[i]));
  return palette;
}

void apply_palette(const Operation& operation, std::span<const cv::Mat> in, cv::Mat& out) {
  const std::vector<cv::Vec3b> palette = palette_of(operation.params);
  const auto count = static_cast<int>(palette.size());
  const cv::Mat classes = in_depth(in[0], CV_32S);
  for (int y = 0; y < out.rows; ++y)
    std::transform(classes.ptr<int>(y), classes.ptr<int>(y) + out.cols, out.ptr<cv::Vec3b>(y), [&](int index) {
      if (index < 0) return cv::Vec3b();
      return palette[index < count ? index : index % count];
    });
}

std::pair<double, double> range_of(const Params& params, const cv::Mat& values, bool bytes) {
  if (params.has("range")) return {params.numbers("range")[0], params.numbers("range")[1]};
  if (bytes) return {0, 255};
  float low = std::numeric_limits<float>::max();
  float high = std::numeric_limits<float>::lowest();
  for (int y = 0; y < values.rows; ++y) {
    for (const float value : std::span(values.ptr<float>(y), values.cols)) {
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  return {low, high > low ? high : std::numeric_limits<double>::max()};
}

void apply_color_map(const Operation& operation, std::span<const cv::Mat> in, cv::Mat& out) {
  static const std::map<std::string, cv::ColormapTypes> maps{
      {"turbo", cv::COLORMAP_TURBO},       {"viridis", cv::COLORMAP_VIRIDIS}, {"inferno", cv::COLORMAP_INFERNO},
      {"magma", cv::COLORMAP_MAGMA},       {"plasma", cv::COLORMAP_PLASMA},   {"cividis", cv::COLORMAP_CIVIDIS},
      {"twilight", cv::COLORMAP_TWILIGHT}, {"jet", cv::COLORMAP_JET},         {"hot", cv::COLORMAP_HOT}};
  cv::Mat1b levels(1, 256);
  for (int level = 0; level < 256; ++level) levels(level) = level;
  cv::Mat3b colors;
  cv::applyColorMap(levels, colors, maps.at(operation.params.text("map")));

  const cv::Mat values = in_depth(in[0], CV_32F);
  const auto [low, high] = range_of(operation.params, values, in[0].depth() == CV_8U);
  const double gain = 255 / (high - low);
  const auto color_of = [&, start = low](float value) {
    const double level = (value - start) * gain;
    return std::isnan(level) ? cv::Vec3b() : colors(0, cvRound(std::clamp(level, 0.0, 255.0)));
  };
  for (int y = 0; y < out.rows; ++y)
    std::transform(values.ptr<float>(y), values.ptr<float>(y) + out.cols, out.ptr<cv::Vec3b>(y), color_of);
}

const bool added = add_kernel({"to_image", to_image}) && add_mat_kernel("apply_palette", apply_palette) &&
                   add_mat_kernel("apply_color_map", apply_color_map);

}
}
