#ifdef SKERRY_ONNXRUNTIME_LIBRARY

#include "backends/onnxruntime/library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>

namespace skerry::onnxruntime {
namespace {

Ort::Env* load() {
  const char* chosen = std::getenv("SKERRY_ONNXRUNTIME");
  const char* path = chosen && *chosen ? chosen : SKERRY_ONNXRUNTIME_LIBRARY;
  const std::string cure =
      fmt::format("set SKERRY_ONNXRUNTIME to a libonnxruntime.so of version 1.{} or later", ORT_API_VERSION);
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* entry = library ? dlsym(library, "OrtGetApiBase") : nullptr;
  if (!entry) fail("{}; {}", dlerror(), cure);

  const OrtApiBase* base = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
  const OrtApi* api = base->GetApi(ORT_API_VERSION);
  if (!api) fail("'{}' is version {}; {}", path, base->GetVersionString(), cure);
  Ort::InitApi(api);
  // Errors arrive as exceptions; the log would only repeat them.
  auto* env = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "skerry");
  env->DisableTelemetryEvents();
  return env;
}

/// Removes "/path/file.cc:12 type function(arguments) const".
bool cut_source_location(std::string& message) {
  const std::size_t file = std::min(message.find(".cc:"), message.find(".h:"));
  if (file == std::string::npos) return false;
  const std::size_t start = message.rfind(' ', file) + 1;
  const std::size_t after_line = std::min(message.find(' ', file), message.size());
  std::size_t end = message.find(") ", file);
  // Some places name the function without its arguments.
  end = end == std::string::npos ? after_line : end + 2;
  if (std::string_view(message).substr(end).starts_with("const ")) end += 6;
  message.erase(start, end - start);
  return true;
}

}  // namespace

Ort::Env& environment() {
  // Never destroyed: a model in a user's static may outlive it.
  static Ort::Env* const env = load();
  return *env;
}

std::string cause_in(std::string message) {
  if (message.find("Protobuf parsing failed") != std::string::npos ||
      message.find("protobuf parsing failed") != std::string::npos)
    return "it is damaged or cut short; fetch or export it again";
  if (message.find("OrtValue shape verification failed") != std::string::npos)
    return "an output lacks the shape that it is described with; export it again with the right shapes";
  if (const std::size_t lead = message.find(" failed:"); message.starts_with("Load model") && lead != std::string::npos)
    message.erase(0, lead + 8);
  std::ranges::replace(message, '\n', ' ');
  while (cut_source_location(message)) {
  }
  message.erase(message.find_last_not_of(" .") + 1);
  return message.erase(0, message.find_first_not_of(' '));
}

}  // namespace skerry::onnxruntime

#endif
