// The op that puts the results for crops or tiles back into a picture.
#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"

namespace skerry {
namespace {

Type infer_paste(const Operation& operation) {
  const Type& image = image_of(operation, {DType::u8, DType::u16, DType::i16, DType::f32});
  const PixelFormat format = image_input(operation, 1).format();
  if (format != image.format())
    refuse("'pictures' must have the pixel format of the image that they go into; use convert_color or cast");
  expect_region(operation, 2);
  return image;
}

const Op& paste_op = define_shadowable_op({
    .name = "paste",
    .doc =
        "Pastes a picture over each region, with bilinear sampling: the reverse of crop_each. Where regions overlap, "
        "the one whose middle is nearest wins, so the borders of tiles do not show. Empty entries are left out, and a "
        "skipped list skips the result.",
    .ports = {{.doc = "The image to paste into."},
              {.name = "pictures", .doc = "A picture for each region.", .whole = true},
              {.name = "regions", .doc = "Where they go.", .whole = true}},
    .params = {{.name = "scale",
                .doc = "How many times larger the image is than the frame that the regions lie in.",
                .fallback = 1,
                .min = 1.0 / max_side,
                .max = max_side}},
    .infer = infer_paste,
    .lower =
        [](const Operation& operation, std::span<const Value> inputs) {
          return converted(operation, inputs, as_packed_picture, [&](const Value& value) {
            return &value.node() == &inputs[2].node() ? as_regions(value) : as_packed_picture(value);
          });
        },
    .may_skip = true,
    .geometry = Geometry::kept,
});

}
}
