#pragma once

#include <span>

#include "compiler/program.hpp"
#include "core/plan.hpp"

// The passes, in the order that compile.cpp calls them. Each is in the file of its name.
namespace skerry {

/// The user's graph, built again on typed inputs.
struct TypedGraph {
  Graph graph;
  std::vector<std::string> output_names;
  /// Every step behind the outputs, each after its inputs. One without a name has that of a step that reads it.
  std::vector<std::pair<Value, Marks>> steps;
};

/// Runs every op's type rule or lowering for these inputs. Errors name the step.
TypedGraph infer_types(const Graph& graph, std::span<const Type> inputs);

/// Lists the ops that the steps were lowered to, each with its step.
Program lower(const TypedGraph& typed);

/// Pins each op of a pinned step that the backend takes, and refuses a pin that cannot hold.
void apply_pins(Program& program);

/// Computes now, with the reference kernels, what depends on constants alone.
void fold_constants(Program& program);

/// Makes readers of equal subexpressions read the first of them.
void merge_duplicates(Program& program);

/// Removes what no output needs.
void drop_unused(Program& program);

/// Gives each op to the first backend that takes it.
void place(Program& program, std::span<const Backend* const> backends, const Target& target);

/// Finds each op's list domain, period, gate and branch.
void find_paces(Program& program);

/// Merges neighbours of one backend into islands until no more can merge.
void partition(Program& program);

/// Turns islands into steps and the values between them into slots, each with the readers that end its life.
Plan plan_memory(const Program& program);

/// Settles each model's requests, batch and mode.
void size_pools(Plan& plan);

}
