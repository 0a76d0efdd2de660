#include "backends/halide/compile/device/floats.hpp"

#include <bit>
#include <utility>

namespace skerry::halide {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

/// Leaves the host's code as it is.
class KernelMutator : public ir::IRMutator {
 public:
  using ir::IRMutator::mutate;
  Expr mutate(const Expr& expr) override { return in_kernel_ ? ir::IRMutator::mutate(expr) : expr; }

 protected:
  using ir::IRMutator::visit;

  ir::Stmt visit(const ir::For* loop) override {
    const ir::ScopedValue within(in_kernel_, in_kernel_ || ir::is_gpu(loop->for_type));
    return ir::IRMutator::visit(loop);
  }

 private:
  bool in_kernel_ = false;
};

/// NVIDIA's functions with an explicit rounding are never fused.
class StrictForCuda final : public KernelMutator {
  using KernelMutator::visit;

  Expr visit(const ir::Call* call) override {
    const auto rounded = [&](const char* operation, const Expr& a, const Expr& b) {
      const std::string name = std::string(call->type.bits() == 32 ? "__nv_f" : "__nv_d") + operation + "_rn";
      return ir::Call::make(call->type, name, {mutate(a), mutate(b)}, ir::Call::PureExtern);
    };
    if (call->is_intrinsic(ir::Call::strict_add)) return rounded("add", call->args[0], call->args[1]);
    if (call->is_intrinsic(ir::Call::strict_mul)) return rounded("mul", call->args[0], call->args[1]);
    // Halide's copy of NVIDIA's library cannot subtract f64.
    if (call->is_intrinsic(ir::Call::strict_sub)) return rounded("add", call->args[0], call->args[1] * -1);
    return KernelMutator::visit(call);
  }
};

/// Spells out each multiply-add that may be fused, and stores f16 as its bits.
class ExplicitForOpenCl final : public KernelMutator {
  using KernelMutator::visit;

  Expr fused(const Expr& a, const Expr& b, const Expr& c) {
    return ir::Call::make(a.type(), "fma", {mutate(a), mutate(b), mutate(c)}, ir::Call::PureExtern);
  }
  Expr visit(const ir::Add* add) override {
    for (const auto& [term, other] : {std::pair{add->a, add->b}, {add->b, add->a}})
      if (const auto* product = term.as<ir::Mul>(); product && add->type.is_float())
        return fused(product->a, product->b, other);
    return KernelMutator::visit(add);
  }

  Expr visit(const ir::Cast* cast) override {
    if (cast->type != Halide::Float(16)) return KernelMutator::visit(cast);
    return mutate(ir::float32_to_float16(Halide::cast<float>(cast->value)));
  }
  Expr visit(const ir::Reinterpret* bits) override {
    return bits->type == Halide::Float(16) ? mutate(bits->value) : KernelMutator::visit(bits);
  }
  Expr visit(const ir::FloatImm* number) override {
    // Halide would write it with the digits of an f32.
    if (number->type.bits() == 64)
      return ir::Reinterpret::make(number->type, Expr(std::bit_cast<std::uint64_t>(number->value)));
    if (number->type != Halide::Float(16)) return number;
    return Expr(Halide::float16_t(number->value).to_bits());
  }
  Expr visit(const ir::Variable* variable) override {
    return variable->type == Halide::Float(16) ? ir::Variable::make(Halide::UInt(16), variable->name) : variable;
  }
};

}  // namespace

void round_as_on_the_processor(Halide::Pipeline& pipeline, const Halide::Target& target) {
  if (target.has_feature(Halide::Target::CUDA)) pipeline.add_custom_lowering_pass(new StrictForCuda);
  if (target.has_feature(Halide::Target::OpenCL)) pipeline.add_custom_lowering_pass(new ExplicitForOpenCl);
}

}  // namespace skerry::halide
