#include "inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "console.hpp"
#include "skerry/server.hpp"

namespace skerry::cli {
namespace {

/// The input that "NAME=FILE" feeds. Files and URLs may hold an equals sign too.
std::optional<std::size_t> named_input(const PipelineFile& file, const std::string& argument) {
  const std::vector<Value>& inputs = file.graph.inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    if (argument.starts_with(inputs[i].name() + "=")) return i;
  const std::string name = argument.substr(0, argument.find('='));
  const bool is_word = std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  std::error_code ignored;
  if (name != argument && is_word && !std::filesystem::exists(argument, ignored)) return file.input_index(name);
  return std::nullopt;
}

bool is_needed(const PipelineFile& file, std::size_t input) {
  return !file.unused_inputs.contains(file.graph.inputs[input].name());
}

using Paths = std::vector<std::vector<std::string>>;

void place_unnamed(const PipelineFile& file, const std::vector<std::string>& unnamed, Paths& paths) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < paths.size(); ++i)
    if (paths[i].empty()) open.push_back(i);
  if (open.size() > 1 && open.size() != unnamed.size())
    std::erase_if(open, [&](std::size_t input) { return !is_needed(file, input); });
  if (open.size() == 1) {
    paths[open.front()] = unnamed;
    return;
  }
  if (unnamed.size() > open.size())
    throw UsageError(fmt::format("{} has {} to feed, and got {}; leave some out, or name each as NAME=FILE",
                                 file.files.front(), counted(std::ssize(open), "input"), unnamed.size()));
  for (std::size_t i = 0; i < unnamed.size(); ++i) paths[open[i]] = {unnamed[i]};
}

/// For each of the pipeline's inputs, the paths that the command line gives it.
Paths match(const PipelineFile& file, const std::vector<std::string>& arguments) {
  Paths paths(file.graph.inputs.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    const std::optional<std::size_t> input = named_input(file, argument);
    const std::string path = input ? argument.substr(file.graph.inputs[*input].name().size() + 1) : argument;
    if (path.empty()) throw UsageError(fmt::format("the input '{}' names no file", argument));
    (input ? paths[*input] : unnamed).push_back(path);
  }
  place_unnamed(file, unnamed, paths);
  return paths;
}

std::vector<FeedSpec> read_sources_file(const PipelineFile& file, const PipelineArguments& arguments) {
  if (!arguments.inputs.empty())
    throw UsageError("--sources takes the place of inputs on the command line; add those to the sources file");
  std::vector<FeedSpec> feeds;
  for (const SourceEntry& entry : load_sources_file(arguments.sources, file))
    feeds.push_back(feed_of(entry, arguments.open));
  if (feeds.empty() && !arguments.may_lack_inputs)
    throw UsageError(arguments.sources + ": there are no sources; add 'NAME: URL' under 'sources'");
  return feeds;
}

bool is_single(const std::string& url) {
  try {
    return open(url, {.threads = 1})->info().single;
  } catch (const Error&) {
    return false;
  }
}

/// Paired videos may differ in their times and key frames. So the first chooses, and the others follow by number.
void leave_choice_to_leader(FeedSpec& feed) {
  const OpenOptions all;
  bool led = false;
  for (SourceSpec& source : feed.sources) {
    OpenOptions& options = source.options;
    if (options.start == all.start && options.end == all.end && options.rate == all.rate && !options.keyframes)
      continue;
    if (!led) {
      led = &source != &feed.sources.back() && !is_single(source.url);
      continue;
    }
    options.start = all.start;
    options.end = all.end;
    options.rate = all.rate;
    options.keyframes = all.keyframes;
    options.frames = all.frames;
  }
}

}

std::vector<FeedSpec> feeds_for(const PipelineFile& file, const PipelineArguments& arguments) {
  if (!arguments.sources.empty()) return read_sources_file(file, arguments);
  if (arguments.inputs.empty() && arguments.may_lack_inputs) return {};
  const Paths paths = match(file, arguments.inputs);
  std::size_t count = 1;
  for (const std::vector<std::string>& given : paths) count = std::max(count, given.size());
  std::vector<FeedSpec> feeds(count);
  for (FeedSpec& feed : feeds) feed.sources.resize(paths.size());
  for (std::size_t input = 0; input < paths.size(); ++input) {
    const std::string& name = file.graph.inputs[input].name();
    const std::vector<std::string>& given = paths[input];
    if (given.empty() && !is_needed(file, input)) continue;
    if (given.empty())
      throw UsageError(fmt::format("{}: nothing feeds the input '{}'; add {}FILE", arguments.pipeline, name,
                                   paths.size() > 1 ? name + "=" : "an input "));
    if (given.size() != 1 && given.size() != count)
      throw UsageError(fmt::format("the input '{}' has {} files and another has {}; give each one, or as many", name,
                                   given.size(), count));
    for (std::size_t i = 0; i < count; ++i) feeds[i].sources[input] = {given[i % given.size()], arguments.open};
  }
  for (FeedSpec& feed : feeds) leave_choice_to_leader(feed);
  return feeds;
}

}
