// Rotated rectangles from contours, and the order of regions: the steps between a text detector and its recogniser.
#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"

namespace skerry {
namespace {

Type region_type(const Operation& operation) {
  expect_region(operation, 0);
  return Type::region();
}

const Op& min_area_rect_op = define_shadowable_op({
    .name = "min_area_rect",
    .doc = "Fits the rotated rectangle of least area round each region's mask or points, which it then drops. The "
           "rectangle's width is the side that is nearest to level. Points on one line give an empty entry.",
    .ports = {{.doc = "Regions, such as find_contours or find_components gives."}},
    .infer = region_type,
    .may_skip = true,
});

Type infer_score_by_mean(const Operation& operation) {
  const Type& image = image_input(operation, 1);
  if (image.format().channels != 1) refuse("'image' takes one channel; use extract_channel, or convert_color to gray");
  expect_pixel_dtype(image);
  return region_type(operation);
}

const Op& score_by_mean_op = define_shadowable_op({
    .name = "score_by_mean",
    .doc = "Sets each region's score to the mean of the pixels whose centres lie in it or on its outline. A region "
           "that holds none scores 0.",
    .ports = {{.doc = "Regions."}, {.name = "image", .doc = "An image of one channel, such as a probability map."}},
    .infer = infer_score_by_mean,
    .lower = [](const Operation& operation,
                std::span<const Value> inputs) { return converted(operation, inputs, as_regions, as_picture); },
});

const Op& grow_regions_op = define_shadowable_op({
    .name = "grow_regions",
    .doc = "Moves each side of a region outwards by the same distance, and drops its mask. A region that shrinks to "
           "nothing gives an empty entry.",
    .ports = {{.doc = "Regions."}},
    .params = {{.name = "pixels", .doc = "The distance. A negative one shrinks the region.", .fallback = 0},
               {.name = "ratio",
                .doc = "Adds this many times area / perimeter to the distance: the unclip ratio of DB text detectors.",
                .fallback = 0}},
    .infer = region_type,
    .lower = lower_to_regions,
    .may_skip = true,
});

Type infer_turn_regions(const Operation& operation) {
  const int degrees = operation.params.integer("degrees");
  if (degrees % 90 != 0) refuse("{} degrees is not a multiple of 90; use align for other angles", degrees);
  if (operation.inputs.size() > 1) {
    const Type& condition = operation.inputs[1];
    if (condition.kind() != Kind::tensor || (condition.shape().known() && condition.shape().elements() != 1))
      refuse("'if' takes one number for each region, not {}", to_string(condition));
  }
  return region_type(operation);
}

const Op& turn_regions_op = define_shadowable_op({
    .name = "turn_regions",
    .doc = "Changes which side of a region is its top, so that a model or crop_each sees sideways or upside-down "
           "things upright. It covers the same area, and drops its mask if it turns.",
    .ports = {{.doc = "Regions."},
              {.name = "if", .doc = "A number for each region. Those with 0 stay as they are.", .min = 0}},
    .params = {{.name = "degrees",
                .kind = ParamKind::integer,
                .doc = "A multiple of 90, clockwise. With 90, the right side becomes the top.",
                .min = -360,
                .max = 360},
               {.name = "taller_than",
                .doc = "Turns only the regions whose height is at least this many times their width.",
                .optional = true,
                .min = 0}},
    .infer = infer_turn_regions,
    .lower = lower_to_regions,
});

const Op& sort_regions_op = define_shadowable_op({
    .name = "sort_regions",
    .doc = "Sorts regions. Equal ones keep their order, those that lack the attribute come last, and empty entries "
           "are dropped.",
    .ports = {{.doc = "Regions.", .whole = true}},
    .params = {{.name = "by",
                .kind = ParamKind::text,
                .doc = "Score, area, width and height put the greatest first; the centre's x and y, class and id the "
                       "least. `reading` goes line by line and from left to right, also on a tilted page. `top_left` "
                       "is PaddleOCR's order: by the top left corner, downwards, and rightwards within 10 pixels.",
                .fallback = "score",
                .choices = {"score", "area", "width", "height", "x", "y", "class", "id", "reading", "top_left"}},
               {.name = "reverse", .kind = ParamKind::flag, .doc = "Sorts the other way.", .fallback = false}},
    .infer = [](const Operation& operation) { return Type::list(region_type(operation)); },
    .lower = lower_to_regions,
});

}
}
