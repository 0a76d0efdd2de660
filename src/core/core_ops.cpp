// The ops that the compiler itself knows: the leaves of a graph, and records.
#include <algorithm>

#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/node.hpp"
#include "core/packed.hpp"
#include "skerry/model.hpp"

namespace skerry {
namespace {

constexpr std::int64_t most_constant_elements = std::int64_t{1} << 27;

std::optional<Value> lower_constant(const Operation& operation, std::span<const Value> /*inputs*/) {
  const Tensor& value = operation.params.tensor("value");
  Shape shape = operation.params.has("shape") ? Shape{} : value.shape();
  if (operation.params.has("shape"))
    for (const double length : operation.params.numbers("shape")) shape.push_back(static_cast<std::int64_t>(length));
  if (shape.elements() > most_constant_elements)
    refuse("the shape {} has more than the {} elements that a constant may have", to_string(shape),
           most_constant_elements);
  return constant(Tensor::of(operation.params.dtype("dtype"), shape, value.numbers()));
}

Type infer_field(const Operation& operation) {
  const std::string& wanted = operation.params.text("name");
  if (operation.inputs[0].kind() != Kind::record)
    refuse("the step has one output only; {}",
           wanted == "T" ? "to transpose it, write permute(x, axes=[1, 0])" : fmt::format("leave out '.{}'", wanted));
  std::vector<std::string> known;
  for (const auto& [name, type] : operation.inputs[0].fields()) {
    if (name == wanted) return type;
    known.push_back(name);
  }
  refuse("there is no output '{}'; {}", wanted, suggestion(wanted, known));
}

/// The model whose outputs a node hands on, through records and the loss of their batch axis.
const ModelData* model_behind(const Node& node) {
  const Node* source = &node;
  while (source->is(Form::record) || source->is(Form::field) || source->is(Form::reshape))
    source = &source->inputs[0].node();
  return source->is(Form::model) ? source->operation.params.model("model").get() : nullptr;
}

/// A model's output also answers to its aliases, and a lone output to its name.
std::optional<Value> output_by_other_name(const Value& outputs, const std::string& name) {
  const ModelData* model = model_behind(outputs.node());
  if (!model) return std::nullopt;
  const std::vector<ModelPort>& ports = model->info.outputs;
  const bool several = outputs.type().kind() == Kind::record;
  if (several != (ports.size() > 1)) return std::nullopt;
  if (std::ranges::count(ports, name, &ModelPort::name)) return several ? std::nullopt : std::optional(outputs);
  for (const ModelPort& port : ports)
    if (std::ranges::count(port.aliases, name)) return several ? outputs[port.name] : outputs;
  return std::nullopt;
}

/// Exports of one model often differ in their outputs' names, but not in their order.
std::optional<Value> output_by_position(const Value& outputs, const std::string& name) {
  if (outputs.type().kind() != Kind::record) return std::nullopt;
  const Type::Fields& fields = outputs.type().fields();
  if (std::ranges::count(fields, name, &Type::Fields::value_type::first)) return std::nullopt;
  for (std::size_t position = 0; position < fields.size(); ++position)
    if (name == std::to_string(position)) return outputs[fields[position].first];
  return std::nullopt;
}

std::optional<Value> lower_field(const Operation& operation, std::span<const Value> inputs) {
  if (const Kind kind = inputs[0].type().kind(); kind == Kind::region || kind == Kind::classes)
    return step("skerry:read_field", {inputs[0]}, operation.params);
  if (auto output = output_by_other_name(inputs[0], operation.params.text("name"))) return output;
  if (auto output = output_by_position(inputs[0], operation.params.text("name"))) return output;
  if (const Kind kind = inputs[0].type().kind();
      (kind == Kind::tensor || kind == Kind::image) && operation.params.text("name") == "shape")
    return step("skerry:shape_of", {inputs[0]});
  const Node& source = inputs[0].node();
  if (!source.is(Form::record)) return std::nullopt;
  const auto index = source.operation.find("in." + operation.params.text("name"));
  // A single value in a list of records has been repeated for each entry, which only the record itself shows.
  if (!index || source.inputs[*index].type().is_list() != source.type.is_list()) return std::nullopt;
  return source.inputs[*index];
}

Type infer_record(const Operation& operation) {
  Type::Fields fields;
  for (std::size_t index = 0; index < operation.inputs.size(); ++index) {
    if (key_of(operation.ports[index]).empty()) refuse("each value needs a name; write `in: {{NAME: STEP, ...}}`");
    fields.emplace_back(key_of(operation.ports[index]), operation.inputs[index]);
  }
  return Type::record(std::move(fields));
}

void run_record(const Operation& operation, Call& call) {
  Record record;
  for (std::size_t index = 0; index < call.inputs.size(); ++index)
    record.emplace_back(key_of(operation.ports[index]), call.inputs[index]);
  call.outputs[0] = std::move(record);
}

// Leaves may be made by a static initialiser that runs before this file's, so these two are defined on first use.
const Op& input_op() {
  static const Op& op = define_op({
      .name = "input",
      .doc = "An input of the pipeline.",
      .ports = {},
      .infer = [](const Operation&) -> Type { refuse("list it under `inputs`"); },
      .internal = true,
      .form = Form::input,
  });
  return op;
}

const Op& constant_op() {
  static const Op& op = define_op({
      .name = "constant",
      .doc = "A tensor that is the same for every frame. In a pipeline file and in Python, `file` may name a .npy in "
             "place of `value`.",
      .ports = {},
      .params = {{.name = "value", .kind = ParamKind::tensor, .doc = "One number for all elements, or nested lists."},
                 {.name = "shape",
                  .kind = ParamKind::integers,
                  .doc = "The length of each axis. The default is the shape of `value`.",
                  .optional = true,
                  .min = 0},
                 {.name = "dtype",
                  .kind = ParamKind::text,
                  .doc = "The element type.",
                  .fallback = "f32",
                  .choices = {"u8", "i8", "u16", "i16", "i32", "i64", "f16", "f32", "f64", "bool"}}},
      .lower = lower_constant,
      .form = Form::constant,
  });
  return op;
}

[[maybe_unused]] const bool defined = [] {
  input_op();
  constant_op();
  define_op({.name = "identity",
             .doc = "The same value, under the name of this step.",
             .ports = {{.doc = "Any value.", .whole = true, .entries = Entries::forwarded}},
             .lower = [](const Operation&, std::span<const Value> inputs) { return inputs[0]; }});
  define_op({.name = "field",
             .doc = "One of a step's several outputs, or a field of a region or of classes as a tensor. `STEP.NAME` is "
                    "short for this. A region has `score`, `class`, `id`, `parent`, `age`, `predicted`, `box`, "
                    "`corners`, `center`, `width`, `height`, `angle` (degrees clockwise), `points`, `point_scores` and "
                    "`point_depths`. "
                    "Classes have the best one's `score` and `class`, and all their `scores` and `classes`. A field "
                    "that is not there is skipped.",
             .ports = {{.doc = "A step with several outputs, regions, or classes."}},
             .params = {{.name = "name",
                         .kind = ParamKind::text,
                         .doc = "Its name. A number that is no output's name is a position, from 0."}},
             .infer = infer_field,
             .lower = lower_field,
             .form = Form::field});
  define_op({.name = "record",
             .doc = "Several values as one, by name. In results it is an object.",
             .ports = {{.doc = "A map from names to values.", .max = Port::many, .keyed = true}},
             .infer = infer_record,
             .form = Form::record});
  add_kernel("native", {.op = "field", .run = [](const Operation& operation, Call& call) {
                          call.outputs[0] = call.inputs[0][operation.params.text("name")];
                        }});
  return add_kernel("native", {.op = "record", .run = run_record});
}();

}

Value input(std::string name, Type type) {
  if (name.empty()) refuse("an input needs a name");
  auto node = std::make_shared<Node>();
  node->operation = {.op = &input_op(), .output = type};
  node->type = std::move(type);
  node->marks.name = std::move(name);
  return Value(std::move(node));
}

Value constant(Tensor tensor) {
  // The graph must not depend on memory that its caller may free.
  if (!tensor.owner() || !tensor.is_packed() || tensor.space().is_device()) tensor = packed_copy(tensor, {});
  auto node = std::make_shared<Node>();
  node->type = tensor.type();
  const std::vector<double> shape(tensor.shape().begin(), tensor.shape().end());
  node->operation = {.op = &constant_op(),
                     .params = {{"value", tensor}, {"shape", shape}, {"dtype", tensor.dtype()}},
                     .output = node->type};
  return Value(std::move(node));
}

}
