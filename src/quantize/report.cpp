// The decisions as JSON and as text.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "skerry/quantize.hpp"

namespace skerry {

std::string Quantization::json() const {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](std::optional<double> number) { return number ? Json(*number) : Json(); };
  Json all{{"pipeline", pipeline}, {"models", Json::array()}};
  for (const Decision& each : models)
    all["models"].push_back({{"model", each.model},
                             {"int8", each.int8},
                             {"reason", each.reason},
                             {"speedup", or_null(each.speedup)},
                             {"agreement", or_null(each.agreement)}});
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string Quantization::text() const {
  std::string text;
  for (const Decision& each : models)
    text += fmt::format("{}: {}: {}\n", each.model, each.int8 ? "now int8" : "unchanged", each.reason);
  return text + fmt::format("wrote {}, with {} of {} models changed to int8\n", pipeline,
                            std::ranges::count(models, true, &Decision::int8), models.size());
}

}
