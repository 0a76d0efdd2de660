// Ops that make, choose and reshape regions.
#include "skerry/ops/regions.hpp"

#include <algorithm>
#include <set>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"

namespace skerry {
namespace {

Type infer_to_regions(const Operation& operation) {
  const Type& boxes = operation.inputs[0];
  const Shape& shape = boxes.shape();
  const std::int64_t columns = shape.empty() ? 0 : shape[shape.size() - 1];
  if (boxes.kind() != Kind::tensor || (columns != any_size && (columns < 4 || columns > 6)))
    refuse("it takes rows of x1, y1, x2, y2, which a score and a class may follow");
  return shape.size() == 1 ? Type::region() : Type::list(Type::region());
}

Type region_to_region(const Operation& operation) {
  if (operation.inputs[0].kind() != Kind::region) refuse("it takes regions, such as detect or to_points gives");
  return Type::region();
}

Param level_param() {
  return {.name = "level",
          .kind = ParamKind::integers,
          .doc =
              "[i, j]: rotates the region so that its x axis runs from its point i to its point j, such as from eye "
              "to eye. With more points, it runs from the first to the mean of the others.",
          .optional = true,
          .min = 0};
}

Param angle_param() {
  return {.name = "angle",
          .doc =
              "Where the line of `level` is to point in the region, in degrees anticlockwise from its x axis. With "
              "90 it points up, as from the wrist to the fingers.",
          .optional = true};
}

Type infer_levelled(const Operation& operation) {
  if (operation.params.has("level")) {
    const std::vector<double>& level = operation.params.numbers("level");
    if (level.size() < 2 || std::ranges::count(level, level[0]) > 1)
      refuse("'level' takes two different points, as in [0, 1], or one and then several others");
  } else if (operation.params.has("angle")) {
    refuse("'angle' is that of the line between two points; name them as 'level'");
  }
  return region_to_region(operation);
}

Type infer_align(const Operation& operation) {
  const Params& params = operation.params;
  if (params.has("shift") && params.numbers("shift").size() != 2) refuse("'shift' takes [x, y], as in [0, -0.5]");
  if (params.has("aspect") && params.flag("square")) refuse("'square' is an 'aspect' of 1; give only one of them");
  return infer_levelled(operation);
}

const Op& to_regions_op = define_op({
    .name = "to_regions",
    .doc = "Converts rows of boxes to a list of regions, or a single box to one region. They are neither clipped nor "
           "filtered.",
    .ports = {{.doc = "A tensor whose rows are x1, y1, x2, y2, and optionally score and class."}},
    .infer = infer_to_regions,
});

const Op& pick_op = define_op({
    .name = "pick",
    .doc =
        "Takes one entry of a list by its index, such as the best detection. It is skipped if the list is too short.",
    .ports = {{.doc = "A list.", .whole = true, .entries = Entries::forwarded}},
    .params = {{.name = "index", .kind = ParamKind::integer, .doc = "The index, from 0.", .fallback = 0, .min = 0}},
    .infer =
        [](const Operation& operation) {
          if (!operation.inputs[0].is_list()) refuse("it takes a list");
          return operation.inputs[0].entry();
        },
    .may_skip = true,
});

const Op& align_op = define_op({
    .name = "align",
    .doc = "Rotates regions, shifts them, and scales them about their centres.",
    .ports = {{.doc = "Regions."}},
    .params = {{.name = "scale", .doc = "The scale factor of both sides.", .fallback = 1, .min = 0},
               {.name = "square",
                .kind = ParamKind::flag,
                .doc = "Extends the shorter side, to make a square.",
                .fallback = false},
               level_param(),
               angle_param(),
               {.name = "shift",
                .kind = ParamKind::numbers,
                .doc = "[x, y]: moves the centre along the rotated axes, by these fractions of the width and height "
                       "that the region had.",
                .optional = true},
               {.name = "aspect",
                .doc = "Extends one side, so that the width is this many times the height.",
                .optional = true,
                .min = 0.001,
                .max = 1000}},
    .infer = infer_align,
    .lower = lower_to_regions,
});

const Op& enclose_op = define_shadowable_op({
    .name = "enclose",
    .doc = "Makes each region the smallest rectangle round its own points. It is upright, unless `level` rotates it. "
           "Points that span no area give an empty entry.",
    .ports = {{.doc = "Regions with points."}},
    .params = {{.name = "points",
                .kind = ParamKind::integers,
                .doc = "The indices of the points to enclose. The default is all.",
                .optional = true,
                .min = 0},
               {.name = "score", .doc = "Leaves out the points whose score is below this.", .optional = true},
               level_param(),
               angle_param()},
    .infer = infer_levelled,
    .may_skip = true,
});

const Op& keep_points_op = define_shadowable_op({
    .name = "keep_points",
    .doc = "Keeps some of each region's points, with their depths and scores.",
    .ports = {{.doc = "Regions with points."}},
    .params = {{.name = "points", .kind = ParamKind::integers, .doc = "Their indices, in the order wanted.", .min = 0}},
    .infer = region_to_region,
});

const Op& around_op = define_op({
    .name = "around",
    .doc = "Makes a square region centred on one keypoint of each region, with that region's rotation.",
    .ports = {{.doc = "Regions with points."}},
    .params =
        {{.name = "point", .kind = ParamKind::integer, .doc = "The point's index, from 0.", .min = 0},
         {.name = "scale", .doc = "The square's side, as a fraction of the region's width.", .fallback = 1, .min = 0},
         {.name = "through",
          .kind = ParamKind::integer,
          .doc = "A second point. The diameter of the circle through it stands in for the region's width.",
          .optional = true,
          .min = 0}},
    .infer = region_to_region,
    .may_skip = true,
});

const Op& rectify_op = define_op({
    .name = "rectify",
    .doc = "Perspective rectification: makes four of each region's points its corners, so that a model or crop_each "
           "sees it head-on. Points that form no convex quadrilateral give an empty entry.",
    .ports = {{.doc = "Regions with points."}},
    .params = {{.name = "points",
                .kind = ParamKind::integers,
                .doc = "Which points are the top left, top right, bottom right and bottom left corners.",
                .fallback = std::vector<double>{0, 1, 2, 3},
                .min = 0}},
    .infer =
        [](const Operation& operation) {
          const std::vector<double>& points = operation.params.numbers("points");
          if (points.size() != 4 || std::set(points.begin(), points.end()).size() != 4)
            refuse("'points' takes four different points, as in [0, 1, 2, 3]");
          return region_to_region(operation);
        },
    .may_skip = true,
});

const Op& align_to_template_op = define_op({
    .name = "align_to_template",
    .doc =
        "Aligns regions to a template of keypoints by a least-squares similarity transform, as for face recognition.",
    .ports = {{.doc = "Regions with as many points as the template has."}},
    .params = {{.name = "points", .kind = ParamKind::tensor, .doc = "The template, as rows of x, y."},
               {.name = "size",
                .kind = ParamKind::size,
                .doc = "The size of the image that the template's coordinates refer to."}},
    .infer =
        [](const Operation& operation) {
          const Shape& shape = operation.params.tensor("points").shape();
          if (shape.size() != 2 || shape[0] < 2 || shape[1] != 2)
            refuse("'points' takes two or more rows of x, y, as in [[38, 52], [74, 52]]");
          return region_to_region(operation);
        },
    .may_skip = true,
});

const Op& tiles_op = define_op({
    .name = "tiles",
    .doc =
        "Cuts an image into overlapping tiles, row by row, for sliced inference. Give them to detect as its `regions`.",
    .ports = {{.doc = "An image."}},
    .params = {{.name = "size",
                .kind = ParamKind::size,
                .doc = "The size of a tile. It shrinks to that of a smaller image."},
               {.name = "overlap",
                .doc = "The minimum overlap of neighbouring tiles, as a fraction of a tile's side.",
                .fallback = TileOptions{}.overlap,
                .min = 0,
                .max = 0.9},
               {.name = "whole",
                .kind = ParamKind::flag,
                .doc = "Adds the whole image as a last tile, for objects that are larger than a tile.",
                .fallback = false}},
    .infer =
        [](const Operation& operation) {
          image_input(operation);
          return Type::list(Type::region());
        },
    .lower = [](const Operation& operation,
                std::span<const Value> inputs) { return converted(operation, inputs, as_picture); },
});

const Op& merge_tiles_op = define_op({
    .name = "merge_tiles",
    .doc = "Merges the detections from overlapping tiles, so that each object appears once, highest score first. An "
           "object that no tile shows whole gets the bounding box of its parts.",
    .ports = {{.doc = "Regions from detect.", .whole = true},
              {.name = "tiles", .doc = "The `regions` of that step.", .whole = true}},
    .params = {{.name = "overlap",
                .doc = "Boxes of one class from two tiles are merged if their intersection over the smaller box, "
                       "within the area that both tiles cover, is above this.",
                .fallback = 0.5,
                .min = 0,
                .max = 1}},
    .infer =
        [](const Operation& operation) {
          expect_region(operation, 1);
          return Type::list(region_to_region(operation));
        },
});

}

Value to_regions(Value boxes) { return step("to_regions", {boxes}); }

Value pick(Value list, int index) { return step("pick", {list}, {{"index", index}}); }

Value align(Value regions, const AlignOptions& options) {
  Params params{{"scale", options.scale}, {"square", options.square}};
  if (options.level) {
    std::vector<double> level(options.level->begin(), options.level->end());
    level.insert(level.end(), options.more_level.begin(), options.more_level.end());
    params.set("level", level);
  }
  if (options.shift) params.set("shift", std::vector<double>(options.shift->begin(), options.shift->end()));
  params.set("angle", options.angle).set("aspect", options.aspect);
  return step("align", {regions}, params);
}

Value around(Value regions, const AroundOptions& options) {
  return step("around", {regions}, {{"point", options.point}, {"scale", options.scale}, {"through", options.through}});
}

Value rectify(Value regions, std::array<int, 4> points) {
  return step("rectify", {regions}, {{"points", std::vector<double>(points.begin(), points.end())}});
}

Value align_to_template(Value regions, const std::vector<Point>& points, Size size) {
  std::vector<double> numbers;
  for (const Point point : points) numbers.insert(numbers.end(), {point.x, point.y});
  return step("align_to_template", {regions},
              {{"points", Tensor::of(DType::f64, {std::ssize(points), 2}, numbers)}, {"size", size}});
}

Value tiles(Value image, const TileOptions& options) {
  return step("tiles", {image}, {{"size", options.size}, {"overlap", options.overlap}, {"whole", options.whole}});
}

Value merge_tiles(Value regions, Value tiles, double overlap) {
  return step("merge_tiles", {regions, {"tiles", tiles}}, {{"overlap", overlap}});
}

}
