#ifdef SKERRY_ONNXRUNTIME_LIBRARY

#include "backends/onnxruntime/options.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <unordered_map>

#include "core/fail.hpp"

namespace skerry::onnxruntime {
namespace {

using ProviderOptions = std::unordered_map<std::string, std::string>;

constexpr std::string_view provider_prefix = "provider.";

/// "cuda" for "CUDAExecutionProvider".
std::string short_name(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return name.substr(0, name.find("executionprovider"));
}

GraphOptimizationLevel optimization_level(const std::string& name) {
  if (name == "none") return ORT_DISABLE_ALL;
  if (name == "basic") return ORT_ENABLE_BASIC;
  if (name == "extended") return ORT_ENABLE_EXTENDED;
  if (name == "all") return ORT_ENABLE_ALL;
  refuse("graph_optimization_level is '{}'; make it none, basic, extended or all", name);
}

int thread_count(const std::string& text) {
  constexpr int most = 1024;
  int count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > most)
    refuse("intra_op_num_threads is '{}'; make it 1 to {}", text, most);
  return count;
}

void add_cuda(Ort::SessionOptions& session, const ModelOptions& options, ProviderOptions given) {
  if (options.precision == "f32") given.emplace("use_tf32", "0");
  // The default tries every algorithm for each new size of batch, and the number of regions changes all the time.
  given.emplace("cudnn_conv_algo_search", "HEURISTIC");
  Ort::CUDAProviderOptions cuda;
  cuda.Update(given);
  session.AppendExecutionProvider_CUDA_V2(*cuda);
}

void add_provider(Ort::SessionOptions& session, const ModelOptions& options, ProviderOptions given) {
  const std::size_t colon = options.device.find(':');
  const std::string name = provider_of(options);
  if (colon != std::string::npos) given.emplace("device_id", options.device.substr(colon + 1));

  std::vector<std::string> providers = Ort::GetAvailableProviders();
  const auto provider = std::ranges::find(providers, name, short_name);
  if (provider == providers.end()) {
    std::ranges::transform(providers, providers.begin(), short_name);
    refuse("there is no device '{}'; this libonnxruntime has {}, and SKERRY_ONNXRUNTIME can name another",
           options.device, listed(providers));
  }

  if (name == "cpu") {
    if (!given.empty()) refuse("device cpu has no option '{}'; leave it out", given.begin()->first);
  } else if (name == "cuda") {
    add_cuda(session, options, std::move(given));
  } else if (name == "tensorrt") {
    if (options.precision == "auto") given.emplace("trt_fp16_enable", "1");
    Ort::TensorRTProviderOptions tensorrt;
    tensorrt.Update(given);
    session.AppendExecutionProvider_TensorRT_V2(*tensorrt);
    // The nodes that TensorRT refuses would otherwise run on the processor.
    add_cuda(session, options, {{"device_id", std::to_string(input_space_of(options).device)}});
  } else {
    session.AppendExecutionProvider(*provider, given);
  }
}

}  // namespace

std::string provider_of(const ModelOptions& options) {
  return options.device.empty() ? "cpu" : short_name(options.device.substr(0, options.device.find(':')));
}

MemorySpace input_space_of(const ModelOptions& options) {
  if (const std::string provider = provider_of(options); provider != "cuda" && provider != "tensorrt") return {};
  if (const auto given = options.config.find("provider.device_id"); given != options.config.end())
    return MemorySpace::parse("cuda:" + given->second);
  return MemorySpace::parse("cuda" + options.device.substr(std::min(options.device.find(':'), options.device.size())));
}

ModelOptions on_cpu(ModelOptions options) {
  options.device.clear();
  std::erase_if(options.config, [](const auto& entry) { return entry.first.starts_with(provider_prefix); });
  return options;
}

Ort::SessionOptions session_options(const ModelOptions& options, int threads) {
  static const std::vector<std::string> session_keys{SKERRY_ONNXRUNTIME_KEYS};
  Ort::SessionOptions session;
  // It counts the caller as one of its threads.
  session.SetIntraOpNumThreads(threads + 1);
  session.SetInterOpNumThreads(1);
  std::map<std::string, std::string> config = options.config;
  config.insert({{"session.intra_op.allow_spinning", "0"}, {"session.inter_op.allow_spinning", "0"}});

  ProviderOptions for_provider;
  for (const auto& [key, value] : config) {
    if (key == "intra_op_num_threads")
      session.SetIntraOpNumThreads(std::max(thread_count(value), threads > 0 ? 2 : 1));
    else if (key == "graph_optimization_level")
      session.SetGraphOptimizationLevel(optimization_level(value));
    else if (key.starts_with(provider_prefix))
      for_provider.emplace(key.substr(provider_prefix.size()), value);
    else if (std::ranges::count(session_keys, key) > 0)
      session.AddConfigEntry(key.c_str(), value.c_str());
    else
      refuse("there is no config key '{}'; it has intra_op_num_threads, graph_optimization_level, {}OPTION, {}", key,
             provider_prefix, listed(session_keys));
  }
  add_provider(session, options, std::move(for_provider));
  return session;
}

}  // namespace skerry::onnxruntime

#endif
