// Writes a graph as a pipeline file.
#include <filesystem>
#include <ranges>
#include <unordered_set>

#include "core/back_edges.hpp"
#include "core/components.hpp"
#include "io/pipeline_file/literals.hpp"
#include "io/pipeline_file/models.hpp"
#include "io/pipeline_file/read.hpp"
#include "io/pipeline_file/steps.hpp"
#include "io/pipeline_file/types.hpp"
#include "io/pipeline_file/values.hpp"
#include "io/sinks/output_file.hpp"

namespace skerry::pipeline_file {
namespace {

namespace fs = std::filesystem;

/// Hands out each name once.
class Names {
 public:
  bool taken(const std::string& name) const { return index_.contains(name); }
  const NameIndex& index() const { return index_; }

  /// `wanted`, or else that with a number after it.
  const std::string& take(const std::string& wanted) {
    std::string name = wanted;
    while (taken(name)) name = fmt::format("{}_{}", wanted, ++repeats_[wanted] + 1);
    if (name.size() > max_name_bytes)
      refuse("the name '{:.40}...' is longer than the limit of {} bytes; shorten it", name, max_name_bytes);
    const std::string& kept = *kept_.insert(std::move(name)).first;
    index_.emplace(kept, index_.size());
    return kept;
  }

 private:
  std::unordered_set<std::string> kept_;
  NameIndex index_;
  std::unordered_map<std::string, int> repeats_;
};

bool is_unmarked(const Node& node) { return node.marks.pin.empty() && node.marks.tag.empty(); }

/// With the value that closes its cycle first, if it has one.
std::vector<Value> inputs_of(const Node& node) {
  std::vector<Value> inputs = node.inputs;
  if (!node.next) return inputs;
  const std::optional<Value> next = back_edge(node);
  if (!next) refuse("a feedback's cycle was never closed; give it to close_cycle with the next frame's value");
  inputs.insert(inputs.begin(), *next);
  return inputs;
}

/// The expression that gives this op on operands of these names.
std::string spelled(const Operation& operation, std::span<const std::string> operands) {
  if (operation.op == &find_op("skerry:index")) {
    std::string subscripts;
    std::size_t next = 1;
    for (const char letter : operation.params.text("pattern"))
      subscripts += letter == '$' ? operands[next++] : std::string(1, letter);
    return fmt::format("{}[{}]", operands[0], subscripts);
  }
  if (operation.op != &find_op("skerry:operator"))
    refuse("the op '{}' is for Skerry's own use, so no file can hold it", operation.op->name);
  const std::string& symbol = operation.params.text("symbol");
  if (symbol == "neg" || symbol == "~") return (symbol == "neg" ? "-" : "~") + operands[0];
  if (operands.size() == 1) return fmt::format("{}({})", symbol, operands[0]);
  if (symbol == "min" || symbol == "max") return fmt::format("{}({}, {})", symbol, operands[0], operands[1]);
  return fmt::format("{} {} {}", operands[0], symbol, operands[1]);
}

class Writer {
 public:
  Writer(const Graph& graph, fs::path folder)
      : graph_(graph), folder_(std::move(folder)), order_(in_order(graph.outputs)) {}

  Item document() {
    if (graph_.outputs.empty()) refuse("the graph has no outputs; give it one");
    Item inputs = name_inputs();
    Item outputs = name_outputs();
    name_steps();
    check_cycles();
    Item steps = write_steps();

    Item root = write_params({{"skerry", format_version}});
    root.add("inputs", std::move(inputs));
    if (!models_.items.empty()) root.add("models", std::move(models_));
    root.add("steps", std::move(steps));
    root.add("outputs", std::move(outputs));
    return root;
  }

 private:
  struct Entry {
    /// Other steps use the first. A value that is several outputs is written once for each.
    std::vector<std::string> names;
    bool written = false;
  };

  void give_name(const Value& value, const std::string& name) {
    entries_[&value.node()].names.push_back(names_.take(name));
    some_name_is_a_number_ |= parse_number(name).has_value();
  }

