#include "platform/processor.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

namespace skerry {
namespace {

std::string read_features() {
  std::ifstream info("/proc/cpuinfo");
  std::string line;
  while (std::getline(info, line) && !line.starts_with("flags") && !line.starts_with("Features")) {
  }
  // The other flags change with the kernel and the hypervisor.
  constexpr std::array families{"sse", "avx", "amx", "fma", "f16c", "asimd", "sve", "sme", "bf16", "i8mm"};
  std::istringstream words(line);
  std::string features(own_arch());
  for (std::string word; words >> word;)
    if (std::ranges::any_of(families, [&](const char* family) { return word.starts_with(family); }))
      features += " " + word;
  return features;
}

}  // namespace

#ifdef __x86_64__
std::string_view own_arch() { return "x86-64"; }

int own_x86_level() {
  if (__builtin_cpu_supports("x86-64-v4")) return 4;
  return __builtin_cpu_supports("x86-64-v3") ? 3 : 1;
}
#else
std::string_view own_arch() { return "arm64"; }
int own_x86_level() { return 0; }
#endif

const std::string& own_features() {
  static const std::string features = read_features();
  return features;
}

}  // namespace skerry
