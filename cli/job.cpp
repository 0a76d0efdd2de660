#include "job.hpp"

#include <fmt/core.h>

#include "console.hpp"
#include "peek.hpp"
#include "skerry/bundle.hpp"

namespace skerry::cli {
namespace {

JobOptions checked(JobOptions options) {
  options.compile.target = options.target.value_or("cpu");
  for (const std::string& option : options.ffmpeg) {
    const std::size_t equals = option.find('=');
    if (equals == std::string::npos) throw UsageError(fmt::format("--ffmpeg {}: write KEY=VALUE", option));
    options.open.ffmpeg[option.substr(0, equals)] = option.substr(equals + 1);
  }
  return options;
}

std::optional<Pipeline> load_if_bundle(const JobOptions& options) {
  if (!is_bundle(options.pipeline)) return std::nullopt;
  const char* fixed = !options.file.settings.empty()      ? "--set"
                      : !options.file.precision.empty()   ? "--precision"
                      : !options.compile.backends.empty() ? "--backends"
                                                          : nullptr;
  if (fixed)
    throw UsageError(fmt::format(
        "{} cannot change the bundle '{}', which is compiled already; give it to `skerry build` with the pipeline file",
        fixed, options.pipeline));
  return load(options.pipeline, {.threads = options.compile.threads, .target = options.target.value_or("")});
}

}

Job::Job(const JobOptions& given)
    : options(checked(given)),
      bundle(load_if_bundle(options)),
      file(bundle ? PipelineFile::of(bundle->graph()) : load_pipeline_file(options.pipeline, options.file)),
      feeds(plan_feeds(file, options)),
      pipeline(bundle ? *bundle : located([&] { return compile(file.graph, options.compile); })) {
  options.open.threads = pipeline.codec_threads();
  options.open.note = [notes = std::make_shared<Throttle>("more notes of this minute are left out")](
                          const std::string& note) { notes->tell(note); };
}

void Job::protect_inputs(Claims& claims) const {
  if (bundle) claims.protect(options.pipeline, "the bundle");
  for (const std::string& path : file.files)
    claims.protect(path, &path == file.files.data() ? "the pipeline file" : "a model's file");
  if (!options.sources.empty()) claims.protect(options.sources, "the sources file");
  for (const FeedPlan& feed : feeds)
    for (const Origin& origin : feed)
      if (!origin.path.empty()) claims.protect(origin.path, "an input");
}

std::vector<Data> Job::first_frames() const {
  OpenOptions one_frame = options.open;
  one_frame.threads = 1;
  std::vector<Feed> first{open_feed(feeds.front(), one_frame)};
  return peek(first);
}

std::vector<Type> types_of(const std::vector<Data>& data) {
  std::vector<Type> types;
  types.reserve(data.size());
  for (const Data& one : data) types.push_back(one.empty() ? Type() : one.type());
  return types;
}

}
