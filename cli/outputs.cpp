#include "outputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "console.hpp"

namespace skerry::cli {

Outputs::Outputs(const Job& job, const RunOptions& options) : job_(job), options_(options) {
  for (const std::string& path : job.file.files)
    claims_.protect(path, &path == job.file.files.data() ? "the pipeline file" : "a model's file");
  if (!job.options.sources.empty()) claims_.protect(job.options.sources, "the sources file");
  for (const FeedPlan& feed : job.feeds)
    for (const Origin& origin : feed)
      if (!origin.path.empty()) claims_.protect(origin.path == "-" ? "/dev/stdin" : origin.path, "an input");

  if (options.results == "-" && options.stats == "-")
    throw UsageError("--results and --stats both go to standard output; give one of them a file");
  if (!options.results.empty()) claims_.claim(options.results == "-" ? "/dev/stdout" : options.results, "--results");
  if (!options.stats.empty()) claims_.claim(options.stats == "-" ? "/dev/stdout" : options.stats, "--stats");
  for (const std::string& argument : options.saves) add_save(argument);
}

void Outputs::add_save(const std::string& argument) {
  const std::vector<Value>& outputs = job_.file.graph.outputs;
  // An output's name may hold an equals sign, and so may a path.
  const auto named =
      std::ranges::find_if(outputs, [&](const Value& v) { return argument.starts_with(v.name() + "="); });
  const std::size_t equals = named == outputs.end() ? argument.find('=') : named->name().size();
  if (equals == std::string::npos || equals + 1 == argument.size())
    throw UsageError(fmt::format("--save {}: write OUTPUT=FILE, as in {}=out.mp4", argument, outputs.back().name()));
  const Save save{outputs[job_.file.output_index(argument.substr(0, equals))].name(), argument.substr(equals + 1)};
  if (job_.feeds.size() > 1 && save.path.find("{source}") == std::string::npos)
    throw UsageError(fmt::format("--save {}: {} streams would share one file; put {{source}} in its name", argument,
                                 job_.feeds.size()));
  claims_.claim(save.path, "--save " + save.output);
  saves_.push_back(save);
}

Graph Outputs::wanted(const std::vector<Type>& output_types) const {
  Graph graph{.inputs = job_.file.graph.inputs};
  for (std::size_t i = 0; i < output_types.size(); ++i) {
    const Value& output = job_.file.graph.outputs[i];
    const bool saved = std::ranges::count(saves_, output.name(), &Save::output) > 0;
    const bool repeated = job_.file.output_index(output.name()) != i;
    if (!repeated && (saved || output_types[i].kind() != Kind::image)) graph.outputs.push_back(output);
  }
  if (graph.outputs.empty())
    tell(fmt::format("nothing is computed, since the outputs are images that nobody saves; add --save {}=FILE",
                     job_.file.graph.outputs.back().name()));
  return graph;
}

void Outputs::begin(const std::vector<Feed>& feeds) {
  if (!results_ && !options_.results.empty()) results_ = save_results(options_.results);
  feeds_ = feeds;
  sinks_.resize(feeds.size());
}

void Outputs::write(const Result& result) {
  if (results_) results_->write(result);
  const auto feed = static_cast<std::size_t>(result.feed);
  std::vector<std::unique_ptr<Sink>>& sinks = sinks_[feed];
  // Only now is a camera's rate known, and a source that gives nothing leaves no file.
  while (!result.error && sinks.size() < saves_.size()) {
    const Save& next = saves_[sinks.size()];
    const int threads = std::max(1, job_.pipeline.threads() / static_cast<int>(feeds_.size()));
    sinks.push_back(save(next.output, next.path,
                         {.source = info_of(feeds_[feed]), .quality = options_.quality, .threads = threads}));
  }
  for (const std::unique_ptr<Sink>& sink : sinks) sink->write(result);
}

void Outputs::end() {
  for (const std::vector<std::unique_ptr<Sink>>& sinks : sinks_) {
    for (std::size_t i = 0; i < sinks.size(); ++i) {
      sinks[i]->finish();
      saves_[i].written = true;
    }
  }
  sinks_.clear();
  feeds_.clear();
}

void Outputs::finish() {
  if (results_) results_->finish();
}

std::string Outputs::written() const {
  std::string list;
  const auto add = [&](const std::string& path) {
    if (!path.empty() && path != "-") list += (list.empty() ? "" : ", ") + path;
  };
  if (results_) add(options_.results);
  for (const Save& save : saves_)
    if (save.written) add(save.path);
  add(options_.stats);
  return list;
}

}
