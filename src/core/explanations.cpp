#include "core/explanations.hpp"

#include <map>

namespace skerry {
namespace {

std::map<const Op*, Explain>& explanations() {
  static auto* const instance = new std::map<const Op*, Explain>;
  return *instance;
}

}

bool add_explanation(const Op& op, Explain explain) { return explanations().emplace(&op, explain).second; }

std::vector<std::string> explanation_of(const Operation& operation) {
  const auto found = explanations().find(operation.op);
  return found == explanations().end() ? std::vector<std::string>() : found->second(operation.params);
}

}
