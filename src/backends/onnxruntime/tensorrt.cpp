#include "backends/onnxruntime/tensorrt.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/read_bytes.hpp"
#include "onnx/edit.hpp"
#include "store/cache.hpp"

namespace skerry::onnxruntime {
namespace {

/// As in "images:8x3x224x224,sizes:8x2", for the inputs that have a free axis.
std::string profile_of(const ModelInfo& info, const NetworkUse& use, int items) {
  std::string profile;
  for (std::size_t input = 0; input < info.inputs.size(); ++input) {
    if (info.inputs[input].type.shape().known()) continue;
    profile += fmt::format("{}{}:", profile.empty() ? "" : ",", info.inputs[input].name);
    for (std::size_t axis = 0; axis < use.inputs[input].size(); ++axis)
      profile +=
          axis == 0 ? fmt::format("{}", use.inputs[input][0] * items) : fmt::format("x{}", use.inputs[input][axis]);
  }
  return profile;
}

}  // namespace

ModelOptions for_tensorrt(ModelOptions options, const ModelSource& source, const ModelInfo& info,
                          const NetworkUse& use) {
  std::map<std::string, std::string>& config = options.config;
  // Without a range, the engine is built again whenever a batch is larger than any before it.
  const bool has_range = config.contains("provider.trt_profile_max_shapes");
  if (use.batch > 1 && !has_range && std::ranges::all_of(use.inputs, &Shape::known))
    config.insert({{"provider.trt_profile_min_shapes", profile_of(info, use, 1)},
                   {"provider.trt_profile_opt_shapes", profile_of(info, use, (use.batch + 1) / 2)},
                   {"provider.trt_profile_max_shapes", profile_of(info, use, use.batch)}});

  // The provider tells engines apart by the model's names, and not by its weights. So each gets a folder of its own,
  // and a model with weights in other files gets none.
  const std::string model = source.file.empty() ? source.bytes : read_bytes(source.file);
  if (config.contains("provider.trt_engine_cache_enable") || !onnx::weight_files(model).empty()) return options;
  std::string key = store::digest_of(model) + options.precision;
  for (const auto& [name, value] : config) key += fmt::format(" {}={}", name, value);
  if (const std::string folder = store::cache::folder_for(key); !folder.empty())
    config.insert({{"provider.trt_engine_cache_enable", "1"}, {"provider.trt_engine_cache_path", folder}});
  return options;
}

}  // namespace skerry::onnxruntime
