#include "backends/halide/load/island_code.hpp"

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

std::string kernel_name(std::size_t sweep) { return fmt::format("skerry_pass{}", sweep); }

Bytes to_bytes(const IslandCode& compiled) {
  std::vector<Sweep::Tiling> tiling;
  for (const Sweep& sweep : compiled.sweeps) {
    tiling.push_back(sweep.tiling);
    tiling.insert(tiling.end(), sweep.sources.begin(), sweep.sources.end());
  }
  Bytes bytes;
  put<Sweep::Tiling>(bytes, tiling);
  for (const Sweep& sweep : compiled.sweeps) put<KernelArgument>(bytes, sweep.arguments);
  put<std::byte>(bytes, compiled.shared_object);
  for (const std::string& code : compiled.device_code) put<char>(bytes, code);
  return bytes;
}

IslandCode island_code_from(const Bytes& bytes) {
  std::span<const std::byte> rest = bytes;
  IslandCode compiled;
  for (const Sweep::Tiling& tiling : take<Sweep::Tiling>(rest)) {
    if (tiling.min_columns == 0 && !compiled.sweeps.empty())
      compiled.sweeps.back().sources.push_back(tiling);
    else
      compiled.sweeps.push_back({tiling, take<KernelArgument>(rest)});
  }
  compiled.shared_object = take<std::byte>(rest);
  while (!rest.empty()) {
    const std::vector<char> code = take<char>(rest);
    compiled.device_code.emplace_back(code.begin(), code.end());
  }
  return compiled;
}

}  // namespace skerry::halide
