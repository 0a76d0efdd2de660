#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/zones.hpp"
#include "skerry/ops/time.hpp"

namespace skerry {
namespace {

bool is_8_bit_picture(const Type& type) { return type.kind() == Kind::image && type.dtype() == DType::u8; }

Type infer_motion(const Operation& operation) {
  if (!is_8_bit_picture(operation.inputs[0])) refuse("it takes an 8-bit picture or a video frame; `cast` this to u8");
  for (std::size_t index = 1; index < operation.inputs.size(); ++index) {
    const Type& area = operation.inputs[index];
    if (is_shaped(area, {any_size, 4})) continue;
    if (area.kind() != Kind::image)
      expect_zone(operation, index);
    else if (!is_8_bit_picture(area))
      refuse("a picture at '{}' has 8 bits; `cast` it to u8", operation.ports[index]);
  }
  return Type::tensor(DType::f32, {});
}

/// A JPEG's black is not 0 until it has been converted.
Value as_area(const Value& value) {
  const bool planar = value.type().kind() == Kind::image && value.type().format().planar();
  return planar ? step("convert_color", {value}, {{"to", Color::gray}}) : value;
}

/// A file's list at such a port comes as one value for each entry, so a box's numbers and a polygon's points are
/// joined.
std::optional<Value> lower_motion(const Operation& operation, std::span<const Value> inputs) {
  std::vector<Argument> arguments{inputs[0]};
  for (const char* port : {"mask", "ignore"}) {
    std::vector<Argument> pieces;
    for (std::size_t index = 1; index < inputs.size(); ++index) {
      if (operation.ports[index] != port) continue;
      if (is_shaped(inputs[index].type(), {}) || is_shaped(inputs[index].type(), {2}))
        pieces.emplace_back(inputs[index]);
      else
        arguments.emplace_back(port, inputs[index]);
    }
    if (pieces.size() > 1)
      arguments.emplace_back(port, step("skerry:stack", std::move(pieces)));
    else if (!pieces.empty())
      arguments.emplace_back(port, pieces[0].value);
  }
  if (arguments.size() < inputs.size()) return step("skerry:motion", std::move(arguments), operation.params);
  return converted(operation, inputs, [](const Value& frame) { return as_8_bit(as_picture(frame)); }, as_area);
}

Port areas(std::string name, const std::string& purpose) {
  return {.name = std::move(name),
          .doc = purpose +
                 ": boxes of x1, y1, x2, y2 or polygons as rows of x, y, in pixels; or pictures that are white "
                 "there, which are stretched over the frame.",
          .min = 0,
          .max = Port::many};
}

const MotionOptions defaults;

const Op& motion_op = define_shadowable_op({
    .name = "motion",
    .doc = "Motion detection by frame differencing: the share of the picture that has changed, from 0 to 1, as an f32. "
           "It compares brightness on a grid of 160x120, and is 0 on the first frame of each size.",
    .ports = {{.doc = "The frame."}, areas("mask", "The only places to watch"), areas("ignore", "Places to leave out")},
    .params = {{.name = "threshold",
                .doc = "By how many levels of brightness a place must differ.",
                .fallback = defaults.threshold,
                .min = 0,
                .max = 255},
               {.name = "memory",
                .doc =
                    "Compares with a running average over this many seconds, in place of the frame before. That shows "
                    "slow things, and keeps a gate open for a while after they stop.",
                .fallback = defaults.memory,
                .min = 0}},
    .infer = infer_motion,
    .lower = lower_motion,
    .stateful = true,
});

}
}
