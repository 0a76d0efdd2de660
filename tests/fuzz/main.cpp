// libFuzzer's entry points. The name of the current folder says which target runs, and its corpus lies there.
#include <sys/mman.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "core/fail.hpp"
#include "fuzz.hpp"

namespace skerry::fuzz {
namespace {

std::map<std::string, Target>& targets() {
  static std::map<std::string, Target> all;
  return all;
}

const Target& chosen() {
  static const Target& target = targets().at(std::filesystem::current_path().filename());
  return target;
}

}  // namespace

bool add_target(Target target) {
  const std::string name = target.name;
  return targets().emplace(name, std::move(target)).second;
}

std::string as_file(std::string_view bytes) {
  static const std::string path = fmt::format("/proc/self/fd/{}", memfd_create("input", 0));
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

unsigned take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return byte;
}

}  // namespace skerry::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  int number = 0;
  for (const std::string& seed : skerry::fuzz::chosen().seeds())
    std::ofstream(fmt::format("corpus/seed{}", number++), std::ios::binary) << seed;
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most, unsigned seed) {
  const auto& mutate = skerry::fuzz::chosen().mutate;
  if (!mutate || seed % 2 == 0) return LLVMFuzzerMutate(data, size, most);
  std::string input(data, size);
  std::minstd_rand random(seed);
  mutate(input, random);
  return input.copy(data, most);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view input(data, size);
  try {
    skerry::fuzz::chosen().run(input);
  } catch (const skerry::Error& error) {
    // These come from `invariant`, and from the checks of libraries, whose words tell a user nothing.
    for (const std::string_view sign : {"a fault in Skerry itself", "vector::", "basic_string", "std::get", "OpenCV("})
      if (std::string_view(error.what()).find(sign) != std::string_view::npos &&
          input.find(sign) == std::string_view::npos)
        throw;
  }
  return 0;
}
