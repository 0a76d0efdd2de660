#include "skerry/memory_space.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/fail.hpp"

namespace skerry {
namespace {

const std::array<std::string, 3>& api_names() {
  static const auto& names = *new std::array<std::string, 3>{"cpu", "opencl", "cuda"};
  return names;
}

}  // namespace

MemorySpace MemorySpace::parse(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::string_view name = text.substr(0, colon);
  const auto found = std::ranges::find(api_names(), name);
  if (found == api_names().end()) refuse("there is no target '{}'; {}", text, suggestion(name, api_names()));
  MemorySpace target{static_cast<Api>(found - api_names().begin())};
  if (colon == std::string_view::npos) return target;
  if (!target.is_device()) refuse("there is no target '{}'; write cpu, without a number", text);
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), target.device);
  if (error != std::errc() || end != text.end() || target.device < 0)
    refuse("there is no target '{}'; write a device's number after the colon, as in {}:0", text, name);
  return target;
}

const std::string& MemorySpace::api_name() const { return api_names()[static_cast<std::size_t>(api)]; }

std::string MemorySpace::name() const { return is_device() ? fmt::format("{}:{}", api_name(), device) : api_name(); }

}  // namespace skerry
