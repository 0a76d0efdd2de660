// Builds the user's graph again on typed inputs. A cycle has no type to start from, so its types are found in rounds:
//
//   known: previous(next)   search: when(frame, unless: known)   next: coalesce(detect(search), known)
//
// In the first round `known` has no type. `when` and `coalesce` can do without, so `next` is a list of regions. In the
// second round `known` is one too, `next` still is, and that settles it. With an `initial`, the rounds start from its
// type.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "compiler/passes.hpp"
#include "core/back_edges.hpp"
#include "core/file_place.hpp"
#include "core/limits.hpp"
#include "core/type_rules.hpp"

namespace skerry {
namespace {

Value stand_in(const Type& type = {}) { return input("previous", type); }

bool is_picture(const Type& type) { return type.kind() == Kind::image && !type.is_list(); }

struct Cycle {
  /// Places among the steps: the first `feedback` of this cycle, and the value that closes it.
  std::size_t previous = 0;
  std::size_t next = 0;
  /// What `next` has been in the rounds so far.
  Type type;
};

class TypeInference {
 public:
  TypeInference(const Graph& graph, std::span<const Type> inputs) : graph_(graph), steps_(in_order(graph.outputs)) {
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      typed_.graph.inputs.push_back(input(graph.inputs[index].name(), inputs[index]));
      input_index_[&graph.inputs[index].node()] = index;
    }
    place_of_.reserve(steps_.size());
    for (std::size_t place = 0; place < steps_.size(); ++place) place_of_[&steps_[place].node()] = place;
    list_steps();
    find_cycles();
  }

  TypedGraph run() {
    for (std::size_t place = 0; place < steps_.size(); ++place)
      if (!after_cycle_[place]) value_at(place) = typed_step(place);
    if (!cycles_.empty()) settle_cycles();
    for (const Value& output : graph_.outputs) typed_.graph.outputs.push_back(value_at(place_of(output)));
    typed_.output_names = output_names(graph_);
    if (!cycles_.empty()) add_writes();
    return std::move(typed_);
  }

 private:
  std::size_t place_of(const Value& value) const { return place_of_.at(&value.node()); }
  Value& value_at(std::size_t place) { return typed_.steps[place].first; }
  const std::string& name_at(std::size_t place) const { return typed_.steps[place].second.marks.name; }

  void list_steps() {
    for (const Value& step : steps_)
      typed_.steps.emplace_back(step, UserStep{step.node().marks, step.node().operation.op});
    for (std::size_t place = steps_.size(); place-- > 0;)
      for (const Value& argument : steps_[place].node().inputs)
        if (argument.name().empty()) typed_.steps[place_of(argument)].second.marks.name = name_at(place);
  }

  template <class... Args>
  [[noreturn]] void refuse_cycle(std::size_t place, fmt::format_string<Args...> format, Args&&... args) const {
    const std::string& name = name_at(place);
    refuse_step(name, name.empty() ? "a feedback" : fmt::format("step '{}'", name), format,
                std::forward<Args>(args)...);
  }

  void find_cycles() {
    after_cycle_.resize(steps_.size());
    for (std::size_t place = 0; place < steps_.size(); ++place) {
      const Node& node = steps_[place].node();
      after_cycle_[place] = node.next || (!cycles_.empty() && std::ranges::any_of(node.inputs, [&](const Value& in) {
                              return bool{after_cycle_[place_of(in)]};
                            }));
      if (!node.next || !cycle_of_.try_emplace(node.next.get(), cycles_.size()).second) continue;
      const std::optional<Value> next = back_edge(node);
      if (!next) refuse_cycle(place, "its cycle was never closed; give it to close_cycle with the next frame's value");
      if (cycles_.size() == max_cycles)
        refuse_cycle(place, "the graph has more cycles than the limit of {}", max_cycles);
      cycles_.push_back({place, place_of(*next)});
    }
  }

  std::vector<Value> typed_inputs(const Node& node) {
    std::vector<Value> inputs;
    inputs.reserve(node.inputs.size());
    for (const Value& input : node.inputs) inputs.push_back(value_at(place_of(input)));
    return inputs;
  }

  Value typed_step(std::size_t place) {
    const Node& node = steps_[place].node();
    try {
      if (node.is(Form::constant)) return steps_[place];
      if (node.next) return typed_read(place);
      if (!node.is(Form::input)) return rebuild_partly_typed(node, typed_inputs(node));
      const Value& given = typed_.graph.inputs[input_index_.at(&node)];
      if (!given.type().known()) refuse("the input has no data or type, and an output needs it; give it one");
      return given;
    } catch (...) {
      rethrow_in_step(name_at(place), node.marks.place.get());
    }
  }

  Value typed_read(std::size_t place) {
    const Node& node = steps_[place].node();
    const Cycle& cycle = cycles_[cycle_of_.at(node.next.get())];
    if (cycle.previous != place) return value_at(cycle.previous);
    const std::vector<Value> initial = typed_inputs(node);
    if (!cycle.type.known()) return initial.empty() ? stand_in() : initial[0];
    std::vector<Argument> arguments{{"next", stand_in(cycle.type)}};
    if (!initial.empty()) arguments.emplace_back("initial", initial[0]);
    if (has_open_sizes(cycle.type)) {
      if (const std::optional<Value> frame = frame_behind(cycle)) arguments.emplace_back("frame", *frame);
      if (const std::optional<Value> like = picture_entering(cycle);
          like && is_picture(cycle.type) && starts_from_numbers(cycle))
        arguments.emplace_back("like", *like);
    }
    return step("skerry:state_read", std::move(arguments));
  }

