// Moves crops, flips and picks of a channel ahead of the ops that only they read, so that what nobody reads is never
// computed. With a blur of radius 2,
//
//   blur -> threshold -> crop at 100, 50
//
// becomes
//
//   crop at 98, 48 with a margin -> blur -> threshold -> crop at 2, 2
//
// The margin ends where the picture does, so the blur meets the same border. The ops that are passed must all stem from
// one image: cropping two would hide that their sizes differ.
#include <algorithm>
#include <map>
#include <ranges>

#include "compiler/passes.hpp"
#include "core/machine.hpp"
#include "core/selections.hpp"

namespace skerry {
namespace {

/// It keeps the pass linear.
constexpr std::size_t max_passed = 64;

/// Ops behind a selection, each before those that it reads.
struct Stretch {
  std::vector<int> ops;
  int source = -1;
  Size radius{0, 0};
};

class Hoister {
 public:
  explicit Hoister(FlatGraph& flat) : flat_(flat), uses_(flat.code.size()), followers_(flat.code.size()) {
    for (const Instruction& instruction : flat.code)
      for (const int argument : instruction.arguments) ++uses_[argument];
    for (const int output : flat.outputs) ++uses_[output];
  }

  void run() {
    const int given = flat_.size();
    for (int number = 0; number < given; ++number)
      if (const Selection* rule = find_selection(*flat_.code[number].operation.op); rule && is_free(number))
        hoist(number, *rule);
    if (flat_.size() == given) return;
    restore_order(given);
    drop_unused(flat_);
  }

 private:
  bool is_image(int number) const { return flat_.code[number].type.kind() == Kind::image; }
  bool is_free(int number) const {
    const Instruction& instruction = flat_.code[number];
    return is_image(number) && !instruction.type.is_list() && instruction.backend != nullptr &&
           instruction.pin == nullptr && flat_.marks(instruction).tag.empty();
  }

  /// A library may round the end of a row otherwise than its middle, and generated code does not.
  std::optional<Footprint> footprint_of(int number) const {
    const Instruction& instruction = flat_.code[number];
    const Op& op = *instruction.operation.op;
    if (!is_free(number) || !op.footprint || op.stateful) return std::nullopt;
    const auto is_planar = [](const Type& type) { return type.kind() == Kind::image && type.format().planar(); };
    if (std::ranges::any_of(instruction.operation.inputs, is_planar)) return std::nullopt;
    if (op.tolerance > 0 && !dynamic_cast<const CodeGenerator*>(instruction.backend)) return std::nullopt;
    return op.footprint(instruction.operation);
  }

  Stretch longest_stretch(int selection, const Selection& rule) const {
    struct Read {
      int uses = 0;
      Size radius{0, 0};
    };
    std::map<int, Read> open{{flat_.code[selection].arguments[0], {1}}};
    std::vector<int> passed;
    Stretch longest;
    while (passed.size() < max_passed) {
      const auto next = std::ranges::find_if(open, [&](const auto& entry) {
        if (entry.second.uses != uses_[entry.first]) return false;
        const std::optional<Footprint> footprint = footprint_of(entry.first);
        return footprint && rule.passes(flat_.code[entry.first].operation, *footprint);
      });
      if (next == open.end()) break;
      const auto [number, read] = *next;
      open.erase(next);
      passed.push_back(number);
      const Size own = footprint_of(number).value_or(Footprint{}).radius.value_or(Size{0, 0});
      for (const int argument : flat_.code[number].arguments) {
        if (!is_image(argument)) continue;
        Read& more = open[argument];
        ++more.uses;
        more.radius = {std::max(more.radius.width, read.radius.width + own.width),
                       std::max(more.radius.height, read.radius.height + own.height)};
      }
      if (open.size() == 1) longest = {passed, open.begin()->first, open.begin()->second.radius};
    }
    return longest;
  }