  Item name_inputs() {
    const bool typed = std::ranges::any_of(graph_.inputs, [](const Value& input) { return input.type() != Type(); });
    Item inputs = typed ? Item::map() : Item::list();
    for (const Value& input : graph_.inputs) {
      if (!input.node().is(Form::input)) refuse("one of the graph's inputs is a step; list only what `input` made");
      if (names_.taken(input.name())) refuse("two inputs are called '{}'; rename one", input.name());
      give_name(input, input.name());
      inputs.add(input.name(), typed ? write_type(input.type()) : write_text(input.name()));
    }
    return inputs;
  }

  Item name_outputs() {
    Item outputs = Item::list();
    std::unordered_map<std::string, Value> owners;
    for (const Value& input : graph_.inputs) owners.emplace(input.name(), input);
    const std::vector<std::string> names = output_names(graph_);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Value& output = graph_.outputs[i];
      const auto [owner, fresh] = owners.emplace(names[i], output);
      if (&owner->second.node() != &output.node() && Graph{{}, {owner->second}} != Graph{{}, {output}})
        refuse("the output '{}' has the name of an input or of another output; rename it", names[i]);
      if (fresh && !output.node().is(Form::input)) {
        give_name(output, names[i]);
        entries_[&output.node()].written = true;
      }
      outputs.items.push_back(write_text(names[i]));
    }
    return outputs;
  }

  void name_steps() {
    for (const Value& value : order_) {
      const Node& node = value.node();
      if (entries_.contains(&node)) continue;
      if (node.is(Form::input))
        refuse("an output needs '{}', which is not among the graph's inputs; add it", value.name());
      if (!value.name().empty() && !is_named_as_a_field(node)) give_name(value, value.name());
    }
    for (const Value& value : order_)
      if (!entries_.contains(&value.node())) give_name(value, value.node().operation.op->name);
  }

  /// A file tells the two kinds of `previous` apart by whether they lie on a cycle. It also marks the values that
  /// close cycles as written, since `write_steps` comes to them before their readers.
  void check_cycles() {
    if (std::ranges::none_of(order_, [](const Value& value) { return value.node().next != nullptr; })) return;
    std::unordered_map<const Node*, int> number;
    for (const Value& value : order_) number.emplace(&value.node(), number.size());
    std::vector<std::vector<int>> reads(order_.size());
    for (const Value& value : order_)
      for (const Value& input : inputs_of(value.node())) reads[number[&value.node()]].push_back(number[&input.node()]);
    const std::vector<int> component = strong_components(reads);
    for (const Value& value : order_) {
      const Node& node = value.node();
      if (!node.is(Form::feedback)) continue;
      const std::vector<Value> inputs = inputs_of(node);
      const bool on_cycle = component[number[&inputs[0].node()]] == component[number[&node]];
      if (on_cycle != (node.next != nullptr))
        refuse("the step '{}' is {}, which no file can say; use `feedback` on a cycle, and `previous` elsewhere",
               entries_.at(&node).names[0], on_cycle ? "a `previous` on a cycle" : "a `feedback` on no cycle");
      if (on_cycle) reference(inputs[0].node());
    }
  }

  /// As the reader names "STEP.NAME".
  static bool is_named_as_a_field(const Node& node) {
    return node.is(Form::field) && node.marks.name == node.inputs[0].name() + "." + node.operation.params.text("name");
  }

  /// Goes from the outputs up, so that a step is left out if all who read it have a shorter way to say so.
  Item write_steps() {
    Item steps = Item::map();
    for (const Value& value : std::views::reverse(order_)) {
      const Entry& entry = entries_.at(&value.node());
      if (!entry.written || value.node().is(Form::input)) continue;
      for (const std::string& name : entry.names) steps.add(name, write_step(value.node()));
    }
    std::ranges::reverse(steps.items);
    return steps;
  }

  Item write_step(const Node& node) {
    Item step = node.operation.op->internal ? write_expression(node) : write_op(node);
    if (!node.marks.pin.empty()) step.add("backend", write_text(node.marks.pin));
    if (!node.marks.tag.empty()) step.add("island", write_text(node.marks.tag));
    return step;
  }

