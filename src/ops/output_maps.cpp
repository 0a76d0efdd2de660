// Ops that bring a model's map back to the frame: the class of each pixel, or the regions that were found in it.
#include "core/fail.hpp"
#include "core/image_uses.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "ops/readouts.hpp"

namespace skerry {
namespace {

void check_map(const Type& output, const Params& params) {
  mask_axes(output.shape(), Params(params).set("channel", 0));
}

std::optional<Value> lower_to_class_map(const Operation& operation, std::span<const Value> inputs) {
  const ModelView view = mask_view(inputs[0], operation.params);
  std::vector<Argument> arguments{view.value, {"frame", view.frame}, {"place", view.place}};
  if (view.region) arguments.emplace_back("region", *view.region);
  return step("skerry:place_classes", std::move(arguments), {{"layout", view.layout}});
}

const Op& to_class_map_op = define_shadowable_op({
    .name = "to_class_map",
    .doc = "Maps a model's semantic segmentation to the frame. Gives the class of each pixel as an i32 image of the "
           "frame's size, with -1 outside the area that the model saw. Scores are resampled bilinearly before their "
           "argmax, and class numbers by nearest neighbour.",
    .ports = {{.doc = "An output of infer: a score for each class and pixel, or one channel of class numbers."}},
    .params = {mask_layout_param()},
    .lower = lower_to_class_map,
});

const Op& place_classes_op = define_shadowable_op({
    .name = "place_classes",
    .doc = "Resamples classes from a model's input to the frame.",
    .ports = {{}, {.name = "frame"}, {.name = "place"}, {.name = "region", .min = 0}},
    .params = {mask_layout_param()},
    .infer =
        [](const Operation& operation) {
          check_map(operation.inputs[0], operation.params);
          return Type::image(PixelFormat::of(Color::gray, DType::i32), operation.inputs[1].size());
        },
    .internal = true,
    .geometry = Geometry::moved,
});

std::optional<Value> lower_to_frame(const Operation& operation, std::span<const Value> inputs) {
  if (inputs[1].type().is_list()) refuse("'output' is a list; it takes the output of one run, as infer or pick gives");
  const ModelView view = mask_view(inputs[1], operation.params);
  return step("skerry:place_map_regions",
              {as_regions(inputs[0]), {"output", view.value}, {"frame", view.frame}, {"place", view.place}},
              {{"layout", view.layout}});
}

const Op& to_frame_op = define_shadowable_op({
    .name = "to_frame",
    .doc = "Maps regions from the pixels of a model's output, such as the contours of a text detector's map, to those "
           "of the frame. They are not clipped.",
    .ports = {{.doc = "Regions that were found in a picture of the output's size, as to_image gives."},
              {.name = "output", .doc = "That output of infer."}},
    .params = {mask_layout_param()},
    .lower = lower_to_frame,
});

const Op& place_map_regions_op = define_shadowable_op({
    .name = "place_map_regions",
    .doc = "Maps regions from a model's output to the frame.",
    .ports = {{}, {.name = "output"}, {.name = "frame"}, {.name = "place"}},
    .params = {mask_layout_param()},
    .infer =
        [](const Operation& operation) {
          expect_region(operation, 0);
          check_map(operation.inputs[1], operation.params);
          return Type::region();
        },
    .internal = true,
});

[[maybe_unused]] const bool frame_gives_size =
    add_size_port(place_classes_op, "frame") && add_size_port(place_map_regions_op, "frame");

}
}
