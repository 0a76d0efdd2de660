// Builds a G-API graph of a chain that is data. A step is G-API's own op where Fluid has a kernel for that op.
// The others are OpenCV's calls, wrapped as kernels of G-API's OpenCV backend, so that they do not rule a chain out.

#include <opencv2/gapi.hpp>
#include <opencv2/gapi/core.hpp>
#include <opencv2/gapi/cpu/gcpukernel.hpp>
#include <opencv2/gapi/fluid/core.hpp>
#include <opencv2/gapi/fluid/imgproc.hpp>
#include <opencv2/gapi/imgproc.hpp>

#include "interpreter.hpp"

namespace bench {
namespace {

namespace g = cv::gapi;
using cv::GMat;
using GMats = std::vector<GMat>;
using S = const Settings&;
using In = const GMats&;
/// Each gives nothing if G-API lacks that form of the op.
using Twins = std::map<std::string, GMats (*)(S, In)>;

/// A step with fewer than three operands repeats its first.
G_TYPED_KERNEL(Wrapped, <GMat(GMat, GMat, GMat, Instruction*)>, "bench.wrapped"){
    // NOLINTNEXTLINE(readability-identifier-naming): G-API's name.
    static cv::GMatDesc outMeta(const cv::GMatDesc&, const cv::GMatDesc&, const cv::GMatDesc&,
                                Instruction* one){return cv::descr_of(one->out[0]);
}
};

GAPI_OCV_KERNEL(WrappedOnCpu, Wrapped){static void run(const cv::Mat& a, const cv::Mat& b, const cv::Mat& c,
                                                       Instruction* one, cv::Mat& result){Mats in{a, b, c};
in.resize(one->in.size());
Mats out{result};
one->call(in, out);
}
}
;

cv::GScalar numbers(S s) { return cv::GScalar(scalar_of(s.step.in.at(1))); }

/// `function` takes the second operand as a picture or as numbers.
template <class Function>
GMats binary(S s, In in, Function function) {
  return {in.size() == 2 ? function(in[0], in[1]) : function(in[0], numbers(s))};
}

GMats compare(S s, In in) {
  return binary(s, in, [relation = s.relation()](const GMat& a, const auto& b) {
    switch (relation) {
      case cv::CMP_EQ:
        return a == b;
      case cv::CMP_NE:
        return a != b;
      case cv::CMP_LT:
        return a < b;
      case cv::CMP_LE:
        return a <= b;
      case cv::CMP_GT:
        return a > b;
      default:
        return a >= b;
    }
  });
}

GMats threshold(S s, In in) {
  if (s.threshold_type() & cv::THRESH_OTSU) return {};
  return {
      g::threshold(in[0], cv::GScalar(s.number("value", 0)), cv::GScalar(s.number("max", 255)), s.threshold_type())};
}

Twins pointwise_twins() {
  return {
      {"add",
       [](S s, In in) -> GMats {
         return {in.size() == 2 ? g::add(in[0], in[1], s.depth()) : g::addC(in[0], numbers(s), s.depth())};
       }},
      {"subtract",
       [](S s, In in) -> GMats {
         return {in.size() == 2 ? g::sub(in[0], in[1], s.depth()) : g::subC(in[0], numbers(s), s.depth())};
       }},
      {"multiply",
       [](S s, In in) -> GMats {
         return {in.size() == 2 ? g::mul(in[0], in[1], s.number("scale", 1), s.depth())
                                : g::mulC(in[0], numbers(s), s.depth())};
       }},
      {"divide",
       [](S s, In in) {
         return in.size() == 2 ? GMats{g::div(in[0], in[1], s.number("scale", 1), s.depth())} : GMats{};
       }},
      {"abs_diff",
       [](S s, In in) -> GMats {
         return {in.size() == 2 ? g::absDiff(in[0], in[1]) : g::absDiffC(in[0], numbers(s))};
       }},
      {"abs", [](S, In in) { return GMats{g::absDiffC(in[0], cv::GScalar(0.0))}; }},
      {"min", [](S, In in) { return in.size() == 2 ? GMats{g::min(in[0], in[1])} : GMats{}; }},
      {"max", [](S, In in) { return in.size() == 2 ? GMats{g::max(in[0], in[1])} : GMats{}; }},
      {"add_weighted",
       [](S s, In in) {
         return GMats{g::addWeighted(in[0], s.number("alpha", 1), in.at(1), s.number("beta", 1), s.number("gamma", 0),
                                     s.depth())};
       }},
      {"cast",
       [](S s, In in) { return GMats{g::convertTo(in[0], s.depth(), s.number("scale", 1), s.number("offset", 0))}; }},
      {"convert_scale_abs",
       [](S s, In in) {
         return GMats{g::convertTo(g::absDiffC(in[0], cv::GScalar(0.0)), CV_8U, s.number("scale", 1))};
       }},
      {"sqrt", [](S, In in) { return GMats{g::sqrt(in[0])}; }},
      {"magnitude", [](S, In in) { return GMats{g::sqrt(g::mul(in[0], in[0]) + g::mul(in.at(1), in[1]))}; }},
      {"phase", [](S s, In in) { return GMats{g::phase(in[0], in.at(1), s.step.params.value("degrees", false))}; }},
      {"bitwise_and", [](S s, In in) { return binary(s, in, [](const GMat& a, const auto& b) { return a & b; }); }},
      {"bitwise_or", [](S s, In in) { return binary(s, in, [](const GMat& a, const auto& b) { return a | b; }); }},
      {"bitwise_xor", [](S s, In in) { return binary(s, in, [](const GMat& a, const auto& b) { return a ^ b; }); }},
      {"bitwise_not", [](S, In in) { return GMats{~in[0]}; }},
      {"compare", compare},
      {"threshold", threshold},
      {"in_range",
       [](S s, In in) {
         return GMats{g::inRange(in[0], cv::GScalar(s.scalar("low", 0)), cv::GScalar(s.scalar("high", 0)))};
       }},
      {"select", [](S, In in) { return GMats{g::select(in.at(1), in.at(2), in[0])}; }},
      {"mask", [](S, In in) { return GMats{g::mask(in[0], in.at(1))}; }},
      {"lut", [](S s, In in) { return GMats{g::LUT(in[0], matrix_of(s.step.in.at(1), s.depth()))}; }},
  };
}

GMats convert_color(S s, In in) {
  static const std::map<std::string, GMat (*)(const GMat&)> conversions{
      {"bgr gray", g::BGR2Gray}, {"rgb gray", g::RGB2Gray}, {"rgb hsv", g::RGB2HSV},
      {"rgb lab", g::RGB2Lab},   {"rgb yuv", g::RGB2YUV},   {"yuv rgb", g::YUV2RGB}};
  const auto found = conversions.find(s.text("from", s.color.c_str()) + " " + s.text("to", ""));
  return found == conversions.end() || s.picture.depth() != CV_8U ? GMats{} : GMats{found->second(in[0])};
}

GMats split(S s, In in) {
  const auto listed = [](const auto&... channels) { return GMats{channels...}; };
  return s.picture.channels() == 3 ? std::apply(listed, g::split3(in[0])) : std::apply(listed, g::split4(in[0]));
}

GMats merge(S /*unused*/, In in) {
  return {in.size() == 3 ? g::merge3(in[0], in[1], in[2]) : g::merge4(in[0], in.at(1), in.at(2), in.at(3))};
}

const cv::Point centre(-1, -1);

GMats morphology(S s, In in) {
  const auto repeat = [&](auto filter, GMat picture) {
    // Fluid takes one iteration at a time.
    for (int i = 0; i < s.integer("iterations", 1); ++i)
      picture =
          filter(picture, s.structuring_element(), centre, 1, s.border("constant"), cv::morphologyDefaultBorderValue());
    return picture;
  };
  const GMat eroded = repeat(g::erode, in[0]);
  const GMat dilated = repeat(g::dilate, in[0]);
  const GMat opened = repeat(g::dilate, eroded);
  const GMat closed = repeat(g::erode, dilated);
  const std::map<std::string, GMat> results{{"erode", eroded},
                                            {"dilate", dilated},
                                            {"open", opened},
                                            {"close", closed},
                                            {"gradient", dilated - eroded},
                                            {"top_hat", in[0] - opened},
                                            {"black_hat", closed - in[0]}};
  return {results.at(s.text("operation", s.step.op.c_str()))};
}

GMats derivative(S s, In in, int size) {
  return {g::Sobel(in[0], s.depth(), s.integer("dx", 0), s.integer("dy", 0), size, s.number("scale", 1),
                   s.number("delta", 0), s.border())};
}

/// Fluid has no Laplacian, but the two small ones are 3x3 filters.
GMats laplacian(S s, In in) {
  const int size = s.integer("size", 1);
  if (size > 3) return {};
  const cv::Matx33f kernel =
      size == 1 ? cv::Matx33f(0, 1, 0, 1, -4, 1, 0, 1, 0) : cv::Matx33f(2, 0, 2, 0, -8, 0, 2, 0, 2);
  return {
      g::filter2D(in[0], s.depth(), cv::Mat(kernel * s.number("scale", 1)), centre, s.scalar("delta", 0), s.border())};
}

Twins spatial_twins() {
  return {
      {"convert_color", convert_color},
      {"split", split},
      {"extract_channel", [](S s, In in) { return GMats{split(s, in).at(s.integer("channel", 0))}; }},
      {"merge", merge},
      {"resize", [](S s, In in) { return GMats{g::resize(in[0], s.resized(), 0, 0, s.interpolation())}; }},
      {"gaussian_blur",
       [](S s, In in) {
         return GMats{g::gaussianBlur(in[0], s.size({}), s.number("sigma", 0), s.number("sigma_y", 0), s.border())};
       }},
      {"box_filter",
       [](S s, In in) {
         return GMats{
             g::boxFilter(in[0], s.depth(), s.size({}), centre, s.step.params.value("normalize", true), s.border())};
       }},
      {"median_blur", [](S s, In in) { return GMats{g::medianBlur(in[0], s.integer("size", 0))}; }},
      {"sobel", [](S s, In in) { return derivative(s, in, s.integer("size", 3)); }},
      {"scharr", [](S s, In in) { return derivative(s, in, cv::FILTER_SCHARR); }},
      {"laplacian", laplacian},
      {"filter2d",
       [](S s, In in) {
         return GMats{g::filter2D(in[0], s.depth(), s.kernel("kernel"), centre, s.scalar("delta", 0), s.border())};
       }},
      {"sep_filter2d",
       [](S s, In in) {
         return GMats{g::sepFilter(in[0], s.depth(), s.kernel("kernel_x"), s.kernel("kernel_y"), centre,
                                   s.scalar("delta", 0), s.border())};
       }},
      {"erode", morphology},
      {"dilate", morphology},
      {"morphology_ex", morphology},
  };
}

GMats own_op(const Instruction& one, In in) {
  static const Twins twins = [] {
    Twins all = pointwise_twins();
    all.merge(spatial_twins());
    return all;
  }();
  const auto found = twins.find(one.step.op);
  return found == twins.end() ? GMats{} : found->second(one.settings(), in);
}

cv::GKernelPackage fluid_kernels() { return g::combine(g::core::fluid::kernels(), g::imgproc::fluid::kernels()); }

/// Fluid's kernels take only some sizes and types, and some ignore a parameter, so the step is tried by itself.
bool fluid_does(const Instruction& one) try {
  const GMats in(one.in.size());
  const GMats out = own_op(one, in);
  if (out.empty()) return false;
  Mats results(out.size());
  cv::GComputation(in, out).apply(one.in, results, cv::compile_args(g::use_only{fluid_kernels()}));
  const double level = one.out[0].depth() == CV_32F ? cv::norm(one.out[0], cv::NORM_INF) / 255 : 1;
  return cv::norm(results[0], one.out[0], cv::NORM_L1) <= level * one.out[0].total() * one.out[0].channels();
} catch (const std::exception&) {
  return false;
}

}  // namespace

Contestant interpreted_graph(const Job& job) {
  const bool fluid = job.name == "Fluid";
  const auto program = std::make_shared<std::vector<Instruction>>(trace(job));
  std::map<std::string, GMat> values;
  GMats sources;
  Mats inputs;
  bool any_own = false;
  for (Instruction& one : *program) {
    GMats in;
    for (std::size_t i = 0; i < one.reads.size(); ++i) {
      const auto [value, is_input] = values.try_emplace(one.reads[i]);
      in.push_back(value->second);
      if (!is_input) continue;
      sources.push_back(value->second);
      inputs.push_back(one.in[i]);
    }
    GMats out = !fluid || fluid_does(one) ? own_op(one, in) : GMats{};
    any_own = any_own || !out.empty();
    if (out.empty()) {
      if (in.size() > 3 || one.out.size() > 1) return {job.name};
      in.resize(3, GMat(in[0]));
      out = {Wrapped::on(in[0], in[1], in[2], &one)};
    }
    for (std::size_t i = 0; i < out.size(); ++i) values[one.writes.at(i)] = out[i];
  }
  if (fluid && !any_own) return {job.name};

  cv::GKernelPackage kernels = g::kernels<WrappedOnCpu>();
  if (fluid) kernels = g::combine(kernels, fluid_kernels());
  cv::GCompiled compiled = cv::GComputation(sources, {values.at(program->back().step.name)})
                               .compile(cv::descrs_of(inputs), cv::compile_args(kernels));
  const auto run = [=]() mutable {
    compiled(cv::GRunArgs(inputs.begin(), inputs.end()), cv::gout(program->back().out[0]));
  };
  // The trace has left the right result there. Only a tensor must keep it, for the bars of its letterbox.
  if (program->back().step.op != "to_tensor") program->back().out[0].setTo(0);
  return {.name = job.name, .call = run, .outputs = [program] { return elements_of(program->back().out[0]); }};
}

}  // namespace bench
