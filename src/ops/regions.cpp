#include "skerry/ops/regions.hpp"

#include "core/fail.hpp"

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

const Op& to_regions_op = define_op({
    .name = "to_regions",
    .doc = "A list of regions from rows of boxes, or one region from a lone box. They are neither clipped nor dropped.",
    .ports = {{.doc = "A tensor whose rows are x1, y1, x2, y2, and optionally score and class."}},
    .infer = infer_to_regions,
});

const Op& pick_op = define_op({
    .name = "pick",
    .doc = "One entry of a list, such as the best region. Where the list is too short, the step is skipped.",
    .ports = {{.doc = "A list.", .whole = true}},
    .params = {{.name = "index", .kind = ParamKind::integer, .doc = "Counts from 0.", .fallback = 0, .min = 0}},
    .infer =
        [](const Operation& operation) {
          if (!operation.inputs[0].is_list()) refuse("it takes a list");
          return operation.inputs[0].entry();
        },
});

const Op& align_op = define_op({
    .name = "align",
    .doc = "Regions grown and turned about their centres.",
    .ports = {{.doc = "Regions."}},
    .params = {{.name = "scale", .doc = "Multiplies both sides.", .fallback = 1, .min = 0},
               {.name = "square",
                .kind = ParamKind::flag,
                .doc = "Makes both sides as long as the longer.",
                .fallback = false},
               {.name = "level",
                .kind = ParamKind::integers,
                .doc = "[i, j]: turns the region so that its x axis runs from its point i to its point j.",
                .optional = true,
                .min = 0}},
    .infer =
        [](const Operation& operation) {
          if (operation.params.has("level")) {
            const std::vector<double>& level = operation.params.numbers("level");
            if (level.size() != 2 || level[0] == level[1]) refuse("'level' takes two different points, as in [0, 1]");
          }
          return region_to_region(operation);
        },
});

const Op& around_op = define_op({
    .name = "around",
    .doc = "A square round one point of each region, turned as the region is.",
    .ports = {{.doc = "Regions with points."}},
    .params =
        {{.name = "point", .kind = ParamKind::integer, .doc = "Counts from 0.", .min = 0},
         {.name = "scale", .doc = "The square's side, as a share of the region's width.", .fallback = 1, .min = 0}},
    .infer = region_to_region,
});

}

Value to_regions(Value boxes) { return step("to_regions", {boxes}); }

Value pick(Value list, int index) { return step("pick", {list}, {{"index", index}}); }

Value align(Value regions, const AlignOptions& options) {
  Params params{{"scale", options.scale}, {"square", options.square}};
  if (options.level) params.set("level", std::vector<double>(options.level->begin(), options.level->end()));
  return step("align", {regions}, params);
}

Value around(Value regions, const AroundOptions& options) {
  return step("around", {regions}, {{"point", options.point}, {"scale", options.scale}});
}

}
