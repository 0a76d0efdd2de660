#include "runtime/toy_ops.hpp"

#include "skerry/backend.hpp"
#include "skerry/ops/inference.hpp"
#include "support/stub_model.hpp"

namespace skerry::test::toy {
namespace {

Type number_type(const Operation& /*operation*/) { return Type::tensor(DType::i32, {1}); }

void define(Op op, std::function<Data(const Operation&, Call&)> compute) {
  const std::string name = define_op(std::move(op)).name;
  define_kernel({name, [compute = std::move(compute)](const Operation& operation, Call& call) {
                   call.outputs[0] = compute(operation, call);
                 }});
}

[[maybe_unused]] const bool defined = [] {
  define({.name = "toy_digest",
          .ports = {{.max = Port::many}},
          .params = {{.name = "salt"}, {.name = "temper"}},
          .infer = number_type},
         [](const Operation& operation, Call& call) {
           const Params& params = operation.params;
           return digest(call.inputs, params.integer("salt"), static_cast<Temper>(params.integer("temper")));
         });
  define({.name = "toy_regions", .infer = [](const Operation&) { return Type::list(Type::region()); }},
         [](const Operation&, Call& call) { return regions_from(call.inputs[0]); });
  define({.name = "toy_id", .infer = number_type}, [](const Operation&, Call& call) { return id_of(call.inputs[0]); });
  define({.name = "toy_accumulate", .infer = number_type, .stateful = true}, [](const Operation&, Call& call) {
    const Data last = call.state.has_value() ? std::any_cast<Data>(call.state) : whole(0);
    return call.state.emplace<Data>(digest(std::vector{call.inputs[0], last}, 0, Temper::steady));
  });
  return true;
}();

}

Data whole(int value) { return Tensor::of(DType::i32, {1}, {1.0 * value}); }

Data digest(std::span<const Data> inputs, int salt, Temper temper) {
  std::uint32_t hash = salt;
  for (const Data& input : inputs)
    for (const double number : (input.kind() == Kind::image ? input.image().tensor() : input.tensor()).numbers())
      hash = ((hash + static_cast<std::uint32_t>(number) + 1) * 2654435761U) >> 7U;
  if (hash % 11 == 0 && temper == Temper::throws) throw Error("injected");
  return hash % 11 == 0 && temper == Temper::skips ? Data() : whole(static_cast<int>(hash % 5));
}

Value digest(const std::vector<Value>& inputs, int salt, Temper temper) {
  return step("toy_digest", {inputs.begin(), inputs.end()}, {{"salt", salt}, {"temper", static_cast<int>(temper)}});
}

Data regions_from(const Data& number) {
  std::vector<Region> regions(number.tensor().values<int>()[0], Region::of({0, 0, 1, 1}));
  for (std::size_t index = 0; index < regions.size(); ++index) regions[index].id = (index + regions.size()) % 5;
  return regions;
}

Value regions_from(const Value& number) { return step("toy_regions", {number}); }

Data id_of(const Data& region) { return whole(static_cast<int>(region.region().id.value())); }
Value id_of(const Value& regions) { return step("toy_id", {regions}); }

Value accumulate(const Value& number) { return step("toy_accumulate", {number}); }

Value through_model(const Value& numbers, int variant) {
  const Type type = Type::tensor(DType::i32, {1, 1});
  const auto compute = [](std::span<const Tensor> inputs) {
    if (inputs[0].numbers()[0] == 4) throw Error("injected");
    return std::vector{Tensor::of(DType::i32, {1, 1}, inputs[0].numbers())};
  };
  const ModelOptions options{.mode = variant % 2 == 0 ? RequestMode::sync : RequestMode::async,
                             .requests = 1 + (variant / 2)};
  return infer_each(stub_model({.inputs = {{"in", type}}, .outputs = {{"out", type}}, .compute = compute}, options),
                    numbers);
}

}
