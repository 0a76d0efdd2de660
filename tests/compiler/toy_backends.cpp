#include "compiler/toy_backends.hpp"

#include <algorithm>

#include "compiler/compile.hpp"
#include "skerry/backend.hpp"

namespace skerry::test {
namespace {

class ToyExecutable : public Executable {
 public:
  explicit ToyExecutable(const Island& island) : island_(island) {}

  void run(Call& call) const override {
    for (std::size_t element = 0; element < call.inputs[0].tensor().elements(); ++element) {
      std::vector<std::int32_t> values;
      values.reserve(call.types.size());
      for (const Data& input : call.inputs) values.push_back(input.tensor().values<std::int32_t>()[element]);
      for (const auto& [operation, arguments] : island_.nodes) {
        std::vector<std::int32_t> inputs(arguments.size());
        std::ranges::transform(arguments, inputs.begin(), [&](int argument) { return values[argument]; });
        values.push_back(mixed(inputs, operation.params.integer("salt")));
      }
      for (std::size_t index = 0; index < call.outputs.size(); ++index)
        call.outputs[index].tensor().values<std::int32_t>()[element] = values[island_.outputs[index]];
    }
  }

 private:
  const Island& island_;
};

class ToyBackend : public Backend {
 public:
  ToyBackend(std::string name, int limit) : name_(std::move(name)), limit_(limit) {}

  std::string name() const override { return name_; }
  int island_limit() const override { return limit_; }
  Verdict supports(const Operation& operation) const override {
    if (operation.op->name != "mix") return Verdict::no("");
    const std::string& only = operation.params.text("only");
    if (only == "fused" && name_ == "red") return Verdict::if_fused("slow alone");
    return only == name_ || only == "any" || only == "fused" ? Verdict::yes() : Verdict::no("it is for " + only);
  }
  Bytes compile(const Island& /*island*/) const override {
    ++islands_compiled();
    return {};
  }
  std::unique_ptr<Executable> load(const Island& island, const Bytes& /*code*/) const override {
    return std::make_unique<ToyExecutable>(island);
  }

 private:
  std::string name_;
  int limit_;
};

[[maybe_unused]] const bool defined = [] {
  define_op({.name = "mix",
             .ports = {{.max = Port::many}},
             .params = {{.name = "salt", .kind = ParamKind::integer},
                        {.name = "only", .kind = ParamKind::text, .fallback = "any"}},
             .infer = [](const Operation& operation) {
               if (operation.inputs[0].kind() != Kind::tensor) throw UsageError("it takes tensors; give it one");
               return operation.inputs[0];
             }});
  define_backend(std::make_shared<ToyBackend>("red", red_limit));
  define_backend(std::make_shared<ToyBackend>("blue", blue_limit));
  return true;
}();

}

Value mix(const std::vector<Value>& inputs, int salt, const std::string& only) {
  return step("mix", {inputs.begin(), inputs.end()}, {{"salt", salt}, {"only", only}});
}

std::int32_t mixed(const std::vector<std::int32_t>& inputs, int salt) {
  auto sum = static_cast<std::uint32_t>(salt);
  for (const std::int32_t input : inputs) sum = (sum * 2654435761U) + static_cast<std::uint32_t>(input) + (sum >> 13U);
  return static_cast<std::int32_t>(sum);
}

std::atomic<int>& islands_compiled() {
  static std::atomic<int> count;
  return count;
}

Type number_type() { return Type::tensor(DType::i32, {1}); }
Tensor number(std::int32_t value) { return Tensor::of(DType::i32, {1}, {static_cast<double>(value)}); }

Plan plan_of(const Graph& graph, CompileOptions options) {
  std::vector<Type> types(graph.inputs.size());
  std::ranges::transform(graph.inputs, types.begin(), &Value::type);
  options.threads = 2;
  return make_plan(graph, types, options);
}

std::vector<std::string> islands_of(const Graph& graph, CompileOptions options) {
  std::vector<std::string> islands;
  for (const PlannedIsland& island : plan_of(graph, std::move(options)).islands) {
    std::string text = island.backend;
    for (const std::string& origin : island.origins) text += (text == island.backend ? ":" : ",") + origin;
    islands.push_back(text);
  }
  return islands;
}

}
