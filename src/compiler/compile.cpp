// The compiler, as the list of its passes.
#include "compiler/compile.hpp"

#include "compiler/passes.hpp"
#include "core/backends.hpp"
#include "core/copies.hpp"
#include "core/device_backend.hpp"

namespace skerry {

Plan lay_out(const Graph& graph, std::span<const Type> inputs, const CompileOptions& options) {
  const std::vector<const Backend*> backends = backends_in_order(options.backends);
  const Target target = Target::parse(options.target);
  FlatGraph flat;
  const auto pass = [&](std::string_view name, const auto& apply) {
    apply(flat);
    if (options.after_pass) options.after_pass(name, to_string(flat));
  };
  pass("lower", [&](FlatGraph& empty) { empty = flatten(infer_types(graph, inputs)); });
  pass("apply_pins", apply_pins);
  pass("fold_constants", fold_constants);
  pass("merge_duplicates", merge_duplicates);
  pass("drop_unused", drop_unused);
  pass("place", [&](FlatGraph& unplaced) { place(unplaced, backends, target); });
  pass("hoist_selections", hoist_selections);
  pass("feed_channels_last", feed_channels_last);
  pass("find_rates", find_rates);
  pass("partition", partition);
  Plan plan = plan_memory(flat);
  check_lookahead(plan);
  move_to_target(plan, target);
  return plan;
}

void fit_to_threads(Plan& plan, int threads) {
  plan.threads = threads;
  size_pools(plan);
}

Plan make_plan(const Graph& graph, std::span<const Type> inputs, const CompileOptions& options) {
  Plan plan = lay_out(graph, inputs, options);
  fit_to_threads(plan, options.threads);
  insert_copies(plan, options.device_outputs);
  return plan;
}

}
