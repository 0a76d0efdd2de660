#include <algorithm>

#include "compiler/passes.hpp"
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

[[noreturn]] void refuse_unplaced(const Program& program, const Instruction& instruction, Backends backends) {
  std::vector<std::string> names;
  for (const Backend* backend : backends) names.push_back(backend->name());
  const std::string reasons = instruction.refusals.empty() ? "" : " (" + listed(instruction.refusals) + ")";
  refuse("{}: none of the backends {} takes {}{}; allow more backends, or give the op a kernel",
         program.title(instruction), listed(names), instruction.operation.op->name, reasons);
}

/// Whether each op reads, or is read by, one on its own backend.
std::vector<bool> find_company(const Program& program) {
  std::vector<bool> company(program.code.size());
  for (int number = 0; number < program.size(); ++number)
    for (const int argument : program.code[number].arguments)
      if (program.code[argument].backend == program.code[number].backend) company[argument] = company[number] = true;
  return company;
}

/// Region arithmetic within a step whose work is elsewhere goes where it must, whatever the step's tag.
void demote_native_parts(Program& program) {
  std::vector<bool> works_elsewhere(program.steps.size());
  for (const Instruction& part : program.code)
    if (part.role == Role::part && !part.leaf() && part.runner() != "native") works_elsewhere[part.step] = true;
  for (Instruction& part : program.code)
    if (works_elsewhere[part.step] && part.runner() == "native") part.role = Role::helper;
}

}

void place(Program& program, Backends backends, const Target& target) {
  std::vector<std::pair<int, std::string>> better_fused;
  for (int number = 0; number < program.size(); ++number) {
    Instruction& instruction = program.code[number];
    instruction.backend = instruction.pin;
    if (instruction.leaf() || instruction.model() || instruction.pin != nullptr) continue;
    Verdict verdict = ask(instruction, backends);
    if (instruction.backend == nullptr) refuse_unplaced(program, instruction, backends);
    // What the user has sent to a device stays there, even alone.
    const bool on_device = target.is_device() && DeviceBackend::of(*instruction.backend);
    if (verdict.answer == Verdict::Answer::if_fused && !on_device && program.marks(instruction).tag.empty())
      better_fused.emplace_back(number, std::move(verdict.reason));
    // Decoders and region arithmetic belong on `native`, so that is no falling back.
    if (instruction.backend->name() == "native") instruction.refusals.clear();
  }

  const std::vector<bool> company = find_company(program);
  for (const auto& [number, reason] : better_fused) {
    if (company[number]) continue;
    Instruction& instruction = program.code[number];
    const Backend* first = instruction.backend;
    std::vector<std::string> refusals = instruction.refusals;
    ask(instruction, {std::ranges::find(backends, first) + 1, backends.end()});
    if (instruction.backend != first) refusals.push_back(fmt::format("{}: {}", first->name(), reason));
    instruction.refusals = std::move(refusals);
  }
  demote_native_parts(program);
}

}
