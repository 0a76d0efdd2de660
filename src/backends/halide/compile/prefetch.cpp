#include "backends/halide/compile/prefetch.hpp"

#include <algorithm>
#include <set>

#include "backends/halide/compile/instructions.hpp"

namespace skerry::halide {
namespace {

namespace ir = Halide::Internal;

/// The plane's name follows it.
const std::string fetch_name = "skerry_fetch_from:";
constexpr int line_bytes = 64;
constexpr int ahead_bytes = 2048;
/// A loop with more loads than this is a vertical filter, most of whose rows are in the cache already.
constexpr int max_streams = 10;

/// `value`, after asking for a byte. No address can make that fail.
Expr after_prefetch(const Expr& base, const Expr& byte, const Expr& value) {
  // Halide's own prefetch keeps the line out of the larger caches, which is slower than none.
  const Expr address = Halide::reinterpret(Halide::Handle(), Halide::reinterpret<std::int64_t>(base) + byte);
  const Expr request = ir::Call::make(Halide::Int(32), "llvm.prefetch.p0", {address, 0, 3, 1}, ir::Call::Extern);
  return ir::Let::make(ir::unique_name("unused"), request, value);
}

bool is_streaming(const Halide::Parameter& buffer, const Expr& index) {
  const auto* ramp = index.as<ir::Ramp>();
  if (!buffer.defined() || buffer.dimensions() < 2 || ramp == nullptr || buffer.name().starts_with(table_prefix))
    return false;
  // Other vectors belong to the tiles of a transpose, and do not move along rows.
  return ir::is_const_one(ramp->stride) && (ramp->lanes * buffer.type().bytes()) % (line_bytes / 2) == 0;
}

Expr after_prefetching_ahead(const std::string& name, const Expr& index, Expr value) {
  const int size = value.type().bytes();
  const Expr first = Halide::cast<std::int64_t>(index.as<ir::Ramp>()->base) * size;
  for (int byte = 0; byte < size * value.type().lanes(); byte += line_bytes)
    value = after_prefetch(ir::Variable::make(Halide::Handle(), name), first + (ahead_bytes + byte), value);
  return value;
}

class LoopLoads : ir::IRGraphVisitor {
 public:
  explicit LoopLoads(const ir::For* loop) { loop->body.accept(this); }

  int loads = 0;
  /// The planes for which `with_prefetch` says what comes next.
  std::set<std::string> explicit_planes;

 private:
  using ir::IRGraphVisitor::visit;

  void visit(const ir::Load* load) override {
    loads += is_streaming(load->param, load->index) ? 1 : 0;
    ir::IRGraphVisitor::visit(load);
  }
  void visit(const ir::Call* call) override {
    if (call->name.starts_with(fetch_name)) explicit_planes.insert(call->name.substr(fetch_name.size()));
    ir::IRGraphVisitor::visit(call);
  }
};

class Prefetcher : public ir::IRMutator {
 public:
  explicit Prefetcher(bool for_stores) : for_stores_(for_stores) {}

 private:
  using ir::IRMutator::visit;

  ir::Stmt visit(const ir::For* loop) override {
    LoopLoads found(loop);
    covered_.merge(found.explicit_planes);
    few_streams_ = found.loads <= max_streams;
    ir::Stmt visited = ir::IRMutator::visit(loop);
    // Later loops find in the cache what this one has read.
    covered_.merge(prefetched_);
    return visited;
  }

  Expr visit(const ir::Load* load) override {
    Expr visited = ir::IRMutator::visit(load);
    if (!few_streams_ || !is_streaming(load->param, load->index) || covered_.contains(load->name)) return visited;
    if (std::ranges::any_of(streams_, [&](const Expr& other) { return ir::equal(other, load); })) return visited;
    streams_.emplace_back(load);
    prefetched_.insert(load->name);
    return after_prefetching_ahead(load->name, load->index, visited);
  }

  ir::Stmt visit(const ir::Store* store) override {
    if (!for_stores_ || !is_streaming(store->param, store->index)) return ir::IRMutator::visit(store);
    return ir::Store::make(store->name, after_prefetching_ahead(store->name, store->index, mutate(store->value)),
                           store->index, store->param, store->predicate, store->alignment);
  }

  Expr visit(const ir::Call* call) override {
    if (!call->name.starts_with(fetch_name)) return ir::IRMutator::visit(call);
    Expr value = mutate(call->args[0]);
    const auto size = static_cast<int>(ir::as_const_int(call->args[2]).value_or(1));
    // Along a row, one lane stands for each cache line. Otherwise two stand for all.
    const int step = call->args[1].as<ir::Ramp>() ? line_bytes / size : (call->type.lanes() + 1) / 2;
    for (int lane = 0; lane < call->type.lanes(); lane += step)
      value = after_prefetch(host_of(call->name.substr(fetch_name.size())),
                             Halide::cast<std::int64_t>(ir::extract_lane(call->args[1], lane)) * size, value);
    return value;
  }

  bool for_stores_;
  /// The buffers that need no more prefetches.
  std::set<std::string> covered_;
  std::set<std::string> prefetched_;
  std::vector<Expr> streams_;
  bool few_streams_ = false;
};

}  // namespace

Expr with_prefetch(const Halide::Target& target, const Halide::Parameter& plane, const Expr& i, const Expr& y,
                   const Expr& value) {
  if (!has_avx2(target)) return value;
  const Expr stride = ir::Variable::make(Halide::Int(32), plane.name() + ".stride.1", plane);
  return ir::Call::make(value.type(), fetch_name + plane.name(), {value, i + (y * stride), plane.type().bytes()},
                        ir::Call::PureExtern);
}

void add_prefetches(Halide::Pipeline& pipeline, const Halide::Target& target) {
  // Halide tunes only for AMD's processors, which write faster without.
  const bool for_stores = target.processor_tune == Halide::Target::ProcessorGeneric;
  if (has_avx2(target)) pipeline.add_custom_lowering_pass(new Prefetcher(for_stores));  // The pipeline deletes it.
}

}  // namespace skerry::halide
