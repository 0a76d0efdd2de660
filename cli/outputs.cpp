#include "outputs.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "console.hpp"

namespace skerry::cli {
namespace {

constexpr const char* resume_inputs = "--resume is for one input, a folder or a list of pictures; leave it out";

/// As the results have it: bytes that are not UTF-8 are replaced.
std::string as_in_results(const std::string& name) {
  using Json = nlohmann::json;
  if (std::ranges::all_of(name, [](unsigned char c) { return c < 128; })) return name;
  return Json::parse(Json(name).dump(-1, ' ', false, Json::error_handler_t::replace));
}

}

Outputs::Outputs(const Job& job, const RunOptions& options) : job_(job), options_(options) {
  job.protect_inputs(claims_);
  for (const auto& [path, option] :
       {std::pair{options.results, "--results"}, {options.stats, "--stats"}, {options.trace, "--trace"}})
    if (!path.empty()) claims_.claim_no_picture(path, option);
  for (const std::string& argument : options.saves) add_save(argument);
  for (const std::string& name : options.omit) job.file.output_index(name);
}

void Outputs::resume(OpenOptions& options) {
  std::error_code ignored;
  if (options_.results.empty() || options_.results == "-" || std::filesystem::is_other(options_.results, ignored))
    throw UsageError("--resume learns from the results which pictures are done; add --results FILE");
  const auto is_file = [](const Origin& origin) { return !origin.path.empty(); };
  if (job_.feeds.size() != 1 || std::ranges::count_if(job_.feeds[0], is_file) != 1) throw UsageError(resume_inputs);
  std::vector<std::string> arrays;
  for (const Save& save : saves_) {
    if (is_pattern(save.path)) continue;
    if (strcasecmp(std::filesystem::path(save.path).extension().c_str(), ".npy") != 0)
      throw UsageError(
          fmt::format("--resume: {} is no .npy; only those, and files for each picture, can go on", save.path));
    arrays.push_back(save.path);
  }
  std::vector<std::string> sources = saved_sources(options_.results, arrays);
  kept_ = std::ssize(sources);
  for (std::string& source : sources) ++done_[std::move(source)];
  options.skip = [this](const std::string& name) {
    const auto found = done_.find(as_in_results(name));
    const bool done = found != done_.end() && found->second-- > 0;
    skipped_ = skipped_.value_or(0) + (done ? 1 : 0);
    return done;
  };
}

void Outputs::check_resumed() {
  if (!skipped_) throw UsageError(resume_inputs);
  if (kept() > 0 && skipped_ == 0)
    throw UsageError(fmt::format("--resume: {} is of other pictures than these; give the same input, or another name",
                                 options_.results));
  done_ = {};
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
  if (!is_pattern(save.path)) claims_.claim(save.path, "--save " + save.output);
  saves_.push_back(save);
}

Graph Outputs::wanted(const std::vector<Type>& input_types) const {
  const std::vector<Type> output_types = job_.pipeline.output_types(input_types);
  std::set<std::string> seen;
  Graph graph{.inputs = job_.file.graph.inputs};
  for (std::size_t i = 0; i < output_types.size(); ++i) {
    const Value& output = job_.file.graph.outputs[i];
    const bool saved = std::ranges::count(saves_, output.name(), &Save::output) > 0;
    const bool repeated = !seen.insert(output.name()).second;
    if (!repeated && (saved || output_types[i].kind() != Kind::image)) graph.outputs.push_back(output);
  }
  if (!graph.outputs.empty()) return graph;
  tell(fmt::format("all outputs are images, and none is saved; add --save {}=FILE",
                   job_.file.graph.outputs.back().name()));
  // A graph needs an output. The pictures that come in cost nothing, and stay out of the results.
  for (std::size_t i = 0; i < input_types.size(); ++i)
    if (input_types[i].kind() == Kind::image) graph.outputs.push_back(graph.inputs[i]);
  if (graph.outputs.empty()) graph.outputs.push_back(job_.file.graph.outputs.front());
  return graph;
}

void Outputs::begin(const std::vector<Feed>& feeds) {
  if (options_.resume) check_resumed();
  if (!results_ && !options_.results.empty()) results_ = save_results(options_.results, {options_.omit, kept_});
  for (const Feed& feed : feeds) feeds_.push_back({.feed = feed});
  // The rate of a camera or a URL is known only with its first frame.
  for (FeedFiles& files : feeds_)
    if (!info_of(files.feed).path.empty()) open(files);
}

void Outputs::open(FeedFiles& files) {
  for (const Save& wanted : saves_) {
    const SaveOptions options{.source = info_of(files.feed),
                              .quality = options_.quality,
                              .threads = job_.pipeline.codec_threads(feeds_.size()),
                              .before_open = claims_.guard(wanted.path, "--save " + wanted.output),
                              .resume_after = kept_};
    files.sinks.push_back(save(wanted.output, wanted.path, options));
  }
}

void Outputs::write(Result result) {
  result.frame += kept();
  if (results_) results_->write(result);
  FeedFiles& files = feeds_[static_cast<std::size_t>(result.feed)];
  files.has_frames |= !result.error;
  if (files.has_frames && files.sinks.empty()) open(files);
  for (const std::unique_ptr<Sink>& sink : files.sinks) sink->write(result);
}

void Outputs::end(const std::function<void(const Error&)>& on_error) {
  for (const FeedFiles& files : feeds_) {
    for (std::size_t i = 0; files.has_frames && i < files.sinks.size(); ++i) {
      try {
        files.sinks[i]->finish();
        saves_[i].written = true;
      } catch (const Error& error) {
        on_error(error);
      }
    }
  }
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
  add(options_.trace);
  add(options_.dump);
  return list;
}

}
