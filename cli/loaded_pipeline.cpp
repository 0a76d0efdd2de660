#include "loaded_pipeline.hpp"

#include <fmt/core.h>

#include "console.hpp"
#include "inputs.hpp"
#include "skerry/bundle.hpp"

namespace skerry::cli {
namespace {

PipelineArguments completed(PipelineArguments arguments) {
  arguments.compile.target = arguments.target.value_or("cpu");
  for (const std::string& option : arguments.ffmpeg) {
    const std::size_t equals = option.find('=');
    if (equals == std::string::npos) throw UsageError(fmt::format("--ffmpeg {}: write KEY=VALUE", option));
    arguments.open.ffmpeg[option.substr(0, equals)] = option.substr(equals + 1);
  }
  if (const OpenOptions& open = arguments.open; open.end <= open.start)
    throw UsageError(
        fmt::format("--end {:g} is not after --start {:g}; both count from the first frame", open.end, open.start));
  arguments.open.note = [notes = std::make_shared<Throttle>("more notes of this minute are left out")](
                            const std::string& note) { notes->tell(note); };
  return arguments;
}

std::optional<Pipeline> load_if_bundle(const PipelineArguments& arguments) {
  if (!is_bundle(arguments.pipeline)) return std::nullopt;
  const char* fixed = !arguments.file.settings.empty()      ? "--set"
                      : !arguments.file.precision.empty()   ? "--precision"
                      : !arguments.compile.backends.empty() ? "--backends"
                                                            : nullptr;
  if (fixed)
    throw UsageError(fmt::format(
        "{} cannot change the bundle '{}', which is compiled already; give it to `skerry build` with the pipeline file",
        fixed, arguments.pipeline));
  return load(arguments.pipeline, {.threads = arguments.compile.threads, .target = arguments.target.value_or("")});
}

}

LoadedPipeline::LoadedPipeline(const PipelineArguments& given)
    : arguments(completed(given)),
      bundle(load_if_bundle(arguments)),
      file(bundle ? PipelineFile::of(bundle->graph()) : load_pipeline_file(arguments.pipeline, arguments.file)),
      feeds(feeds_for(file, arguments)),
      pipeline(bundle ? *bundle : compile(file.graph, arguments.compile)) {}

std::vector<std::string> LoadedPipeline::own_files() const {
  std::vector<std::string> files = file.files;
  if (bundle) files.push_back(arguments.pipeline);
  if (!arguments.sources.empty()) files.push_back(arguments.sources);
  return files;
}

std::vector<Data> LoadedPipeline::first_frames() const {
  std::vector<Data> frames;
  for (const SourceSpec& spec : feeds.front().sources) {
    const std::shared_ptr<Source> source = open_alone(spec, 1);
    frames.push_back(source ? first_good_frame(*source).data : spec.constant);
  }
  return frames;
}

std::shared_ptr<Source> open_alone(const SourceSpec& spec, int threads) {
  OpenOptions options = spec.options;
  options.threads = threads;
  return spec.url.empty() ? nullptr : open(spec.url, options);
}

Frame first_good_frame(Source& source) {
  std::exception_ptr first_error;
  while (std::optional<Frame> frame = source.read()) {
    if (!frame->error) return std::move(*frame);
    if (!first_error) first_error = frame->error;
  }
  if (first_error) std::rethrow_exception(first_error);
  throw Error(source.info().name + ": it has no frames; check that it is the input that you meant");
}

std::vector<Type> types_of(const std::vector<Data>& data) {
  std::vector<Type> types;
  types.reserve(data.size());
  for (const Data& one : data) types.push_back(one.empty() ? Type() : one.type());
  return types;
}

}
