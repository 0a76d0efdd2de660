// Stands in for libFuzzer in the other builds, and runs each seed once, so that the tests notice a target that breaks.
#include <filesystem>

#include "core/read_bytes.hpp"

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv);
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size);
extern "C" std::size_t LLVMFuzzerMutate(char* /*data*/, std::size_t size, std::size_t /*most*/) { return size; }

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that is how a fault is reported.
  LLVMFuzzerInitialize(&argc, &argv);
  for (const auto& file : std::filesystem::directory_iterator("corpus")) {
    const std::string input = skerry::read_bytes(file.path());
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
  return std::filesystem::is_empty("corpus") ? 1 : 0;
}
