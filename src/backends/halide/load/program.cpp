#include "backends/halide/load/program.hpp"

#include <cstring>
#include <span>

#include "core/fail.hpp"

namespace skerry::halide {
namespace {

template <class T>
void put(Bytes& bytes, std::span<const T> items) {
  const std::uint64_t count = items.size();
  for (const auto part : {std::as_bytes(std::span(&count, 1)), std::as_bytes(items)})
    bytes.insert(bytes.end(), part.begin(), part.end());
}

template <class T>
std::vector<T> take(std::span<const std::byte>& bytes) {
  std::uint64_t count = 0;
  if (bytes.size() >= sizeof count) std::memcpy(&count, bytes.data(), sizeof count);
  if (bytes.size() < sizeof count || count > (bytes.size() - sizeof count) / sizeof(T))
    fail("the compiled code of an island is cut short; compile the pipeline again");
  std::vector<T> items(count);
  if (count > 0) std::memcpy(items.data(), bytes.data() + sizeof count, count * sizeof(T));
  bytes = bytes.subspan(sizeof count + (count * sizeof(T)));
  return items;
}

}  // namespace

std::string kernel_name(std::size_t pass) { return fmt::format("skerry_pass{}", pass); }

Bytes to_bytes(const Program& program) {
  std::vector<Pass::Figures> figures;
  figures.reserve(program.passes.size());
  for (const Pass& pass : program.passes) figures.push_back(pass.figures);
  Bytes bytes;
  put<Pass::Figures>(bytes, figures);
  for (const Pass& pass : program.passes) put<KernelArgument>(bytes, pass.arguments);
  put<std::byte>(bytes, program.shared_object);
  for (const std::string& code : program.device_code) put<char>(bytes, code);
  return bytes;
}

Program program_from(const Bytes& bytes) {
  std::span<const std::byte> rest = bytes;
  Program program;
  for (const Pass::Figures& figures : take<Pass::Figures>(rest))
    program.passes.push_back({figures, take<KernelArgument>(rest)});
  program.shared_object = take<std::byte>(rest);
  while (!rest.empty()) {
    const std::vector<char> code = take<char>(rest);
    program.device_code.emplace_back(code.begin(), code.end());
  }
  return program;
}

}  // namespace skerry::halide
