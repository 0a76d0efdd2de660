// Chooses a backend for each op, and keeps the reasons of those that refused it for `explain`.
#include <algorithm>

#include "compiler/passes.hpp"
#include "core/backends.hpp"
#include "core/device_backend.hpp"
#include "core/fail.hpp"

namespace skerry {
namespace {

using Backends = std::span<const Backend* const>;

/// Gives the op to the first of `backends` that takes it, and returns that one's verdict.
Verdict ask(Instruction& instruction, Backends backends) {
  for (const Backend* backend : backends) {
    Verdict verdict = backend->supports(instruction.operation);
    if (verdict.answer != Verdict::Answer::no) {
      instruction.backend = backend;
      return verdict;
    }
    if (!verdict.reason.empty()) instruction.refusals.push_back(fmt::format("{}: {}", backend->name(), verdict.reason));
  }
  return Verdict::no("");
}

/// Gives the op to a later backend than its own, if one takes it.
void pass_on(Instruction& instruction, Backends backends, const std::string& reason) {
  const Backend* first = instruction.backend;
  std::vector<std::string> refusals = instruction.refusals;
  ask(instruction, {std::ranges::find(backends, first) + 1, backends.end()});
  if (instruction.backend != first) refusals.push_back(fmt::format("{}: {}", first->name(), reason));
  instruction.refusals = std::move(refusals);
}

[[noreturn]] void refuse_unplaced(const FlatGraph& flat, const Instruction& instruction, Backends backends) {
  std::vector<std::string> names;
  for (const Backend* backend : backends) names.push_back(backend->name());
  const std::string reasons = instruction.refusals.empty() ? "" : " (" + listed(instruction.refusals) + ")";
  refuse_step(flat.marks(instruction).name, flat.title(instruction),
              "none of the backends {} takes {}{}; allow more backends, or give the op a kernel", listed(names),
              flat.op_name(instruction), reasons);
}

/// Whether each op reads, or is read by, one on its own backend.
std::vector<bool> find_same_backend_neighbours(const FlatGraph& flat) {
  std::vector<bool> has_neighbour(flat.code.size());
  for (int number = 0; number < flat.size(); ++number)
    for (const int argument : flat.code[number].arguments)
      if (flat.code[argument].backend == flat.code[number].backend) {
        has_neighbour[argument] = true;
        has_neighbour[number] = true;
      }
  return has_neighbour;
}

/// Frees a step's native ops from its tag if the step's main work is on another backend. A step that crops by boxes and
/// then blurs, say, has its blur in the tagged island, and the op that turns the boxes into regions on `native`.
void demote_native_parts(FlatGraph& flat) {
  std::vector<bool> works_elsewhere(flat.steps.size());
  for (const Instruction& part : flat.code)
    if (part.role == Role::part && !part.leaf() && !holds_native_kernels(part.backend))
      works_elsewhere[part.step] = true;
  for (Instruction& part : flat.code)
    if (works_elsewhere[part.step] && holds_native_kernels(part.backend)) part.role = Role::helper;
}

}

void place(FlatGraph& flat, Backends backends, const Target& target) {
  std::vector<std::pair<int, Verdict>> reluctant;
  for (int number = 0; number < flat.size(); ++number) {
    Instruction& instruction = flat.code[number];
    instruction.backend = instruction.pin;
    if (instruction.leaf() || instruction.model() || instruction.pin != nullptr) continue;
    Verdict verdict = ask(instruction, backends);
    if (instruction.backend == nullptr) refuse_unplaced(flat, instruction, backends);
    // What the user has sent to a device stays there, even alone.
    const bool on_device = target.is_device() && DeviceBackend::of(*instruction.backend);
    if (verdict.answer != Verdict::Answer::yes && !on_device && flat.marks(instruction).tag.empty())
      reluctant.emplace_back(number, std::move(verdict));
    // Decoders and region arithmetic belong on `native`, so that is no falling back.
    if (holds_native_kernels(instruction.backend)) instruction.refusals.clear();
  }

  for (const auto& [number, verdict] : reluctant)
    if (verdict.answer == Verdict::Answer::last_resort) pass_on(flat.code[number], backends, verdict.reason);
  const std::vector<bool> has_neighbour = find_same_backend_neighbours(flat);
  for (const auto& [number, verdict] : reluctant)
    if (verdict.answer == Verdict::Answer::if_fused && !has_neighbour[number])
      pass_on(flat.code[number], backends, verdict.reason);
  demote_native_parts(flat);
}

}
