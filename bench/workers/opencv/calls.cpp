// The OpenCV twin of each op: the call that a user would write for it, with its arguments worked out beforehand.

#include <opencv2/imgproc.hpp>

#include "interpreter.hpp"

namespace bench {
namespace {

using cv::InputArray;
using cv::Mat;
using S = const Settings&;
using Twins = std::map<std::string, Call (*)(S)>;

/// The function takes the picture, the result, and then these arguments.
template <class Function, class... Arguments>
Call unary(Function function, const Arguments&... arguments) {
  return [=](const Mats& in, Mats& out) { function(in[0], out[0], arguments...); };
}

/// The function takes two operands and the result. The second operand is a picture or numbers.
template <class Function, class... Arguments>
Call binary(S s, Function function, const Arguments&... arguments) {
  const Json& second = s.step.in.at(1);
  if (second.is_string()) return [=](const Mats& in, Mats& out) { function(in[0], in[1], out[0], arguments...); };
  return
      [=, numbers = scalar_of(second)](const Mats& in, Mats& out) { function(in[0], numbers, out[0], arguments...); };
}

/// The function gives a number, or a `cv::Scalar`, of which `count` are kept.
template <class Function>
Call reduction(int count, Function function) {
  return [=](const Mats& in, Mats& out) {
    const cv::Scalar result = function(in[0]);
    out[0].create(1, count, CV_64F);
    std::copy_n(result.val, count, out[0].ptr<double>());
  };
}

Call convert(int depth, double scale, double offset) {
  return [=](const Mats& in, Mats& out) { in[0].convertTo(out[0], depth, scale, offset); };
}

Call multiply(S s) {
  const double scale = s.number("scale", 1);
  // A plain gain is quicker as a conversion, which is also what `picture * 1.5` calls.
  if (s.step.in.at(1).is_number()) return convert(s.depth(), scale * s.step.in[1].get<double>(), 0);
  return binary(s, cv::multiply, scale, s.depth());
}

Call blend(S /*unused*/) {
  return [rest = Mat()](const Mats& in, Mats& out) mutable {
    in.at(2).convertTo(rest, CV_32F, -1, 1);
    cv::blendLinear(in[0], in[1], in[2], rest, out[0]);
  };
}

Twins arithmetic_twins() {
  using Extremum = void (*)(InputArray, InputArray, cv::OutputArray);
  using Divide = void (*)(InputArray, InputArray, cv::OutputArray, double, int);
  using Unary = void (*)(InputArray, cv::OutputArray);
  return {
      {"add", [](S s) { return binary(s, cv::add, cv::noArray(), s.depth()); }},
      {"subtract", [](S s) { return binary(s, cv::subtract, cv::noArray(), s.depth()); }},
      {"abs_diff", [](S s) { return binary(s, cv::absdiff); }},
      {"min", [](S s) { return binary<Extremum>(s, cv::min); }},
      {"max", [](S s) { return binary<Extremum>(s, cv::max); }},
      {"multiply", multiply},
      {"divide", [](S s) { return binary<Divide>(s, cv::divide, s.number("scale", 1), s.depth()); }},
      {"add_weighted",
       [](S s) -> Call {
         return [alpha = s.number("alpha", 1), beta = s.number("beta", 1), gamma = s.number("gamma", 0),
                 depth = s.depth()](const Mats& in, Mats& out) {
           cv::addWeighted(in[0], alpha, in.at(1), beta, gamma, out[0], depth);
         };
       }},
      {"blend", blend},
      {"abs", [](S) { return unary([](const Mat& in, Mat& out) { cv::absdiff(in, cv::Scalar(), out); }); }},
      {"cast", [](S s) { return convert(s.depth(), s.number("scale", 1), s.number("offset", 0)); }},
      {"convert_scale_abs", [](S s) { return unary(cv::convertScaleAbs, s.number("scale", 1), 0); }},
      {"sqrt", [](S) { return unary<Unary>(cv::sqrt); }},
      {"exp", [](S) { return unary<Unary>(cv::exp); }},
      {"log", [](S) { return unary<Unary>(cv::log); }},
      {"magnitude", [](S s) { return binary(s, cv::magnitude); }},
      {"phase", [](S s) { return binary(s, cv::phase, s.step.params.value("degrees", false)); }},
  };
}

void select(const Mats& in, Mats& out) {
  in.at(2).copyTo(out[0]);
  in[1].copyTo(out[0], in[0]);
}

void mask(const Mats& in, Mats& out) {
  out[0].create(in[0].size(), in[0].type());
  out[0].setTo(0);
  in[0].copyTo(out[0], in.at(1));
}

Twins mask_twins() {
  return {
      {"bitwise_and", [](S s) { return binary(s, cv::bitwise_and, cv::noArray()); }},
      {"bitwise_or", [](S s) { return binary(s, cv::bitwise_or, cv::noArray()); }},
      {"bitwise_xor", [](S s) { return binary(s, cv::bitwise_xor, cv::noArray()); }},
      {"bitwise_not", [](S) { return unary(cv::bitwise_not, cv::noArray()); }},
      {"compare", [](S s) { return binary(s, cv::compare, s.relation()); }},
      {"threshold",
       [](S s) { return unary(cv::threshold, s.number("value", 0), s.number("max", 255), s.threshold_type()); }},
      {"in_range",
       [](S s) -> Call {
         return [low = s.scalar("low", 0), high = s.scalar("high", 0)](const Mats& in, Mats& out) {
           cv::inRange(in[0], low, high, out[0]);
         };
       }},
      {"select", [](S) -> Call { return select; }},
      {"mask", [](S) -> Call { return mask; }},
      {"lut",
       [](S s) -> Call {
         return [table = matrix_of(s.step.in.at(1), s.depth())](const Mats& in, Mats& out) {
           cv::LUT(in[0], table, out[0]);
         };
       }},
  };
}

Call convert_color(S s) {
  static const std::map<std::string, int> codes{{"bgr gray", cv::COLOR_BGR2GRAY},
                                                {"rgb gray", cv::COLOR_RGB2GRAY},
                                                {"bgra gray", cv::COLOR_BGRA2GRAY},
                                                {"gray bgr", cv::COLOR_GRAY2BGR},
                                                {"gray bgra", cv::COLOR_GRAY2BGRA},
                                                {"bgr rgb", cv::COLOR_BGR2RGB},
                                                {"rgb bgr", cv::COLOR_RGB2BGR},
                                                {"bgr bgra", cv::COLOR_BGR2BGRA},
                                                {"rgb bgra", cv::COLOR_RGB2BGRA},
                                                {"bgra bgr", cv::COLOR_BGRA2BGR},
                                                {"bgra rgb", cv::COLOR_BGRA2RGB},
                                                {"bgr hsv", cv::COLOR_BGR2HSV},
                                                {"rgb hsv", cv::COLOR_RGB2HSV},
                                                {"hsv bgr", cv::COLOR_HSV2BGR},
                                                {"hsv rgb", cv::COLOR_HSV2RGB},
                                                {"bgr lab", cv::COLOR_BGR2Lab},
                                                {"rgb lab", cv::COLOR_RGB2Lab},
                                                {"lab bgr", cv::COLOR_Lab2BGR},
                                                {"lab rgb", cv::COLOR_Lab2RGB},
                                                {"bgr yuv", cv::COLOR_BGR2YUV},
                                                {"rgb yuv", cv::COLOR_RGB2YUV},
                                                {"yuv bgr", cv::COLOR_YUV2BGR},
                                                {"yuv rgb", cv::COLOR_YUV2RGB},
                                                {"bgr i420", cv::COLOR_BGR2YUV_I420},
                                                {"rgb i420", cv::COLOR_RGB2YUV_I420},
                                                {"bgra i420", cv::COLOR_BGRA2YUV_I420},
                                                {"i420 bgr", cv::COLOR_YUV2BGR_I420},
                                                {"i420 rgb", cv::COLOR_YUV2RGB_I420},
                                                {"i420 bgra", cv::COLOR_YUV2BGRA_I420},
                                                {"nv12 bgr", cv::COLOR_YUV2BGR_NV12},
                                                {"nv12 rgb", cv::COLOR_YUV2RGB_NV12},
                                                {"nv12 bgra", cv::COLOR_YUV2BGRA_NV12},
                                                {"bayer_rggb bgr", cv::COLOR_BayerRGGB2BGR},
                                                {"bayer_rggb rgb", cv::COLOR_BayerRGGB2RGB}};
  const std::string from = s.text("from", s.color.c_str());
  const std::string to = s.text("to", "");
  if ((from == "i420" || from == "nv12") && to == "gray") {
    // The luma, stretched to the full range, is within a level of the gray of its BGR.
    return unary([](const Mat& in, Mat& out) {
      in.rowRange(0, in.rows * 2 / 3).convertTo(out, CV_8U, 255.0 / 219, -16 * 255.0 / 219);
    });
  }
  const auto code = codes.find(from + " " + (to == "nv12" ? "i420" : to));
  if (code == codes.end()) throw std::runtime_error("OpenCV has no twin for " + from + " to " + to);
  if (to != "nv12") return unary(cv::cvtColor, code->second, 0, cv::ALGO_HINT_DEFAULT);
  // OpenCV does not encode NV12, so the chroma planes of I420 are interleaved.
  return [code, chroma = Mat()](const Mats& in, Mats& out) mutable {
    cv::cvtColor(in[0], out[0], code->second);
    const Mat planes = out[0].rowRange(in[0].rows, out[0].rows);
    planes.reshape(1, 2).copyTo(chroma);
    cv::merge(Mats{chroma.row(0), chroma.row(1)}, planes.reshape(2, 1));
  };
}

Twins channel_twins() {
  return {
      {"convert_color", convert_color},
      {"extract_channel", [](S s) { return unary(cv::extractChannel, s.integer("channel", 0)); }},
      {"split", [](S) -> Call { return [](const Mats& in, Mats& out) { cv::split(in[0], out); }; }},
      {"merge", [](S) -> Call { return [](const Mats& in, Mats& out) { cv::merge(in, out[0]); }; }},
  };
}

template <class Function>
Call warp(S s, Function function) {
  const int flags = s.interpolation() | (s.step.params.value("inverse", false) ? cv::WARP_INVERSE_MAP : 0);
  return unary(function, matrix_of(s.step.ports.at("matrix"), CV_64F), s.size(s.picture.size()), flags,
               s.border("constant"), s.scalar("value", 0), cv::ALGO_HINT_DEFAULT);
}

Call remap(S s) {
  return [interpolation = s.interpolation(), border = s.border("constant"), value = s.scalar("value", 0)](
             const Mats& in, Mats& out) { cv::remap(in[0], out[0], in.at(1), in.at(2), interpolation, border, value); };
}

Call rotate(S s) {
  constexpr std::array codes{cv::ROTATE_90_CLOCKWISE, cv::ROTATE_180, cv::ROTATE_90_COUNTERCLOCKWISE};
  return unary(cv::rotate, codes.at(((s.integer("degrees", 0) + 360) % 360 / 90) - 1));
}

Call concat(S s) {
  if (s.integer("axis", -1) == 0) return [](const Mats& in, Mats& out) { cv::vconcat(in, out[0]); };
  return [](const Mats& in, Mats& out) { cv::hconcat(in, out[0]); };
}

/// Planes of f32. The bars of a letterbox are drawn only when the tensor is allocated.
Call to_tensor(S s) {
  const cv::Size size = s.size(s.picture.size());
  cv::Size inner = size;
  if (s.text("fit", "stretch") == "letterbox") {
    const double scale = std::min(1.0 * size.width / s.picture.cols, 1.0 * size.height / s.picture.rows);
    inner = {cvRound(s.picture.cols * scale), cvRound(s.picture.rows * scale)};
  }
  const cv::Rect filled({(size.width - inner.width) / 2, (size.height - inner.height) / 2}, inner);
  const bool swapped = s.text("color", "") != s.color;
  return [=, interpolation = s.interpolation(), scale = s.scalar("scale", 1), mean = s.scalar("mean", 0),
          deviation = s.scalar("std", 1), pad = s.scalar("pad", 0), resized = Mat(),
          planes = Mats(1)](const Mats& in, Mats& out) mutable {
    if (inner == in[0].size())
      resized = in[0];
    else
      cv::resize(in[0], resized, inner, 0, 0, interpolation);
    const int channels = resized.channels();
    if (channels == 1)
      planes[0] = resized;
    else
      cv::split(resized, planes);
    const bool fresh = out[0].empty();
    out[0].create(channels * size.height, size.width, CV_32F);
    for (int c = 0; c < channels; ++c) {
      Mat plane = out[0].rowRange(c * size.height, (c + 1) * size.height);
      if (fresh) plane.setTo(((pad[c] * scale[c]) - mean[c]) / deviation[c]);
      planes[swapped ? channels - 1 - c : c].convertTo(plane(filled), CV_32F, scale[c] / deviation[c],
                                                       -mean[c] / deviation[c]);
    }
  };
}

Twins geometry_twins() {
  return {
      {"crop", [](S s) { return unary([area = s.cropped()](const Mat& in, Mat& out) { in(area).copyTo(out); }); }},
      {"flip",
       [](S s) {
         const std::string direction = s.text("direction", "horizontal");
         return unary(cv::flip, direction == "both" ? -1 : static_cast<int>(direction == "horizontal"));
       }},
      {"transpose", [](S) { return unary([](const Mat& in, Mat& out) { cv::transpose(in, out); }); }},
      {"rotate", rotate},
      {"pad",
       [](S s) {
         return unary(cv::copyMakeBorder, s.integer("top", 0), s.integer("bottom", 0), s.integer("left", 0),
                      s.integer("right", 0), s.border("constant"), s.scalar("value", 0));
       }},
      {"concat", concat},
      {"resize", [](S s) { return unary(cv::resize, s.resized(), 0, 0, s.interpolation()); }},
      {"warp_affine", [](S s) { return warp(s, cv::warpAffine); }},
      {"warp_perspective", [](S s) { return warp(s, cv::warpPerspective); }},
      {"remap", remap},
      {"to_tensor", to_tensor},
  };
}

const cv::Point centre(-1, -1);

Call morphology(S s) {
  static const std::map<std::string, int> operations{{"erode", cv::MORPH_ERODE},       {"dilate", cv::MORPH_DILATE},
                                                     {"open", cv::MORPH_OPEN},         {"close", cv::MORPH_CLOSE},
                                                     {"gradient", cv::MORPH_GRADIENT}, {"top_hat", cv::MORPH_TOPHAT},
                                                     {"black_hat", cv::MORPH_BLACKHAT}};
  return unary(cv::morphologyEx, operations.at(s.text("operation", s.step.op.c_str())), s.structuring_element(), centre,
               s.integer("iterations", 1), s.border("constant"), cv::morphologyDefaultBorderValue());
}

Call derivative(S s, int size) {
  return unary(cv::Sobel, s.depth(), s.integer("dx", 0), s.integer("dy", 0), size, s.number("scale", 1),
               s.number("delta", 0), s.border());
}

Twins filter_twins() {
  return {
      {"gaussian_blur",
       [](S s) {
         return unary(cv::GaussianBlur, s.size({}), s.number("sigma", 0), s.number("sigma_y", 0), s.border(),
                      cv::ALGO_HINT_DEFAULT);
       }},
      {"box_filter",
       [](S s) {
         return unary(cv::boxFilter, s.depth(), s.size({}), centre, s.step.params.value("normalize", true), s.border());
       }},
      {"median_blur", [](S s) { return unary(cv::medianBlur, s.integer("size", 0)); }},
      {"sobel", [](S s) { return derivative(s, s.integer("size", 3)); }},
      {"scharr", [](S s) { return derivative(s, cv::FILTER_SCHARR); }},
      {"laplacian",
       [](S s) {
         return unary(cv::Laplacian, s.depth(), s.integer("size", 1), s.number("scale", 1), s.number("delta", 0),
                      s.border());
       }},
      {"filter2d",
       [](S s) -> Call {
         return [depth = s.depth(), kernel = s.kernel("kernel"), delta = s.number("delta", 0), border = s.border()](
                    const Mats& in, Mats& out) { cv::filter2D(in[0], out[0], depth, kernel, centre, delta, border); };
       }},
      {"sep_filter2d",
       [](S s) {
         return unary(cv::sepFilter2D, s.depth(), s.kernel("kernel_x"), s.kernel("kernel_y"), centre,
                      s.number("delta", 0), s.border());
       }},
      {"erode", morphology},
      {"dilate", morphology},
      {"morphology_ex", morphology},
  };
}

int norm_type(S s) {
  static const std::map<std::string, int> types{
      {"l1", cv::NORM_L1}, {"l2", cv::NORM_L2}, {"inf", cv::NORM_INF}, {"min_max", cv::NORM_MINMAX}};
  return types.at(s.text("norm", "l2"));
}

/// Of one channel.
Call extremum(bool greatest) {
  return reduction(1, [=](const Mat& in) {
    double found = 0;
    cv::minMaxIdx(in, greatest ? nullptr : &found, greatest ? &found : nullptr);
    return found;
  });
}

/// Of one channel of u8, with a bin for each level.
void histogram(const Mats& in, Mats& out) {
  Mat counts;
  cv::calcHist(in, {0}, {}, counts, {256}, {0, 256});
  Mat(1, 256, CV_32F, counts.data).copyTo(out[0]);
}

Twins reduction_twins() {
  return {
      {"reduce_sum", [](S s) { return reduction(s.picture.channels(), [](const Mat& in) { return cv::sum(in); }); }},
      {"reduce_mean", [](S s) { return reduction(s.picture.channels(), [](const Mat& in) { return cv::mean(in); }); }},
      {"reduce_min", [](S) { return extremum(false); }},
      {"reduce_max", [](S) { return extremum(true); }},
      {"reduce_norm",
       [](S s) { return reduction(1, [type = norm_type(s)](const Mat& in) { return cv::norm(in, type); }); }},
      {"count_non_zero", [](S) { return reduction(1, [](const Mat& in) { return cv::countNonZero(in); }); }},
      {"histogram", [](S) -> Call { return histogram; }},
      {"equalize_hist", [](S) { return unary(cv::equalizeHist); }},
      {"normalize",
       [](S s) -> Call {
         return [alpha = s.number("alpha", 1), beta = s.number("beta", 0), type = norm_type(s), depth = s.depth()](
                    const Mats& in, Mats& out) { cv::normalize(in[0], out[0], alpha, beta, type, depth); };
       }},
  };
}

/// Not an op of Skerry's. It moves each element by a tolerance, as bench/kernels/bounds.py describes.
Call noise(S s) {
  const bool real = s.picture.depth() == CV_32F;
  double least = real ? s.number("relative", 0) * cv::norm(s.picture, cv::NORM_INF) : 0;
  if (!real) least = s.number(s.picture.depth() == CV_8U ? "levels" : "wide_levels", 0);
  return [least, shift = s.number("shift", 0), jumps = s.number("jumps", 0),
          seed = std::hash<std::string>()(s.step.name)](const Mats& in, Mats& out) {
    Mat exact, slope;
    in[0].convertTo(exact, CV_32F);
    if (shift + jumps > 0) cv::morphologyEx(exact, slope, cv::MORPH_GRADIENT, {});
    cv::RNG random(seed);
    const std::span elements(exact.ptr<float>(), exact.total() * exact.channels());
    for (std::size_t i = 0; i < elements.size(); ++i) {
      const double moved = slope.empty() ? 0 : slope.ptr<float>()[i] * (random.uniform(0.0, 1.0) < jumps ? 1 : shift);
      // Mostly upwards, since a filter would average away errors that have no bias.
      elements[i] += static_cast<float>((least + moved) * (random(4) == 0 ? -1 : 1));
    }
    exact.convertTo(out[0], in[0].depth());
  };
}

}  // namespace

Call call_for(const Settings& settings) {
  static const Twins twins = [] {
    Twins all{{"noise", noise}};
    for (const auto family :
         {arithmetic_twins, mask_twins, channel_twins, geometry_twins, filter_twins, reduction_twins})
      all.merge(family());
    return all;
  }();
  const auto found = twins.find(settings.step.op);
  if (found == twins.end()) throw std::runtime_error("OpenCV has no twin for " + settings.step.op);
  return found->second(settings);
}

}  // namespace bench
