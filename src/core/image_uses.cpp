#include "core/image_uses.hpp"

#include <map>
#include <set>

namespace skerry {
namespace {

struct Uses {
  std::map<const Op*, Resampler> resamplers;
  std::set<std::pair<const Op*, std::string>> size_ports;
};

Uses& uses() {
  static auto* const instance = new Uses;
  return *instance;
}

}

bool add_resampler(const Op& op, Resampler resampler) { return uses().resamplers.emplace(&op, resampler).second; }

bool add_size_port(const Op& op, std::string port) { return uses().size_ports.emplace(&op, std::move(port)).second; }

ScaledSize scaled_size(const Operation& operation, std::size_t input) {
  const auto found = uses().resamplers.find(operation.op);
  return input == 0 && found != uses().resamplers.end() ? found->second(operation) : nullptr;
}

bool reads_only_size(const Operation& operation, std::size_t input) {
  return uses().size_ports.contains({operation.op, operation.ports[input]});
}

}
