#include "inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "console.hpp"

namespace skerry::cli {
namespace {

class ConstantSource : public Source {
 public:
  explicit ConstantSource(Data data) : data_(std::move(data)) {}

  SourceInfo info() const override { return {.single = true, .frames = 1}; }
  std::optional<Frame> read() override {
    if (data_.empty()) return std::nullopt;
    return Frame{.data = std::exchange(data_, {})};
  }

 private:
  Data data_;
};

class NamedSource : public Source {
 public:
  NamedSource(std::shared_ptr<Source> inner, std::string name) : inner_(std::move(inner)), name_(std::move(name)) {}

  SourceInfo info() const override {
    SourceInfo info = inner_->info();
    info.name = name_;
    return info;
  }
  std::optional<Frame> read() override { return inner_->read(); }
  void cancel() override { inner_->cancel(); }

 private:
  std::shared_ptr<Source> inner_;
  std::string name_;
};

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

std::vector<FeedPlan> plan_sources(const PipelineFile& file, const JobOptions& options) {
  if (!options.inputs.empty())
    throw UsageError("--sources takes the place of inputs on the command line; add those to the sources file");
  std::vector<FeedPlan> plans;
  for (const SourceEntry& source : load_sources_file(options.sources, file)) {
    FeedPlan& plan = plans.emplace_back();
    for (const Data& constant : source.constants) plan.push_back({.constant = constant, .name = source.name});
    plan[source.input].path = source.url;
  }
  return plans;
}

}

std::vector<FeedPlan> plan_feeds(const PipelineFile& file, const JobOptions& options) {
  if (!options.sources.empty()) return plan_sources(file, options);
  const Paths paths = match(file, options.inputs);
  std::size_t streams = 1;
  for (const std::vector<std::string>& given : paths) streams = std::max(streams, given.size());
  std::vector<FeedPlan> plans(streams, FeedPlan(paths.size()));
  for (std::size_t input = 0; input < paths.size(); ++input) {
    const std::string& name = file.graph.inputs[input].name();
    const std::vector<std::string>& given = paths[input];
    if (given.empty() && !is_needed(file, input)) continue;
    if (given.empty())
      throw UsageError(fmt::format("{}: nothing feeds the input '{}'; add {}FILE", options.pipeline, name,
                                   paths.size() > 1 ? name + "=" : "an input "));
    if (given.size() != 1 && given.size() != streams)
      throw UsageError(fmt::format("the input '{}' has {} files and another has {}; give each one, or as many", name,
                                   given.size(), streams));
    for (std::size_t stream = 0; stream < streams; ++stream) plans[stream][input].path = given[stream % given.size()];
  }
  return plans;
}

std::string name_of(const FeedPlan& plan) {
  for (const Origin& origin : plan) {
    if (!origin.name.empty()) return origin.name;
    if (!origin.path.empty()) return origin.path.find("://") == std::string::npos ? origin.path : "a URL";
  }
  return "";
}

Feed open_feed(const FeedPlan& plan, const OpenOptions& options) {
  Feed feed;
  for (const Origin& origin : plan) {
    std::shared_ptr<Source>& source = feed.emplace_back();
    if (!origin.path.empty()) source = open(origin.path, options);
    if (!origin.constant.empty()) source = std::make_shared<ConstantSource>(origin.constant);
    if (source && !origin.name.empty()) source = std::make_shared<NamedSource>(source, origin.name);
  }
  return feed;
}

SourceInfo info_of(const Feed& feed) {
  std::optional<SourceInfo> first;
  for (const std::shared_ptr<Source>& source : feed) {
    if (!source) continue;
    SourceInfo info = source->info();
    if (!info.single) return info;
    if (!first) first = std::move(info);
  }
  return first.value_or(SourceInfo{.single = true, .frames = 1});
}

}
