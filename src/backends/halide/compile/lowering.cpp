#include "backends/halide/compile/lowering.hpp"

#include <map>
#include <mutex>

#include "backends/halide/compile/pass_builder.hpp"

namespace skerry::halide {
namespace {

using Role = KernelArgument::Role;

struct Lowerings {
  std::mutex mutex;
  std::map<std::string, Lowering> by_op;
};

Lowerings& lowerings() {
  static Lowerings all;
  return all;
}

}  // namespace

bool add_lowering(Lowering lowering) {
  const std::scoped_lock lock(lowerings().mutex);
  std::string op = lowering.op;
  return lowerings().by_op.emplace(std::move(op), std::move(lowering)).second;
}

const Lowering* find_lowering(const Operation& operation) {
  const std::scoped_lock lock(lowerings().mutex);
  const auto found = lowerings().by_op.find(operation.op->name);
  return found == lowerings().by_op.end() ? nullptr : &found->second;
}

int NodeBuilder::argument(std::size_t input) const { return pass_.layout().node(value_).arguments.at(input); }
const Operation& NodeBuilder::operation() const { return pass_.layout().node(value_).operation; }
Stages& NodeBuilder::stages() const { return pass_.stages(); }

Pixels NodeBuilder::image(std::size_t input, int plane) const { return pass_.pixels(argument(input), plane); }
Pixels NodeBuilder::stored(std::size_t input, int plane) const { return pass_.stored(argument(input), plane); }
Pixels NodeBuilder::bordered(std::size_t input, const Border& border, int margin) const {
  return pass_.bordered(argument(input), border, margin);
}

Halide::ImageParam NodeBuilder::buffer(std::size_t input, int plane) const {
  return pass_.buffer({Role::plane, argument(input), plane}, type_of(operation().inputs[input].dtype()));
}
Halide::ImageParam NodeBuilder::tensor(std::size_t input) const {
  return pass_.buffer({Role::elements, argument(input)}, type_of(operation().inputs[input].dtype()));
}
Halide::ImageParam NodeBuilder::table(int index, Halide::Type type) const {
  return pass_.buffer({Role::table, value_, index}, type);
}

const Data& NodeBuilder::constant(std::size_t input) const {
  static const Data unknown;
  const std::vector<Island::Input>& inputs = pass_.layout().island().inputs;
  return argument(input) < std::ssize(inputs) ? inputs[argument(input)].constant : unknown;
}

Expr NodeBuilder::width(int plane) const { return pass_.side(Role::width, value_, plane); }
Expr NodeBuilder::height(int plane) const { return pass_.side(Role::height, value_, plane); }

void NodeBuilder::give(const Pixels& pixels) const { pass_.give(value_, pixels); }

Strip NodeBuilder::strip() const { return {pass_.number({Role::first_row}), pass_.number({Role::rows})}; }
void NodeBuilder::give_total(const Func& part, Merge merge) const { pass_.give_total(value_, part, merge); }

}  // namespace skerry::halide