  /// The instructions as they would be, by their numbers. The one that goes ahead is new.
  std::map<int, Instruction> rewritten(int selection, const Stretch& stretch, const Hoisted& hoisted) const {
    const int ahead = flat_.size();
    std::map<int, Instruction> changed;
    const auto type_of = [&](int number) {
      return changed.contains(number) ? changed[number].type : flat_.code[number].type;
    };
    const auto retype = [&](int number, Instruction instruction) {
      std::ranges::transform(instruction.arguments, instruction.operation.inputs.begin(), type_of);
      instruction.type = instruction.operation.output = instruction.operation.op->infer(instruction.operation);
      changed[number] = std::move(instruction);
    };
    const auto with_op = [&](const Operation& operation) {
      Instruction instruction = flat_.code[selection];
      instruction.operation.op = operation.op;
      instruction.operation.params = operation.params;
      return instruction;
    };

    Instruction first = with_op(hoisted.ahead);
    first.arguments = {stretch.source};
    first.backend = flat_.code[stretch.ops.back()].backend;
    first.refusals.clear();
    retype(ahead, first);
    for (const int number : std::views::reverse(stretch.ops)) {
      Instruction instruction = flat_.code[number];
      std::ranges::replace(instruction.arguments, stretch.source, ahead);
      retype(number, std::move(instruction));
    }
    retype(selection, hoisted.behind ? with_op(*hoisted.behind) : changed[stretch.ops.front()]);
    return changed;
  }

  void hoist(int selection, const Selection& rule) {
    const Stretch stretch = longest_stretch(selection, rule);
    if (stretch.ops.empty()) return;
    const Operation& given = flat_.code[selection].operation;
    const Hoisted hoisted = rule.split ? rule.split(given, stretch.radius) : Hoisted{given};
    std::map<int, Instruction> changed;
    try {
      changed = rewritten(selection, stretch, hoisted);
    } catch (const UsageError&) {
      // The selection does not take the source's type, or an op does not take the selection's.
      return;
    }
    const auto runs = [](const Instruction& it) {
      return it.backend->supports(it.operation).answer != Verdict::Answer::no;
    };
    if (changed[selection].type != flat_.code[selection].type ||
        !std::ranges::all_of(std::views::values(changed), runs))
      return;
    followers_[stretch.source].push_back(flat_.size());
    apply(changed);
    // The last op has taken the selection's place, and its own is dead.
    if (!hoisted.behind) count_uses(stretch.ops.front(), -1);
  }

  void count_uses(int reader, int by) {
    for (const int argument : flat_.code[reader].arguments) uses_[argument] += by;
  }

  /// One of them is new.
  void apply(std::map<int, Instruction>& changed) {
    flat_.code.emplace_back();
    uses_.push_back(0);
    followers_.emplace_back();
    for (auto& [number, instruction] : changed) {
      count_uses(number, -1);
      flat_.code[number] = std::move(instruction);
      count_uses(number, 1);
    }
  }

  /// Puts each new instruction right after its source.
  void restore_order(int given) {
    std::vector<int> renumbered(flat_.code.size());
    std::vector<Instruction> code;
    for (int number = 0; number < given; ++number) {
      for (std::vector<int> due{number}; !due.empty();) {
        const int next = due.back();
        due.pop_back();
        renumbered[next] = static_cast<int>(code.size());
        code.push_back(std::move(flat_.code[next]));
        due.insert(due.end(), followers_[next].begin(), followers_[next].end());
      }
    }
    flat_.code = std::move(code);
    for (Instruction& instruction : flat_.code)
      for (int& argument : instruction.arguments) argument = renumbered[argument];
    for (int& output : flat_.outputs) output = renumbered[output];
    for (int& input : flat_.inputs) input = input < 0 ? input : renumbered[input];
  }

  FlatGraph& flat_;
  /// How often each instruction is an argument or an output.
  std::vector<int> uses_;
  /// The new instructions that read each.
  std::vector<std::vector<int>> followers_;
};

}  // namespace

void hoist_selections(FlatGraph& flat) { Hoister(flat).run(); }

}  // namespace skerry