  bool starts_from_numbers(const Cycle& cycle) {
    const std::vector<Value> initial = typed_inputs(steps_[cycle.previous].node());
    return !initial.empty() && initial[0].type().kind() == Kind::tensor;
  }

  /// The nearest step behind the cycle's value that is `wanted`, by way of those that are `passable`.
  template <class Wanted, class Passable>
  std::optional<Value> nearest(const Cycle& cycle, const Wanted& wanted, const Passable& passable) {
    std::vector<std::size_t> queue{cycle.next};
    std::vector<bool> seen(steps_.size());
    for (std::size_t index = 0; index < queue.size(); ++index) {
      const std::size_t place = queue[index];
      if (seen[place] || !passable(value_at(place).type())) continue;
      seen[place] = true;
      if (!after_cycle_[place] && wanted(value_at(place))) return value_at(place);
      for (const Value& input : steps_[place].node().inputs) queue.push_back(place_of(input));
    }
    return std::nullopt;
  }

  /// The graph's input picture that the cycle depends on.
  std::optional<Value> frame_behind(const Cycle& cycle) {
    return nearest(
        cycle, [](const Value& value) { return value.node().is(Form::input) && is_picture(value.type()); },
        [](const Type&) { return true; });
  }

  /// The picture from outside that the cycle's pictures are made from, which shows their size. It is taken from before
  /// any gate that stands last.
  std::optional<Value> picture_entering(const Cycle& cycle) {
    return nearest(
        cycle, [](const Value& value) { return !forwards(*value.node().operation.op); },
        [](const Type& type) { return !type.known() || is_picture(type); });
  }

  /// Types all that follows a cycle, as far as it can. Returns the first error, which a later round may mend.
  std::exception_ptr run_round() {
    std::exception_ptr first_error;
    for (std::size_t place = 0; place < steps_.size(); ++place) {
      if (!after_cycle_[place]) continue;
      try {
        value_at(place) = typed_step(place);
      } catch (const UsageError&) {
        if (!first_error) first_error = std::current_exception();
        value_at(place) = stand_in();
      }
    }
    return first_error;
  }

  /// Returns whether any cycle's type has changed.
  bool update_types() {
    bool changed = false;
    for (Cycle& cycle : cycles_) {
      const Type& next = value_at(cycle.next).type();
      const Type wider = common_type(cycle.type, next).value_or(next);
      changed |= wider != cycle.type;
      cycle.type = wider;
    }
    if (changed) return true;
    // Where an op cannot do without the type, the likeliest is tried: regions, or a picture that a number is to fill.
    for (Cycle& cycle : cycles_) {
      if (cycle.type.known()) continue;
      if (steps_[cycle.previous].node().inputs.empty()) {
        cycle.type = Type::list(Type::region());
      } else if (const std::optional<Value> picture = picture_entering(cycle); picture && starts_from_numbers(cycle)) {
        const Type& type = picture->type();
        cycle.type = Type::image(type.format().planar() ? PixelFormat{} : type.format(), type.size());
      }
      changed |= cycle.type.known();
    }
    return changed;
  }

  [[noreturn]] void rethrow_with_cure(const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const UsageError& cause) {
      if (std::ranges::all_of(cycles_, [&](const Cycle& cycle) { return value_at(cycle.next).type().known(); })) throw;
      throw UsageError(fmt::format("{}; if the cycle's value is of another type, give its `previous` an 'initial' "
                                   "of that type",
                                   cause.what()),
                       cause.context());
    }
  }

  void settle_cycles() {
    // A type passes one cycle in a round, and then its sizes may open.
    for (std::size_t rounds = 8 + (2 * cycles_.size()); rounds > 0; --rounds) {
      const std::exception_ptr error = run_round();
      if (update_types()) continue;
      if (!error) return;
      rethrow_with_cure(error);
    }
    refuse_cycle(cycles_[0].previous, "its type changes each time round the cycle, and is now {}; convert it back",
                 to_string(cycles_[0].type));
  }

  /// Also moves all that follows a cycle behind the rest, since a read may take a picture from anywhere there.
  void add_writes() {
    std::vector<std::pair<Value, UserStep>> ordered;
    for (const bool after : {false, true})
      for (std::size_t place = 0; place < steps_.size(); ++place)
        if (after_cycle_[place] == after) ordered.push_back(typed_.steps[place]);
    for (const Cycle& cycle : cycles_) {
      const auto& [read, written] = typed_.steps[cycle.previous];
      ordered.emplace_back(step("skerry:state_write", {value_at(cycle.next), {"read", read}}),
                           UserStep{{.name = written.marks.name}, written.op});
    }
    typed_.steps = std::move(ordered);
  }

  const Graph& graph_;
  /// The user's, each after its inputs.
  std::vector<Value> steps_;
  std::unordered_map<const Node*, std::size_t> place_of_;
  std::unordered_map<const Node*, std::size_t> input_index_;
  /// Whether a step depends on any `feedback`.
  std::vector<bool> after_cycle_;
  std::vector<Cycle> cycles_;
  /// By `Node::next`, which the renamed copies of a `feedback` share.
  std::map<const void*, std::size_t> cycle_of_;
  TypedGraph typed_;
};

}

TypedGraph infer_types(const Graph& graph, std::span<const Type> inputs) {
  invariant(inputs.size() == graph.inputs.size());
  return TypeInference(graph, inputs).run();
}

}
