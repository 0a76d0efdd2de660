// Ops that map a model's output back to the frame. Each lowers to a kernel that is given the model's view of it.
#include "ops/readouts.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/image_uses.hpp"
#include "core/node.hpp"
#include "ops/model_call.hpp"
#include "ops/model_view.hpp"
#include "skerry/ops/inference.hpp"

namespace skerry {
namespace {

ModelView checked_view(const Value& output) {
  const Type& type = output.type();
  if (type.kind() == Kind::record)
    refuse("it takes one output, but is given {}; pick one as STEP.NAME", to_string(type));
  if (type.kind() != Kind::tensor) refuse("it takes an output of infer or infer_each, not {}", to_string(type));
  std::optional<ModelView> view = trace_view(output);
  if (!view) refuse("its input has no place in a frame; give it the output of a model that is fed an image");
  return *view;
}

Port frame_port() { return {.name = "frame", .doc = "The frame that the model looked at."}; }
Port place_port() { return {.name = "place", .doc = "Where the model's input lies in the frame."}; }

std::vector<Param> points_params() {
  return {
      {.name = "values",
       .kind = ParamKind::integer,
       .doc = "The number of values for each point; x and y come first.",
       .fallback = 2,
       .min = 2},
      {.name = "units",
       .kind = ParamKind::text,
       .doc = "Whether coordinates are pixels of the model's input, or normalised to 0..1.",
       .fallback = "pixels",
       .choices = {"pixels", "fraction"}},
      {.name = "third",
       .kind = ParamKind::text,
       .doc = "What a point's third number is. A depth is scaled as x is.",
       .fallback = "depth",
       .choices = {"depth", "score"}},
      {.name = "order",
       .kind = ParamKind::text,
       .doc = "The order of a point's first two numbers. The default is x, y.",
       .optional = true,
       .choices = {"xy", "yx"}},
      {.name = "sigmoid",
       .kind = ParamKind::flag,
       .doc = "Applies a sigmoid to the scores, to turn logits into probabilities.",
       .optional = true},
  };
}

std::vector<Param> heatmap_params() {
  return {
      {.name = "heatmaps",
       .kind = ParamKind::text,
       .doc = "The output is a heat map for each point, in this layout. A point is its map's peak, refined between the "
              "cells by a parabola, and its score is the peak's value.",
       .optional = true,
       .choices = {"nchw", "nhwc"}},
      {.name = "corner",
       .kind = ParamKind::flag,
       .doc = "A heat map's cell stands for its top left corner, as in SimpleBaseline and HRNet, and not its centre.",
       .optional = true},
  };
}

/// Turns heat maps into rows of x, y, score, and their parameters into those that read such rows.
Value peaks_of(const Value& heatmaps, Params& params) {
  if (params.integer("values") != 2 || params.has("order"))
    refuse("'values' and 'order' describe coordinates; with 'heatmaps', leave them out");
  Value peaks =
      step("skerry:heatmap_peaks", {heatmaps}, {{"heatmaps", params["heatmaps"]}, {"corner", params["corner"]}});
  params.set("heatmaps", {}).set("corner", {}).set("values", 3).set("units", "fraction").set("third", "score");
  return peaks;
}

std::optional<Value> lower_to_points(const Operation& operation, std::span<const Value> inputs) {
  const ModelView view = checked_view(inputs[0]);
  Params params = operation.params;
  const Value numbers = params.has("heatmaps") ? peaks_of(view.value, params) : view.value;
  if (params.has("corner")) refuse("'corner' describes heat maps; give their layout as 'heatmaps'");
  if (params["sigmoid"] == true && (params.integer("values") < 3 || params.text("third") != "score"))
    refuse("'sigmoid' is for the points' scores; give `values: 3` or more, and `third: score`");
  std::vector<Argument> arguments{numbers, {"frame", view.frame}, {"place", view.place}};
  if (view.region) arguments.emplace_back("region", *view.region);
  if (view.picture) arguments.emplace_back("picture", *view.picture);
  return step("place_points", std::move(arguments), params.set("size", view.size));
}

Type infer_place_points(const Operation& operation) {
  check_point_count(operation.inputs[0].shape(), operation.params.integer("values"));
  return Type::region();
}

std::vector<Param> mask_params() {
  return {
      {.name = "channel",
       .kind = ParamKind::integer,
       .doc = "The channel to take, if there are several.",
       .optional = true,
       .min = 0},
      {.name = "layout",
       .kind = ParamKind::text,
       .doc = "The order of the output's axes. The default is that of the model's input, unless only the other order "
              "gives a mask of the input's aspect ratio.",
       .optional = true,
       .choices = {"nchw", "nhwc"}},
  };
}

/// The order of the model's input, unless the output's shape speaks against it.
std::string mask_layout(const Shape& shape, const ModelView& view) {
  const std::size_t rank = shape.size();
  // An axis of 1 is the channel, whichever end it is at.
  if (rank < 3 || shape[rank - 3] == 1) return "nchw";
  if (shape[rank - 1] == 1) return "nhwc";
  const std::string other = view.layout == "nchw" ? "nhwc" : "nchw";
  if (!shape.known() || !view.size.given())
    return picture_axes(shape, view.layout).channels == any_size && picture_axes(shape, other).channels != any_size
               ? other
               : view.layout;
  const Size input = Params{{"size", view.size}}.size("size");
  const auto distortion = [&](const std::string& layout) {
    const Size size = picture_axes(shape, layout).size;
    const double ratio = 1.0 * size.width * input.height / size.height / input.width;
    return std::max(ratio, 1 / ratio);
  };
  return distortion(view.layout) > 2 && distortion(other) < 1.25 ? other : view.layout;
}

std::optional<Value> lower_to_mask(const Operation& operation, std::span<const Value> inputs) {
  const ModelView view = mask_view(inputs[0], operation.params);
  std::vector<Argument> arguments{view.value, {"frame", view.frame}, {"place", view.place}};
  if (view.region) arguments.emplace_back("region", *view.region);
  return step("place_mask", std::move(arguments), Params(operation.params).set("layout", view.layout));
}

Type infer_place_mask(const Operation& operation) {
  mask_axes(operation.inputs[0].shape(), operation.params);
  return Type::image(PixelFormat::of(Color::gray, DType::f32), operation.inputs[1].size());
}

std::vector<Param> ctc_params() {
  return {{.name = "blank",
           .kind = ParamKind::text,
           .doc = "The position of the CTC blank among the classes.",
           .fallback = "first",
           .choices = {"first", "last"}},
          {.name = "softmax",
           .kind = ParamKind::flag,
           .doc = "Applies softmax, to turn logits into probabilities.",
           .fallback = false}};
}

std::optional<Value> lower_ctc(const Operation& operation, std::span<const Value> inputs) {
  const ModelView view = checked_view(inputs[0]);
  if (!view.model) refuse("it takes the output of one text recognition model; give it an infer_each step");
  std::vector<Argument> arguments{view.value, {"frame", view.frame}};
  if (view.region) arguments.emplace_back("region", *view.region);
  return step("place_text", std::move(arguments), Params(operation.params).set("model", view.model));
}

const Op& ctc_op = define_op({
    .name = "ctc",
    .doc = "Greedy CTC decoding, for text recognition. Gives the regions that the model was run on, with the text as "
           "their label, and the mean of its characters' scores as their score. The model's `labels` are the character "
           "dictionary.",
    .ports = {{.doc = "An output of infer_each or infer, of time steps x classes or classes x time steps."}},
    .params = ctc_params(),
    .lower = lower_ctc,
});

const Op& place_text_op = define_op({
    .name = "place_text",
    .doc = "Reads a text network's output into a region's label.",
    .ports = {{}, frame_port(), {.name = "region", .doc = "Gets the text.", .min = 0}},
    .params =
        [] {
          std::vector<Param> params = ctc_params();
          params.push_back(model_param());
          return params;
        }(),
    .infer =
        [](const Operation& operation) {
          text_axes(operation.inputs[0].shape(), *operation.params.model("model"));
          return Type::region();
        },
    .internal = true,
});

const Op& to_points_op = define_op({
    .name = "to_points",
    .doc = "Maps a model's keypoints (landmarks) to the frame's pixels. Gives the regions that the model was run on, "
           "with those points.",
    .ports = {{.doc = "An output of infer_each or infer."}},
    .params =
        [] {
          std::vector<Param> params = points_params();
          std::ranges::copy(heatmap_params(), std::back_inserter(params));
          return params;
        }(),
    .lower = lower_to_points,
});

const Op& heatmap_peaks_op = define_shadowable_op({
    .name = "heatmap_peaks",
    .doc = "The peak of each heat map, as a row of x and y in fractions of the map, and its value.",
    .params = heatmap_params(),
    .infer =
        [](const Operation& operation) {
          return Type::tensor(DType::f32, {heatmap_axes(operation.inputs[0].shape(), operation.params).maps, 3});
        },
    .internal = true,
});

const Op& place_points_op = define_op({
    .name = "place_points",
    .doc = "Maps points from a model's input to the frame.",
    .ports =
        {{}, frame_port(), place_port(), {.name = "region", .doc = "Gets the points.", .min = 0}, view_picture_port()},
    .params =
        [] {
          std::vector<Param> params = points_params();
          params.push_back(view_size_param());
          return params;
        }(),
    .infer = infer_place_points,
    .internal = true,
});

const Op& to_mask_op = define_op({
    .name = "to_mask",
    .doc = "Maps a model's segmentation output to the frame. Gives one channel as an f32 image of the frame's size, "
           "resampled bilinearly. It is 0 outside the area that the model saw.",
    .ports = {{.doc = "An output of infer."}},
    .params = mask_params(),
    .lower = lower_to_mask,
});

const Op& place_mask_op = define_op({
    .name = "place_mask",
    .doc = "Resamples a channel from a model's input to the frame.",
    .ports = {{}, frame_port(), place_port(), {.name = "region", .doc = "Outside it, the mask is 0.", .min = 0}},
    .params = mask_params(),
    .infer = infer_place_mask,
    .internal = true,
    .geometry = Geometry::moved,
});

[[maybe_unused]] const bool frame_gives_size = add_size_port(place_text_op, "frame") &&
                                               add_size_port(place_points_op, "frame") &&
                                               add_size_port(place_mask_op, "frame");

}

void check_point_count(const Shape& shape, int values) {
  if (shape.known() && shape.elements() % values != 0)
    refuse("an output of {} does not divide into points of {} numbers; check 'values'", to_string(shape), values);
}

ModelView mask_view(const Value& output, const Params& params) {
  ModelView view = checked_view(output);
  view.layout = params.has("layout") ? params.text("layout") : mask_layout(output.type().shape(), view);
  return view;
}

Param mask_layout_param() { return mask_params()[1]; }

HeatmapAxes heatmap_axes(const Shape& shape, const Params& params) {
  const std::size_t rank = shape.size();
  if (rank < 3 || rank > 4 || (rank == 4 && shape[0] > 1) || shape.elements() == 0)
    refuse("heat maps are points x height x width or height x width x points, with a batch of 1 at most, not {}",
           to_string(shape));
  const auto [layout, size, maps] = picture_axes(shape, params.text("heatmaps"));
  if (layout == "nhwc") return {.size = size, .maps = maps, .map_stride = 1, .cell_stride = maps};
  return {.size = size, .maps = maps, .map_stride = std::int64_t{size.width} * size.height, .cell_stride = 1};
}

MaskAxes mask_axes(const Shape& shape, const Params& params) {
  const std::size_t rank = shape.size();
  const bool channels_last = params.text("layout") == "nhwc";
  if (rank < (channels_last ? 3U : 2U) || rank > 4 || (rank == 4 && shape[0] > 1) || shape.elements() == 0)
    refuse("a mask is height x width, with channels and a batch of 1 at most, but the output is {}", to_string(shape));

  const auto [layout, size, channels] = picture_axes(shape, params["layout"]);
  if (!params.has("channel") && channels > 1)
    refuse("the output, {}, has {} channels; choose one with 'channel'", to_string(shape), channels);
  const std::int64_t channel = params.has("channel") ? params.integer("channel") : 0;
  if (channels != any_size && channel >= channels)
    refuse("there is no channel {}: read as {}, the output, {}, has channels 0 to {}", channel, layout,
           to_string(shape), channels - 1);

  if (channels_last) return {.size = size, .first = channel, .step = channels};
  return {.size = size, .first = channel * size.width * size.height, .step = 1};
}

TextAxes text_axes(const Shape& shape, const ModelData& model) {
  const std::int64_t labels = std::ssize(model.options.labels);
  if (labels == 0)
    refuse("model '{}' has no dictionary; give it 'labels', with a character on each line", model.options.name);
  if (!shape.known()) return {};
  Shape axes;
  for (const std::int64_t length : shape)
    if (length != 1) axes.push_back(length);
  if (axes.size() == 1) axes = {1, axes[0]};
  const auto fits = [&](std::int64_t classes) { return classes >= labels && classes <= labels + 2; };
  if (axes.size() == 2 && fits(axes[1])) return {axes[0], axes[1], axes[1], 1};
  if (axes.size() == 2 && fits(axes[0])) return {axes[1], axes[0], 1, axes[1]};
  refuse(
      "the dictionary of model '{}' has {} characters, so it should give steps x {}, but it gives {}; check 'labels'",
      model.options.name, labels, labels + 1, to_string(shape));
}

Value ctc(Value output, const CtcOptions& options) {
  return step("ctc", {output}, {{"blank", options.blank}, {"softmax", options.softmax}});
}

Value to_points(Value output, const PointsOptions& options) {
  return step("to_points", {output},
              {{"values", options.values},
               {"units", options.units},
               {"third", options.third},
               {"order", options.order},
               {"sigmoid", options.sigmoid},
               {"heatmaps", options.heatmaps},
               {"corner", options.corner}});
}

Value to_mask(Value output, const MaskOptions& options) {
  return step("to_mask", {output}, {{"channel", options.channel}, {"layout", options.layout}});
}

}
