// A pin is a step's `backend`. A step lowers to several ops, and the pin holds for each that the backend takes.
#include <algorithm>

#include "compiler/passes.hpp"
#include "core/backends.hpp"
#include "core/engines.hpp"
#include "core/fail.hpp"

namespace skerry {
namespace {

void pin_step(std::span<Instruction> parts, const std::string& pin) {
  const auto model = std::ranges::find_if(parts, &Instruction::model);
  if (model != parts.end() && model->runner() == pin) return;
  if (model != parts.end() && std::ranges::count(engines(), pin, &Engine::name) > 0)
    refuse("its model runs on {}; set the model's `engine` to {} instead of `backend`", model->runner(), pin);

  const Backend& backend = find_backend(pin);
  std::string refusal;
  bool held = false;
  for (Instruction& part : parts) {
    if (part.leaf()) continue;
    const Verdict verdict = part.model() ? Verdict::no("engines run models") : backend.supports(part.operation);
    if (verdict.answer != Verdict::Answer::no) {
      part.pin = &backend;
      held = true;
      continue;
    }
    if (refusal.empty() || part.role != Role::helper)
      refusal = fmt::format("it is pinned to the backend '{}', which refuses {}: {}; remove the pin, or name another",
                            pin, part.operation.op->internal ? "a part of it" : part.operation.op->name,
                            verdict.reason.empty() ? "it has no such kernel" : verdict.reason);
    if (part.role == Role::own) refuse("{}", refusal);
  }
  if (!held && !refusal.empty()) refuse("{}", refusal);
}

}

void apply_pins(FlatGraph& flat) {
  for (auto first = flat.code.begin(); first != flat.code.end();) {
    const auto last = std::find_if(first, flat.code.end(), [&](const auto& next) { return next.step != first->step; });
    try {
      if (const std::string& pin = flat.marks(*first).pin; !pin.empty()) pin_step({first, last}, pin);
    } catch (...) {
      flat.rethrow(*std::prev(last));
    }
    first = last;
  }
}

}
