#include "api/island_code.hpp"

#include "core/backends.hpp"
#include "core/device_backend.hpp"
#include "store/cache.hpp"
#include "store/codec.hpp"

namespace skerry {
namespace {

/// Empty if the code must not be cached.
std::string key_of(const CodeGenerator& backend, const Step& step, const Machine* machine) {
  const Island& island = step.island;
  const std::string rest = store::cache::largest_entry() > 0 ? backend.cache_key(island) : "";
  const std::string digest = rest.empty() ? "" : digest_of(island);
  return digest.empty() ? ""
                        : fmt::format("{} {} {} {} {}", backend.name(), step.target.api_name(),
                                      machine ? machine->name : "", digest, rest);
}

Bytes compile(const CodeGenerator& backend, const Step& step, const Machine* machine) {
  if (step.target.is_device()) return DeviceBackend::of(backend)->compile_on(step.target.api, step.island, machine);
  return machine ? backend.compile_for(step.island, *machine) : backend.compile(step.island);
}

Bytes generate(const CodeGenerator& backend, const Step& step, const Machine* machine) {
  const std::string key = key_of(backend, step, machine);
  if (const auto found = key.empty() ? std::nullopt : store::cache::find(key)) return bytes_of(*found);
  Bytes code = compile(backend, step, machine);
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

Bytes code_of(const Step& step, const Machine* machine) {
  try {
    const Backend& backend = find_backend(step.backend);
    const auto* generator = dynamic_cast<const CodeGenerator*>(&backend);
    return generator ? generate(*generator, step, machine) : backend.compile(step.island);
  } catch (...) {
    rethrow_within(step.title());
  }
}

void generate_code(Plan& plan) {
  for (Step& step : plan.steps)
    if (!step.model) step.code = code_of(step);
}

Bytes bytes_of(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

}  // namespace skerry
