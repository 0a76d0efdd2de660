// Finds the inputs, outputs and lines of a file that has been read.
#include <algorithm>

#include "io/pipeline_file/parse_error.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry {
namespace {

std::size_t index_of(const std::vector<Value>& values, std::string_view name, std::string_view what) {
  const auto found = std::ranges::find(values, name, &Value::name);
  if (found != values.end()) return static_cast<std::size_t>(found - values.begin());
  const std::vector<std::string> names = pipeline_file::names_of(values, &Value::name);
  refuse("the pipeline has no {} '{}'; {}", what, name, names.empty() ? "it has none" : suggestion(name, names));
}

}

std::size_t PipelineFile::input_index(std::string_view name) const { return index_of(graph.inputs, name, "input"); }

std::size_t PipelineFile::output_index(std::string_view name) const { return index_of(graph.outputs, name, "output"); }

std::string PipelineFile::locate(std::string_view message) const {
  // An island of several steps is placed at its first.
  for (const auto& [words, kind] : {std::pair<std::string_view, std::string_view>{"step '", "step"},
                                    {"steps '", "step"},
                                    {"model '", "model"},
                                    {"input '", "input"}}) {
    if (message.find(words) == std::string_view::npos) continue;
    const std::string_view rest = message.substr(message.find(words) + words.size());
    // A name may hold quotes of its own.
    for (std::size_t end = 0; (end = rest.find('\'', end)) != std::string_view::npos; ++end)
      if (const auto found = places.find(fmt::format("{} '{}'", kind, rest.substr(0, end))); found != places.end())
        return message.find(found->second + ": ") == std::string_view::npos
                   ? fmt::format("{}: {}", found->second, message)
                   : std::string(message);
  }
  return std::string(message);
}

}
