// Ops between regions and tensors: reading a region's fields, and setting them from another model's output.
#include "ops/region_fields.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"

namespace skerry {
namespace {

using Numbers = std::vector<double>;
using MaybeNumbers = std::optional<Numbers>;

Type floats(const Shape& shape) { return Type::tensor(DType::f32, shape); }

Numbers flattened(std::span<const Point> points) {
  Numbers numbers;
  for (const Point point : points) numbers.insert(numbers.end(), {point.x, point.y});
  return numbers;
}

template <class T>
DataField optional_field(std::string name, DType dtype, std::optional<T> Region::* member) {
  return {std::move(name), Type::tensor(dtype, {}), [member](const Data& data) {
            const std::optional<T>& value = data.region().*member;
            return value ? MaybeNumbers(Numbers{static_cast<double>(*value)}) : std::nullopt;
          }};
}

DataField per_point_field(std::string name, std::vector<float> Region::* member) {
  return {std::move(name), floats({any_size}), [member](const Data& data) {
            const std::vector<float>& values = data.region().*member;
            return values.empty() ? std::nullopt : MaybeNumbers(Numbers(values.begin(), values.end()));
          }};
}

MaybeNumbers read_box(const Data& data) {
  const Box box = data.region().box();
  return Numbers{box.x1, box.y1, box.x2, box.y2};
}

MaybeNumbers read_angle(const Data& data) {
  const std::array<Point, 4> corners = data.region().corners();
  return Numbers{std::atan2(corners[1].y - corners[0].y, corners[1].x - corners[0].x) * 180.0 / std::numbers::pi};
}

MaybeNumbers read_points(const Data& data) {
  return data.region().points.empty() ? std::nullopt : MaybeNumbers(flattened(data.region().points));
}

std::vector<DataField> region_fields() {
  return {
      optional_field("score", DType::f32, &Region::score),
      optional_field("class", DType::i64, &Region::class_id),
      optional_field("id", DType::i64, &Region::id),
      optional_field("parent", DType::i64, &Region::parent),
      optional_field("age", DType::f32, &Region::age),
      {"predicted", Type::tensor(DType::boolean, {}),
       [](const Data& data) { return Numbers{data.region().predicted ? 1.0 : 0.0}; }},
      {"box", floats({4}), read_box},
      {"corners", floats({4, 2}), [](const Data& data) { return flattened(data.region().corners()); }},
      {"center", floats({2}), [](const Data& data) { return flattened(std::array{data.region().center()}); }},
      {"width", floats({}), [](const Data& data) { return Numbers{data.region().width()}; }},
      {"height", floats({}), [](const Data& data) { return Numbers{data.region().height()}; }},
      {"angle", floats({}), read_angle},
      {"points", floats({any_size, 2}), read_points},
      per_point_field("point_scores", &Region::point_scores),
      per_point_field("point_depths", &Region::point_depths),
  };
}

/// With the shape of a number, it is the best class's. Otherwise it has an element for each class.
template <class T>
DataField class_field(std::string name, const Type& type, T ClassScore::* member) {
  return {std::move(name), type, [member, best = type.shape().empty()](const Data& data) -> MaybeNumbers {
            const Classes& classes = data.classes();
            if (best)
              return classes.empty() ? std::nullopt : MaybeNumbers(Numbers{static_cast<double>(classes[0].*member)});
            Numbers numbers;
            for (const ClassScore& entry : classes) numbers.push_back(entry.*member);
            return numbers;
          }};
}

std::vector<DataField> class_fields() {
  return {class_field("score", floats({}), &ClassScore::score),
          class_field("class", Type::tensor(DType::i64, {}), &ClassScore::class_id),
          class_field("scores", floats({any_size}), &ClassScore::score),
          class_field("classes", Type::tensor(DType::i64, {any_size}), &ClassScore::class_id)};
}

void check_source(const std::string& port, const Type& type) {
  const Shape& shape = type.shape();
  const bool tensor = type.kind() == Kind::tensor;
  if (type.kind() == Kind::record) refuse("'{}' takes one output; pick one as STEP.NAME", port);
  if (port == "points") {
    const std::int64_t last = shape.empty() ? 0 : shape[shape.size() - 1];
    if (!tensor || (last != 2 && last != any_size))
      refuse("'points' takes rows of x, y in the frame's pixels; to_points maps a model's points there");
  } else if (port == "point_scores") {
    if (!tensor) refuse("'point_scores' takes a tensor with a number for each point");
  } else if (tensor ? std::ranges::any_of(shape, [](std::int64_t length) { return length == 0 || length > 1; })
                    : type.kind() != Kind::classes && type.kind() != Kind::region) {
    refuse("'{}' takes one number, classes or a region; of several numbers, index one or take their argmax", port);
  }
}

Type infer_set_fields(const Operation& operation) {
  expect_region(operation, 0);
  if (operation.inputs.size() == 1)
    refuse("it has nothing to set; give it 'score', 'class', 'label', 'points' or 'point_scores'");
  for (std::size_t index = 1; index < operation.inputs.size(); ++index)
    check_source(operation.ports[index], operation.inputs[index]);
  const auto is_number = [&](const char* port) {
    const std::optional<std::size_t> index = operation.find(port);
    return index && operation.inputs[*index].kind() == Kind::tensor;
  };
  if (is_number("label") && !operation.params.has("labels"))
    refuse("'label' is given a number; list the text of each number as 'labels'");
  if (operation.params.has("labels") && !is_number("label") && !is_number("class"))
    refuse("'labels' names the number at 'class' or 'label'; give one, or leave 'labels' out");
  return Type::region();
}

Port source_port(std::string name, std::string doc) {
  return {.name = std::move(name), .doc = std::move(doc), .min = 0};
}

const Op& read_field_op = define_shadowable_op({
    .name = "read_field",
    .doc = "A field of a region or of classes, as a tensor.",
    .params = {{.name = "name", .kind = ParamKind::text, .doc = "The field's name."}},
    .infer =
        [](const Operation& operation) {
          return find_field(operation.inputs[0].kind(), operation.params.text("name")).type;
        },
    .sized_by_data = true,
    .internal = true,
    .may_skip = true,
});

const Op& set_fields_op = define_shadowable_op({
    .name = "set_fields",
    .doc = "Sets the score, class, label or points of each region from other values, such as a second model's output "
           "for that region. Classes stand for the best of them; where there are none, the field is cleared. A region "
           "whose value is an empty entry becomes one too.",
    .ports = {{.doc = "Regions."},
              source_port("score", "A number, classes, or a region."),
              source_port("class", "A number, classes, or a region. It sets the label too."),
              source_port("label", "The same, but it sets the label alone."),
              source_port("points", "Rows of x, y in the frame's pixels."),
              source_port("point_scores", "A number for each point.")},
    .params = {{.name = "labels",
                .kind = ParamKind::texts,
                .doc = "The label of each number at `class` or `label`, from 0.",
                .optional = true}},
    .infer = infer_set_fields,
    .lower = lower_to_regions,
});

}

const DataField& find_field(Kind kind, const std::string& name) {
  // Never destroyed: kernels may run while the process exits.
  static const auto* const tables = new std::array{region_fields(), class_fields()};
  const std::vector<DataField>& fields = (*tables)[kind == Kind::region ? 0 : 1];
  if (const auto found = std::ranges::find(fields, name, &DataField::name); found != fields.end()) return *found;
  std::vector<std::string> known;
  known.reserve(fields.size());
  for (const DataField& field : fields) known.push_back(field.name);
  refuse("{} no field '{}'; {}", kind == Kind::region ? "a region has" : "classes have", name, suggestion(name, known));
}

}
