// Models, and the steps of regions.yaml from the ops' functions and their options.
#include <fstream>
#include <iterator>

#include "check.hpp"

namespace {

using enum sk::DType;

sk::Value row(double a, double b) { return sk::constant(sk::Tensor::of(f32, {1, 2}, {a, b})); }

void use_models() {
  const sk::Model pair = sk::load_model("inputs/pair.onnx");
  check(pair->path == "inputs/pair.onnx" && pair->engine == "openvino" && pair->options.name == "pair");
  const sk::ModelPort& port = pair->info.inputs.at(1);
  check(port.name == "b" && port.type == sk::Type::tensor(f32, {1, 2}) && port.aliases.empty());
  check(pair->info.outputs.size() == 2 && !pair->info.metadata.contains("task") &&
        pair->info.faster_precision != "f32");
  check(sk::Params{{"model", pair}}.model("model") == pair && pair->options != sk::ModelOptions{.batch = 9});

  std::ifstream file("inputs/pair.onnx", std::ios::binary);
  const std::string bytes{std::istreambuf_iterator<char>(file), {}};
  const sk::Model in_memory = sk::load_model(sk::ModelBytes{.model = std::as_bytes(std::span(bytes)), .weights = {}});
  sk::export_model(pair, scratch("pair.exported"));
  for (const sk::Model& model : {pair, in_memory, sk::load_model(scratch("pair.exported"))}) {
    const sk::Value difference = sk::infer(model, {row(5, 7), row(1, 2)})["difference"];
    const sk::Value lists = sk::split_batch(sk::constant(sk::Tensor::of(f32, {3, 2}, {4})));
    const sk::Value sums = sk::join_batch(sk::infer_each(model, sk::ModelInputs(std::vector{lists, lists}))["sum"]);
    const sk::Result result = sk::compile({{}, {difference, sums}})({});
    check(result[difference].tensor().numbers() == std::vector<double>{4, 5});
    check(result[sums].tensor() == sk::Tensor::of(f32, {3, 2}, {8}));
  }
}

void use_steps() {
  const sk::Params colours = sk::TensorOptions{.color = sk::Color::bgr, .scale = {1.0 / 255}}.params();
  const sk::Model finder = sk::load_model("inputs/finder.onnx", {.name = "pets",
                                                                 .engine = "openvino",
                                                                 .device = "CPU",
                                                                 .mode = sk::RequestMode::sync,
                                                                 .precision = "f32",
                                                                 .labels = {"cat", "dog"},
                                                                 .input = colours});
  const sk::Model means = sk::load_model("inputs/means.onnx", {.mode = sk::RequestMode::async,
                                                               .requests = 2,
                                                               .batch = 2,
                                                               .config = {{"ENABLE_CPU_PINNING", "NO"}},
                                                               .labels = sk::read_labels("inputs/colours.txt"),
                                                               .input = colours,
                                                               .inputs = {{"image", {{"interpolation", "linear"}}}}});
  const sk::Model copy = sk::load_model("inputs/copy.onnx", {.mode = sk::RequestMode::automatic,
                                                             .labels = {"a", "b", "c"},
                                                             .input = {{"color", "gray"}, {"scale", 1.0 / 255}},
                                                             .reshape = {{"image", {1, 1, 4, 6}}}});

  const sk::Value frame = sk::input("frame");
  const sk::Value zone = sk::input("zone", sk::Type::tensor(f32, {4}));
  const sk::Value bgr = sk::convert_color(frame, sk::Color::bgr);
  const sk::Value gray = sk::convert_color(bgr, sk::Color::gray).on("opencv");
  const sk::Value bright = sk::threshold(gray, {.value = 180}).in_island("spot");
  const sk::Value found = sk::detect(
      finder, bgr, {.decoder = "boxes", .score = 0.5, .iou = 0.4, .merge = "weighted", .agnostic = true, .limit = 5});
  const sk::Value tiles = sk::tiles(bgr, sk::TileOptions{.size = {20, 24}, .overlap = 0.25, .whole = true});
  const sk::Value in_tiles = sk::detect(finder, bgr, {.decoder = "boxes", .classes = {1}, .regions = tiles});
  const sk::Value colour =
      sk::classify(means, bgr, sk::ClassifyOptions{.softmax = true, .top = 2, .output = "means", .regions = found});
  const sk::Value each = sk::infer_each(means, bgr, found);
  const sk::Value copied = sk::infer(copy, bgr);
  const sk::Value matte = sk::to_mask(copied, sk::MaskOptions{.channel = 0, .layout = "nchw"});
  const sk::Value contours = sk::find_contours(bright, sk::ContourOptions{.inner = true, .min_area = 9});
  const sk::Value tracks = sk::track(found, sk::TrackOptions{.lifetime = 2, .hold = 0.5});
  const sk::Value line = sk::constant(sk::Tensor::of(f64, {1, 4}, {12, 24, 12, 0}));
  const sk::FilterRegionsOptions cats{.labels = {"cat"}, .score = 0.7, .min_size = {{4, 4}}, .max_size = {{20, 20}}};
  const sk::DrawOptions style{
      .text = colour, .boxes = true, .labels = false, .links = {{0, 1}}, .color = sk::Rgb{255, 0, 0}, .thickness = 1};
  const sk::Value lined = sk::draw_lines(sk::draw(bgr, {found, matte}, style), contours,
                                         sk::LineOptions{.closed = true, .color = {{0, 255, 0}}, .thickness = 2});

  check_same_as_file(
      "regions.yaml", {frame, zone},
      {
          {"found", found},
          {"dogs", sk::detect(finder, bgr, sk::DetectOptions{.decoder = "boxes", .labels = {"dog"}, .every = 2})},
          {"own", sk::detect(finder, bgr, {.decoder = "first_row"})},
          {"merged", sk::merge_tiles(in_tiles, tiles, 0.3)},
          {"colour", colour},
          {"part", sk::infer(means, bgr, sk::Box{0, 0, 16, 12})},
          {"rows", sk::split_batch(sk::join_batch(each))},
          {"paired", sk::infer(sk::load_model("inputs/pair.onnx"), {{"b", row(1, 2)}, {"a", row(10, 30)}})},
          {"marks", sk::to_points(each, sk::PointsOptions{.values = 3, .units = "fraction", .third = "score"})},
          {"matte_mean", sk::reduce_mean(matte)},
          {"text", sk::ctc(copied, sk::CtcOptions{.blank = "last", .softmax = true})},
          {"blobs", sk::find_components(bright, sk::ComponentOptions{.connectivity = 4, .min_area = 9})},
          {"fixed", sk::to_regions(zone)},
          {"aligned", sk::align(contours, sk::AlignOptions{.scale = 1.5, .square = true, .level = {{0, 2}}})},
          {"around", sk::around(contours, sk::AroundOptions{.point = 1, .scale = 0.5})},
          {"rectified", sk::rectify(contours, {0, 3, 2, 1})},
          {"fitted", sk::align_to_template(contours, {{2, 2}, {2, 8}, {8, 8}, {8, 2}}, {10, 10})},
          {"cats", sk::filter_regions(found, cats)},
          {"inside", sk::in_zone(found, zone, "center")},
          {"crop_means", sk::reduce_mean(sk::crop_each(bgr, contours))},
          {"sampled", sk::to_tensor(bgr, sk::pick(found, 1), {.size = {{2, 2}}, .color = sk::Color::gray})},
          {"old", sk::filter_regions(tracks, {.classes = {0, 1}, .min_age = 0.25})},
          {"new", sk::first_seen(tracks)},
          {"crossed",
           sk::crossings(sk::track(contours), line, sk::CrossingOptions{.anchor = "center", .margin = 0.01})},
          {"count", sk::step("count", {found}, {{"step", 10}})},
          {"window_mean", sk::reduce_mean(sk::step("window", {gray}, {{"left", 4}}))},
          {"picture", sk::pixelate_regions(sk::blur_regions(lined, found, 2), contours, 1)},
      },
      sk::Tensor::of(f32, {4}, {0, 0, 16, 24}));
}

}

void use_region_ops() {
  use_models();
  use_steps();
}
