// Ops that keep some of a list's entries: by a mask or by indices, and by non-maximum suppression.
#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"

namespace skerry {
namespace {

Type infer_take(const Operation& operation) {
  const Type& list = operation.inputs[0];
  const Type& at = operation.inputs[1];
  if (list.known() && !list.is_list()) refuse("it takes a list, such as detect gives");
  if (!at.known()) return list;
  const Shape& shape = at.shape();
  if (at.kind() != Kind::tensor || (at.is_list() ? shape.known() && shape.elements() != 1 : shape.size() > 1))
    refuse("'at' takes booleans or indices: a tensor of one axis, or a list with one number in each entry");
  const bool real = at.dtype() == DType::f16 || at.dtype() == DType::f32 || at.dtype() == DType::f64;
  if (at.is_list() && real) refuse("'at' takes booleans or indices; compare these numbers first, as in `x > 0.5`");
  if (at.is_list() || !shape.empty()) return list;
  if (at.dtype() == DType::boolean)
    refuse("'at' takes a boolean for each entry; for one that gates them all, use when");
  return list.entry();
}

Type infer_nms(const Operation& operation) {
  for (const Type& input : operation.inputs)
    if (input.known() && input.kind() != Kind::region) refuse("it takes regions, or rows of x1, y1, x2, y2, score");
  return Type::list(Type::region());
}

const Op& take_op = define_shadowable_op({
    .name = "take",
    .doc =
        "Keeps a list's entries by a boolean mask or by indices. `faces[faces.score > 0.5]` in an expression is this.",
    .ports = {{.doc = "A list.", .whole = true, .entries = Entries::forwarded},
              {.name = "at",
               .doc =
                   "A tensor or a list, of a boolean for each entry or of indices. An empty entry counts as false. A "
                   "negative index counts from the end, one beyond the list gives an empty entry, and a single "
                   "index gives that entry alone.",
               .whole = true}},
    .infer = infer_take,
    .sized_by_data = true,
    .may_skip = true,
});

const Op& nms_op = define_shadowable_op({
    .name = "nms",
    .doc = "Non-maximum suppression: drops each region that overlaps a better one of its class, and gives the rest, "
           "highest score first. Rotated regions overlap by their true areas. A region without a score ranks highest, "
           "and among equals the earlier wins.",
    .ports = {{.doc = "Regions, or rows of x1, y1, x2, y2, score, class. Several lists are joined, but for those that "
                      "are skipped.",
               .max = Port::many,
               .whole = true}},
    .params = {{.name = "iou",
                .doc = "A region is dropped if its intersection over union with a kept one is above this.",
                .fallback = 0.5,
                .min = 0,
                .max = 1},
               {.name = "agnostic",
                .kind = ParamKind::flag,
                .doc = "Class-agnostic: regions of different classes suppress each other too.",
                .fallback = false},
               {.name = "limit",
                .kind = ParamKind::integer,
                .doc = "The maximum number of regions to give.",
                .optional = true,
                .min = 1},
               {.name = "upright",
                .kind = ParamKind::flag,
                .doc = "Compares rotated regions as if each were turned upright about its centre, as MediaPipe does.",
                .fallback = false}},
    .infer = infer_nms,
    .lower = [](const Operation& operation,
                std::span<const Value> inputs) { return converted(operation, inputs, as_regions, as_regions); },
    .may_skip = true,
});

}
}
