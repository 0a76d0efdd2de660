#include "job_options.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace skerry::cli {
namespace {

/// `usage` is the error for an argument that is not OUTPUT=FILE.
SaveSpec parse_save(const std::string& argument, const std::vector<Value>& outputs, const std::string& usage) {
  // An output's name may hold an equals sign, and so may a path.
  const auto named =
      std::ranges::find_if(outputs, [&](const Value& v) { return argument.starts_with(v.name() + "="); });
  const std::size_t equals = named == outputs.end() ? argument.find('=') : named->name().size();
  if (equals == std::string::npos || equals + 1 == argument.size()) throw UsageError(usage);
  return {argument.substr(0, equals), argument.substr(equals + 1)};
}

}

void FailureLog::add(const Failure& failure) {
  errors_.tell(failure.message);
  const bool is_output = failure.scope == Failure::Scope::sink;
  failed_output_ = failed_output_ || is_output;
  try {
    std::rethrow_exception(failure.error);
  } catch (const UsageError&) {
    wrong_output_ = wrong_output_ || is_output;
  } catch (...) {
    only_usage_errors_ = false;
  }
}

bool FailureLog::is_wrong_usage(const JobStats& stats) const {
  return wrong_output_ || (stats.frames == 0 && stats.errors > 0 && only_usage_errors_);
}

int FailureLog::status_of_outputs() const {
  if (wrong_output_) return wrong_usage;
  return failed_output_ ? run_failed : 0;
}

JobOptions job_options(const RunOptions& given, const LoadedPipeline& loaded, FailureLog& failures) {
  JobOptions options = given.job;
  const std::vector<Value>& outputs = loaded.file.graph.outputs;
  for (const std::string& save : given.saves) {
    const std::string usage =
        fmt::format("--save {}: write OUTPUT=FILE, as in {}=out.mp4", save, outputs.back().name());
    options.saves.push_back(parse_save(save, outputs, usage));
  }
  for (const std::string& clip : given.clips) {
    const std::string usage =
        fmt::format("--clip {}: write EVENTS=FILE, as in {}={{time}}.mp4", clip, outputs[0].name());
    const auto [events, path] = parse_save(clip, outputs, usage);
    options.clips.push_back({events, path, given.clip.picture, given.clip.before, given.clip.after});
  }
  options.protect = loaded.own_files();
  options.on_failure = [&failures](const Failure& failure) { failures.add(failure); };
  options.note = [](const std::string& note) { tell(note); };
  return options;
}

}