  Item write_expression(const Node& node) {
    std::vector<std::string> names;
    Item operands = Item::map();
    for (const Value& input : node.inputs) {
      names.push_back(fmt::format("x{}", names.size()));
      Item operand = reference(input.node());
      if (is_numeric(operand) && !operand.quoted) mark_as_floats(operand);
      operands.add(names.back(), std::move(operand));
    }
    Item step = write_params({{"expr", spelled(node.operation, names)}});
    step.add("in", std::move(operands));
    return step;
  }

  Item write_op(const Node& node) {
    const Operation& operation = node.operation;
    const bool shadowed = &find_op(operation.op->name) != operation.op;
    Item step = write_params({{"op", shadowed ? qualified_name(*operation.op) : operation.op->name}});
    if (node.next) step.add("in", reference(inputs_of(node)[0].node()));
    for (const Port& port : operation.op->ports) write_port(node, port, step);
    for (const Param& param : operation.op->params) {
      const ParamValue& value = operation.params[param.name];
      if (!value.given() || value == param.fallback) continue;
      const Model* model = std::get_if<Model>(&value.variant());
      step.add(param.name, model ? write_text(model_name(*model)) : write_param(value));
    }
    return step;
  }

  void write_port(const Node& node, const Port& port, Item& step) {
    Item values = Item::list();
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (&port_of(node.operation, i) != &port) continue;
      Item value = reference(node.inputs[i].node());
      if (node.operation.ports[i] == port.name) {
        values.items.push_back(std::move(value));
        continue;
      }
      if (values.items.empty() || !values.items.back().is_map()) values.items.push_back(Item::map());
      values.items.back().add(std::string(key_of(node.operation.ports[i])), std::move(value));
    }
    if (values.items.empty()) return;
    const bool bare = values.items.size() == 1 && (port.max == 1 || !values.items[0].is_list());
    step.add(port.name, bare ? std::move(values.items[0]) : std::move(values));
  }

  Item reference(const Node& node) {
    Entry& entry = entries_.at(&node);
    if (node.is(Form::constant) && is_unmarked(node) && node.marks.name.empty() && !some_name_is_a_number_) {
      const Tensor& value = node.operation.params.tensor("value");
      if (value.dtype() == DType::f64 && value.elements() > 0) return write_tensor(value);
    }
    if (node.is(Form::field) && is_unmarked(node) && (node.marks.name.empty() || is_named_as_a_field(node))) {
      Entry& whole = entries_.at(&node.inputs[0].node());
      std::string text = whole.names[0] + "." + node.operation.params.text("name");
      if (find_name(names_.index(), text)->first == whole.names[0]) {
        whole.written = true;
        return write_text(std::move(text));
      }
    }
    entry.written = true;
    return write_text(entry.names[0]);
  }

  const std::string& model_name(const Model& model) {
    const auto [entry, fresh] = model_keys_.try_emplace(model.get());
    if (!fresh) return entry->second;
    const ModelOptions& options = model->options;
    if (model->path.empty() || options.context)
      refuse("the model '{}' is from memory or has an engine's context, which no file can name; load it from a path",
             options.name);
    entry->second = model_names_.take(options.name.empty() ? "model" : options.name);
    const bool relative = !is_url(model->path) && fs::path(model->path).is_relative();
    const std::string path = relative ? fs::proximate(fs::absolute(model->path), folder_).string() : model->path;
    models_.add(entry->second, write_model(options, entry->second, path));
    return entry->second;
  }

  const Graph& graph_;
  fs::path folder_;
  std::vector<Value> order_;
  Names names_;
  std::unordered_map<const Node*, Entry> entries_;
  bool some_name_is_a_number_ = false;
  Item models_ = Item::map();
  Names model_names_;
  std::unordered_map<const ModelData*, std::string> model_keys_;
};

}
}

namespace skerry {

void save_pipeline_file(const Graph& graph, const std::string& path) {
  try {
    pipeline_file::Writer writer(graph, std::filesystem::absolute(path).parent_path());
    const std::string text = pipeline_file::emit_yaml(writer.document());
    io::OutputFile file(path);
    file.write(text);
    file.commit();
  } catch (...) {
    rethrow_within("cannot save " + path);
  }
}

}
