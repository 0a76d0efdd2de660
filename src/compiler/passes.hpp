#pragma once

#include <span>

#include "compiler/flat_graph.hpp"
#include "core/plan.hpp"

// The passes, in the order that compile.cpp calls them. Each is in the file of its name.
namespace skerry {

/// The user's graph, built again on typed inputs.
struct TypedGraph {
  Graph graph;
  std::vector<std::string> output_names;
  /// Every step behind the outputs, each after its inputs. One without a name has that of a step that reads it.
  std::vector<std::pair<Value, UserStep>> steps;
};

/// Runs every op's type rule or lowering for these inputs, and cuts each cycle into a read and a write of state.
TypedGraph infer_types(const Graph& graph, std::span<const Type> inputs);

/// Lists the ops that the steps were lowered to, each with its step.
FlatGraph flatten(const TypedGraph& typed);

/// Pins each op of a pinned step that the backend takes, and refuses a pin that cannot hold.
void apply_pins(FlatGraph& flat);

/// Computes now, with the reference kernels, what depends on constants alone.
void fold_constants(FlatGraph& flat);

/// Makes readers of equal subexpressions read the first of them.
void merge_duplicates(FlatGraph& flat);

/// Removes what no output needs.
void drop_unused(FlatGraph& flat);

/// Gives each op to the first backend that takes it.
void place(FlatGraph& flat, std::span<const Backend* const> backends, const Target& target);

/// Moves crops, flips and picks of a channel ahead of other ops, where the result stays bit for bit the same.
void hoist_selections(FlatGraph& flat);

/// Samples a model's picture as NHWC where its engine computes in that order.
void feed_channels_last(FlatGraph& flat);

/// Finds each op's list domain, period, gate and branch, and the state that it feeds.
void find_rates(FlatGraph& flat);

/// Merges neighbours of one backend into islands until no more can merge.
void partition(FlatGraph& flat);

/// Turns the values between islands into slots, each with the readers that end its life.
Plan plan_memory(const FlatGraph& flat);

/// Refuses looking ahead within a cycle, where a frame would wait for itself, or further than the limit.
void check_lookahead(const Plan& plan);

/// Settles each model's requests, batch and mode.
void size_pools(Plan& plan);

}
