#include <opencv2/gapi.hpp>
#include <opencv2/gapi/core.hpp>
#include <opencv2/gapi/fluid/core.hpp>
#include <opencv2/gapi/fluid/gfluidkernel.hpp>
#include <opencv2/gapi/fluid/imgproc.hpp>
#include <opencv2/gapi/imgproc.hpp>
#include <optional>

#include "../settings.hpp"
#include "cases.hpp"

namespace bench {
namespace {

namespace g = cv::gapi;
using cv::GMat;

/// A graph, with the matrices that its ends are bound to.
struct Graph : Work {
  using Work::Work;

  GMat read(const cv::Mat& from) {
    inputs.emplace_back(from);
    return sources.emplace_back();
  }
  void write(const GMat& result, const cv::Mat& to) {
    results.push_back(result);
    outputs.push_back(to);
  }
  /// The only output.
  void write(const GMat& result, cv::Size size, int type) {
    out.create(size, type);
    write(result, out);
  }

  std::vector<GMat> sources, results;
  std::vector<cv::Mat> inputs, outputs;
};

GMat smooth(const GMat& picture) { return g::gaussianBlur(picture, {5, 5}, 0); }
// Fluid refuses erode3x3 and dilate3x3.
GMat eroded(const GMat& mask) { return g::erode(mask, cv::Mat::ones(3, 3, CV_8U)); }
GMat dilated(const GMat& mask) { return g::dilate(mask, cv::Mat::ones(3, 3, CV_8U)); }
GMat binary(const GMat& picture, double level, int type = cv::THRESH_BINARY) {
  return g::threshold(picture, cv::GScalar(level), cv::GScalar(255), type);
}

void add(Graph& w) { w.write(w.read(w.a) + w.read(w.b), w.a.size(), w.a.type()); }

void pointwise(Graph& w) {
  const GMat a = w.read(w.a);
  const GMat b = w.read(w.b);
  w.write((((a + b) - a) & b) ^ a ^ b, w.a.size(), CV_8UC3);
}

void edges(Graph& w) {
  const auto [dx, dy] = g::SobelXY(smooth(g::BGR2Gray(w.read(w.a))), CV_32F, 1);
  // G-API has no magnitude without the angle.
  w.write(g::convertTo(g::sqrt(g::mul(dx, dx) + g::mul(dy, dy)), CV_8U), w.a.size(), CV_8U);
}

void harris(Graph& w) {
  const auto [dx, dy] = g::SobelXY(w.read(w.a), CV_32F, 1);
  const GMat xx = g::blur(g::mul(dx, dx), {3, 3});
  const GMat yy = g::blur(g::mul(dy, dy), {3, 3});
  const GMat xy = g::blur(g::mul(dx, dy), {3, 3});
  const GMat trace = xx + yy;
  w.write(g::mul(xx, yy) - g::mul(xy, xy) - g::mul(trace, trace, harris_k), w.a.size(), CV_32F);
}

void write_planes(Graph& w, const GMat& picture, const std::array<cv::Mat, 3>& planes) {
  const auto [first, second, third] = g::split3(g::resize(picture, planes[0].size()));
  const std::array channels{first, second, third};
  for (int c = 0; c < 3; ++c) w.write(g::convertTo(channels[c], CV_32F, 1.0 / 255), planes[c]);
}

void preprocess(Graph& w) {
  write_planes(w, g::I4202RGB(w.read(w.a)), letterbox_planes(w.out, {w.a.cols, w.a.rows * 2 / 3}));
}

void sharpen(Graph& w) {
  const GMat picture = w.read(w.a);
  w.write(g::addWeighted(picture, 1.5, smooth(picture), -0.5, 0), w.a.size(), CV_8UC3);
}

void morphology(Graph& w) { w.write(eroded(dilated(dilated(eroded(binary(w.read(w.a), 128))))), w.a.size(), CV_8U); }

void color_key(Graph& w) {
  const GMat picture = w.read(w.a);
  const GMat green = g::inRange(g::RGB2HSV(picture), cv::GScalar(cv::Scalar(key_low[0], key_low[1], key_low[2])),
                                cv::GScalar(cv::Scalar(key_high[0], key_high[1], key_high[2])));
  w.write(g::select(w.read(w.b), picture, green), w.a.size(), CV_8UC3);
}

void large_blur(Graph& w) { w.write(g::gaussianBlur(w.read(w.a), {31, 31}, 0), w.a.size(), CV_8UC3); }

void motion(Graph& w) {
  const GMat change = g::absDiff(g::BGR2Gray(w.read(w.a)), g::BGR2Gray(w.read(w.b)));
  w.write(dilated(binary(smooth(change), 25)), w.a.size(), CV_8U);
}

void thumbnail(Graph& w) {
  const cv::Size size(thumbnail_width, thumbnail_height);
  w.write(g::resize(w.read(w.a), size, 0, 0, cv::INTER_AREA), size, CV_8UC3);
}

/// G-API fixes each crop's size when it compiles, which is not timed.
void crops(Graph& w) {
  w.out.create(w.b.rows * 3 * crop_side, crop_side, CV_32F);
  const auto plane = [&](int index) { return w.out.rowRange(index * crop_side, (index + 1) * crop_side); };
  int first = 0;
  for (const cv::Mat& crop : crops_of(w.a, w.b)) {
    write_planes(w, w.read(crop), {plane(first + 2), plane(first + 1), plane(first)});
    first += 3;
  }
}

void binarize(Graph& w) {
  const auto [mask, level] = g::threshold(smooth(g::BGR2Gray(w.read(w.a))), cv::GScalar(255), cv::THRESH_OTSU);
  w.write(mask, w.a.size(), CV_8U);
}

void adaptive(Graph& w) {
  const GMat page = g::BGR2Gray(w.read(w.a));
  const GMat mean = g::blur(page, {15, 15}, {-1, -1}, cv::BORDER_REPLICATE);
  w.write(binary(mean - page, 4, cv::THRESH_BINARY_INV), w.a.size(), CV_8U);
}

/// Fluid merges only u8 channels, so each channel is blended by itself.
void composite(Graph& w) {
  const auto [a0, a1, a2] = g::split3(w.read(w.a));
  const auto [b0, b1, b2] = g::split3(w.read(w.b));
  const GMat weight = smooth(w.read(w.c));
  const auto blend = [&](const GMat& a, const GMat& b) {
    return g::convertTo(g::mul(g::sub(a, b, CV_32F), weight) + g::convertTo(b, CV_32F), CV_8U);
  };
  w.write(g::merge3(blend(a0, b0), blend(a1, b1), blend(a2, b2)), w.a.size(), CV_8UC3);
}

void denoise(Graph& w) { w.write(g::LUT(g::medianBlur(w.read(w.a), 3), gamma_lut()), w.a.size(), CV_8UC3); }

struct Recipe {
  void (*build)(Graph&);
  /// What Fluid cannot do. The OpenCV backend does that part, unless it is all.
  std::string lacks;
  bool lacks_all = false;
};

const std::map<std::string, Recipe> recipes{
    {"add", {add}},
    {"pointwise", {pointwise}},
    {"edges", {edges}},
    {"harris", {harris}},
    {"preprocess", {preprocess, "I420 to RGB"}},
    {"sharpen", {sharpen}},
    {"morphology", {morphology}},
    {"color_key", {color_key}},
    {"large_blur", {large_blur, "a Gaussian of this size", true}},
    {"motion", {motion}},
    {"thumbnail", {thumbnail, "area resizing", true}},
    {"crops", {crops}},
    {"binarize", {binarize, "Otsu's threshold"}},
    {"adaptive", {adaptive, "a box filter of this size"}},
    {"composite", {composite}},
    {"denoise", {denoise}},
};

cv::GCompileArgs fluid_arguments(const Job& job, const Recipe& recipe, const Graph& graph) {
  cv::GKernelPackage kernels = g::combine(g::core::fluid::kernels(), g::imgproc::fluid::kernels());
  if (recipe.build == adaptive) kernels.remove<g::imgproc::GBlur>();
  if (!recipe.lacks.empty()) return cv::compile_args(kernels);

  cv::GCompileArgs arguments = cv::compile_args(g::use_only{kernels});
  // Fluid takes threads only for a graph that is one island, and only when it is given a band of rows for each.
  constexpr int least_rows = 32;
  const int rows = graph.out.rows;
  if (job.threads > 1 && graph.outputs.size() == 1 && rows >= least_rows * job.threads) {
    cv::GFluidParallelOutputRois bands;
    for (int band = 0; band < job.threads; ++band) {
      const cv::Point start(0, rows * band / job.threads);
      const cv::Point end(graph.out.cols, rows * (band + 1) / job.threads);
      bands.parallel_rois.push_back({{cv::Rect(start, end)}});
    }
    const auto in_parallel = [](std::size_t count, const std::function<void(std::size_t)>& run) {
      cv::parallel_for_({0, static_cast<int>(count)}, [&](const cv::Range& range) {
        for (int band = range.start; band < range.end; ++band) run(band);
      });
    };
    arguments.emplace_back(std::move(bands));
    arguments.emplace_back(cv::GFluidParallelFor{in_parallel});
  }
  return arguments;
}

Contestant contestant(const Job& job, const Recipe& recipe, bool fluid) {
  Contestant made{fluid ? "Fluid" : "G-API", fluid ? recipe.lacks : ""};
  if (fluid && recipe.lacks_all) return made;
  const auto graph = std::make_shared<Graph>(job);
  recipe.build(*graph);
  const auto compiled = std::make_shared<cv::GCompiled>();
  made.prepare = [=, &job] {
    *compiled =
        cv::GComputation(graph->sources, graph->results)
            .compile(cv::descrs_of(graph->inputs), fluid ? fluid_arguments(job, recipe, *graph) : cv::GCompileArgs{});
  };
  made.call = [=, &job] {
    if (job.allocating) graph->outputs.front() = cv::Mat();
    cv::GRunArgsP outputs;
    outputs.reserve(graph->outputs.size());
    for (cv::Mat& output : graph->outputs) outputs.emplace_back(&output);
    (*compiled)(cv::GRunArgs(graph->inputs.begin(), graph->inputs.end()), std::move(outputs));
  };
  made.outputs = [=, &job] {
    if (job.allocating) graph->out = graph->outputs.front();
    return graph->elements();
  };
  return made;
}

}

std::vector<Contestant> gapi_contestants(const Job& job) {
  const auto found = recipes.find(job.name);
  if (found == recipes.end()) return {};
  return {contestant(job, found->second, false), contestant(job, found->second, true)};
}

}  // namespace bench
