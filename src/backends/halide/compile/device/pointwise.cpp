#include "backends/halide/compile/device/pointwise.hpp"

#include "backends/halide/compile/device/stages.hpp"

namespace skerry::halide {
namespace {

namespace ir = Halide::Internal;

/// The bytes that a thread can load or store at once, from an address that is a multiple of them.
constexpr int vector_bytes = 16;

/// The pictures that a formula reads, if it reads each only at its own element `i` and row `y`.
class OwnElements : public ir::IRGraphVisitor {
 public:
  static std::optional<std::vector<Halide::Parameter>> of(const Func& element) {
    OwnElements found;
    found.follow(element.function());
    if (!found.pointwise_) return std::nullopt;
    return found.pictures_;
  }

 private:
  using ir::IRGraphVisitor::visit;

  void follow(const ir::Function& function) {
    if (!followed_.insert(function.name()).second) return;
    pointwise_ &= function.is_pure();
    const ir::ScopedValue within(variables_, function.args());
    for (const Expr& value : function.values()) value.accept(this);
  }

  void visit(const ir::Call* call) override {
    if (call->call_type != ir::Call::Halide && call->call_type != ir::Call::Image)
      return ir::IRGraphVisitor::visit(call);
    const auto is_variable = [](const Expr& argument, const std::string& name) {
      const auto* variable = argument.as<ir::Variable>();
      return variable != nullptr && variable->name == name;
    };
    pointwise_ &= std::ranges::equal(call->args, variables_, is_variable);
    if (!pointwise_) return;
    if (call->func.defined()) follow(ir::Function(call->func));
    if (call->param.defined()) pictures_.push_back(call->param);
  }

  bool pointwise_ = true;
  std::vector<std::string> variables_;
  std::set<std::string> followed_;
  std::vector<Halide::Parameter> pictures_;
};

/// Whether each row of these buffers starts at a whole vector. The host code has the device's addresses.
Expr are_aligned(std::vector<Halide::Parameter> buffers) {
  Expr aligned = ir::const_true();
  Expr low_bits = ir::make_zero(Halide::UInt(64));
  for (Halide::Parameter& buffer : buffers) {
    // Only code under this condition has vectors, and so relies on it. Halide would take a test of one address for
    // settled by this, so they are tested together.
    buffer.set_host_alignment(vector_bytes);
    low_bits =
        low_bits | Halide::reinterpret<std::uint64_t>(ir::Variable::make(Halide::Handle(), buffer.name(), buffer));
    const Expr stride = ir::Variable::make(Halide::Int(32), buffer.name() + ".stride.1", buffer);
    aligned = aligned && stride % (vector_bytes / buffer.type().bytes()) == 0;
  }
  return aligned && (low_bits & (vector_bytes - 1)) == 0;
}

}  // namespace

std::optional<Func> write_pointwise(const Stages::Output& output) {
  const Pixels& pixels = output.pixels;
  if (output.layered || !pixels.element.defined()) return std::nullopt;
  std::optional<std::vector<Halide::Parameter>> buffers = OwnElements::of(pixels.element);
  if (!buffers || buffers->empty()) return std::nullopt;
  const Var i("i");
  const Var x("x");
  const Var y("y");
  const Var lane("lane");
  const Expr count = pixels.width * pixels.channels;
  Func func;
  func(i, y) = pixels.element(i, y);
  func.bound(i, 0, count).bound(y, 0, pixels.height);
  for (int d = 0; d < func.dimensions(); ++d) func.output_buffer().dim(d).set_min(0);
  buffers->push_back(func.output_buffer().parameter());
  int widest = 1;
  for (const Halide::Parameter& buffer : *buffers) widest = std::max(widest, buffer.type().bytes());
  const int lanes = vector_bytes / widest;
  spread_over_threads(func.specialize(are_aligned(*buffers) && count % lanes == 0)
                          .split(i, x, lane, lanes, Halide::TailStrategy::RoundUp)
                          .vectorize(lane),
                      x, y, count / lanes * pixels.height);
  spread_over_threads(func, i, y, count * pixels.height);
  return func;
}

}  // namespace skerry::halide
