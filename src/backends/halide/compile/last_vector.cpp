#include "backends/halide/compile/last_vector.hpp"

#include <ranges>

namespace skerry::halide {
namespace {

namespace ir = Halide::Internal;

const std::string marker_name = "skerry_vector_start";

class LoopSplitter : public ir::IRMutator {
  using ir::IRMutator::visit;

  /// The innermost loop.
  struct Loop {
    std::string name;
    /// Those within it, which its bounds cannot name.
    std::vector<std::pair<std::string, Expr>> lets;
    /// Defined once its body has asked for a start.
    Expr first;
    Expr last;
    Expr lanes;

    Expr base() const { return ir::Variable::make(Halide::Int(32), name + ".base"); }
    Expr outside(Expr value) const {
      for (const auto& [let, bound] : std::views::reverse(lets)) value = ir::substitute(let, bound, value);
      return value;
    }
  };

  template <class Let>
  auto visit_let(const Let* let) {
    loop_.lets.emplace_back(let->name, let->value);
    auto visited = ir::IRMutator::visit(let);
    loop_.lets.pop_back();
    return visited;
  }
  Expr visit(const ir::Let* let) override { return visit_let(let); }
  ir::Stmt visit(const ir::LetStmt* let) override { return visit_let(let); }

  Expr visit(const ir::Call* call) override {
    if (call->name == marker_name) return 0;
    const auto* marker = call->is_intrinsic(ir::Call::return_second) ? call->args[0].as<ir::Call>() : nullptr;
    if (marker == nullptr || marker->name != marker_name) return ir::IRMutator::visit(call);
    const std::vector<Expr>& args = marker->args;
    const auto* k = args[0].as<ir::Variable>();
    // The plain form holds in both rounds too.
    if (k == nullptr || k->name != loop_.name) return call->args[1];
    loop_.first = loop_.outside(args[1]);
    loop_.last = loop_.outside(args[2]);
    loop_.lanes = args[3];
    return loop_.base() + (args[0] * args[3]);
  }

  ir::Stmt visit(const ir::For* given) override {
    const ir::ScopedValue<Loop> inner(loop_, {given->name});
    ir::Stmt visited = ir::IRMutator::visit(given);
    if (!loop_.first.defined()) return visited;
    const std::string round = given->name + ".round";
    const Expr is_first = ir::Variable::make(Halide::Int(32), round) == 0;
    const Expr fitting = Halide::clamp(((loop_.last - loop_.first) / loop_.lanes) + 1, 0, given->extent);
    const auto loop = [&](const std::string& name, const Expr& from, const Expr& count, const ir::Stmt& body) {
      return ir::For::make(name, from, count, given->for_type, given->partition_policy, given->device_api, body);
    };
    const Expr final = given->extent - 1;
    const ir::Stmt vectors = loop(given->name, Halide::select(is_first, 0, final), Halide::select(is_first, fitting, 1),
                                  visited.as<ir::For>()->body);
    const Expr base = Halide::select(is_first, loop_.first, loop_.last - (final * loop_.lanes));
    return loop(round, 0, Halide::select(fitting < given->extent, 2, 1),
                ir::LetStmt::make(given->name + ".base", base, vectors));
  }

  Loop loop_;
};

}  // namespace

// Halide finds the bounds in the plain form, and the splitter its terms in the marker.
Expr vector_start(const Expr& k, const Expr& first, const Expr& last, int lanes) {
  const Expr marker = ir::Call::make(Halide::Int(32), marker_name, {k, first, last, lanes}, ir::Call::PureExtern);
  return ir::Call::make(Halide::Int(32), ir::Call::return_second, {marker, Halide::min(first + (k * lanes), last)},
                        ir::Call::PureIntrinsic);
}

void split_off_last_vectors(Halide::Pipeline& pipeline) {
  pipeline.add_custom_lowering_pass(new LoopSplitter);  // The pipeline deletes it.
}

}  // namespace skerry::halide
