#include "api/island_code.hpp"

#include "core/backends.hpp"
#include "core/device_backend.hpp"
#include "store/cache.hpp"
#include "store/codec.hpp"

namespace skerry {
namespace {

/// Empty if the code must not be cached.
std::string key_of(const CodeGenerator& backend, const PlannedIsland& island, const Machine* machine) {
  const std::string rest = store::cache::largest_entry() > 0 ? backend.cache_key(island.body) : "";
  const std::string digest = rest.empty() ? "" : digest_of(island.body);
  return digest.empty() ? ""
                        : fmt::format("{} {} {} {} {}", backend.name(), island.target.api_name(),
                                      machine ? machine->name : "", digest, rest);
}

Bytes compile(const CodeGenerator& backend, const PlannedIsland& island, const Machine* machine) {
  if (island.target.is_device()) return DeviceBackend::of(backend)->compile_on(island.target.api, island.body, machine);
  return machine ? backend.compile_for(island.body, *machine) : backend.compile(island.body);
}

Bytes generate(const CodeGenerator& backend, const PlannedIsland& island, const Machine* machine) {
  const std::string key = key_of(backend, island, machine);
  if (const auto found = key.empty() ? std::nullopt : store::cache::find(key)) return bytes_of(*found);
  Bytes code = compile(backend, island, machine);
  if (!key.empty()) store::cache::keep(key, store::Blob(code));
  return code;
}

}  // namespace

std::string digest_of(const Island& island) {
  try {
    store::Encoder encoder;
    store::Json json = encoder.encode(island);
    return encoder.models.empty() ? encoder.archive.digest(std::move(json)) : "";
  } catch (const UsageError&) {
    return {};
  }
}

Bytes code_of(const PlannedIsland& island, const Machine* machine) {
  try {
    const Backend& backend = find_backend(island.backend);
    const auto* generator = dynamic_cast<const CodeGenerator*>(&backend);
    return generator ? generate(*generator, island, machine) : backend.compile(island.body);
  } catch (...) {
    island.rethrow();
  }
}

void generate_code(Plan& plan) {
  for (PlannedIsland& island : plan.islands)
    if (!island.model) island.code = code_of(island);
}

Bytes bytes_of(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

}  // namespace skerry
