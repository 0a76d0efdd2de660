#include "backends/halide/compile/emitter.hpp"

#include <map>
#include <mutex>

#include "backends/halide/compile/sweep_builder.hpp"
#include "core/node.hpp"

namespace skerry::halide {
namespace {

using Role = KernelArgument::Role;

struct Emitters {
  std::mutex mutex;
  std::map<std::string, Emitter> by_op;
};

Emitters& emitters() {
  static Emitters all;
  return all;
}

}  // namespace

bool add_emitter(Emitter emitter) {
  const std::scoped_lock lock(emitters().mutex);
  std::string op = emitter.op;
  return emitters().by_op.emplace(std::move(op), std::move(emitter)).second;
}

const Emitter* find_emitter(const Operation& operation) {
  const std::string key = kernel_key(*operation.op);
  const std::scoped_lock lock(emitters().mutex);
  const auto found = emitters().by_op.find(key);
  return found == emitters().by_op.end() ? nullptr : &found->second;
}

int NodeBuilder::argument(std::size_t input) const { return sweep_.layout().node(value_).arguments.at(input); }
const Operation& NodeBuilder::operation() const { return sweep_.layout().node(value_).operation; }
Stages& NodeBuilder::stages() const { return sweep_.stages(); }

Pixels NodeBuilder::image(std::size_t input, int plane) const { return sweep_.pixels(argument(input), plane); }
Pixels NodeBuilder::stored(std::size_t input, int plane) const { return sweep_.stored(argument(input), plane); }
Pixels NodeBuilder::bordered(std::size_t input, const Border& border, int margin) const {
  return sweep_.bordered(argument(input), border, margin);
}

Halide::ImageParam NodeBuilder::buffer(std::size_t input, int plane) const {
  return sweep_.buffer({Role::plane, argument(input), plane}, type_of(operation().inputs[input].dtype()));
}
Halide::ImageParam NodeBuilder::tensor(std::size_t input) const {
  return sweep_.buffer({Role::elements, argument(input)}, type_of(operation().inputs[input].dtype()));
}
Halide::ImageParam NodeBuilder::table(int number, Halide::Type type) const {
  return sweep_.buffer({Role::table, value_, number}, type);
}

const Data& NodeBuilder::constant(std::size_t input) const {
  static const Data unknown;
  const std::vector<Island::Input>& inputs = sweep_.layout().island().inputs;
  return argument(input) < std::ssize(inputs) ? inputs[argument(input)].constant : unknown;
}

Expr NodeBuilder::width(int plane) const { return sweep_.side(Role::width, value_, plane); }
Expr NodeBuilder::height(int plane) const { return sweep_.side(Role::height, value_, plane); }

bool NodeBuilder::is_only_written() const { return sweep_.layout().readers(value_).empty(); }

std::optional<Columns> NodeBuilder::columns_read() const {
  const IslandLayout& layout = sweep_.layout();
  if (layout.readers(value_).size() != 1 || layout.is_written(value_)) return std::nullopt;
  const Operation& reader = layout.node(layout.readers(value_)[0]).operation;
  if (!find_emitter(reader)->columns) return std::nullopt;
  const auto [first, count] = find_emitter(reader)->columns(reader);
  return Columns{first, Halide::min(count, width() - first)};
}

void NodeBuilder::at_source_size(const std::function<void()>& define) const { sweep_.at_source_size(value_, define); }

void NodeBuilder::emit(const Pixels& pixels) const { sweep_.emit(value_, pixels); }

Strip NodeBuilder::strip() const { return {sweep_.number({Role::first_row}), sweep_.number({Role::rows})}; }
void NodeBuilder::emit_partial(const Func& part, Merge merge) const { sweep_.emit_partial(value_, part, merge); }

}  // namespace skerry::halide
