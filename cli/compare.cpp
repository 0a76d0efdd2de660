// `skerry compare` and `skerry quantize`: load what was named, show progress, and print the library's report.
#include <cstdlib>
#include <filesystem>

#include "console.hpp"
#include "interrupt.hpp"
#include "loaded_pipeline.hpp"
#include "platform/own_program.hpp"

namespace skerry::cli {
namespace {

struct Interrupted {};

/// Shows the run in progress, and gives up on a signal, so that temporary files are removed.
std::function<void(const JobStats&)> watcher(ProgressBar& bar) {
  catch_interrupts();
  return [&bar](const JobStats& stats) {
    if (interrupt_signal() != 0) throw Interrupted();
    if (bar.is_due() && !stats.feeds.empty()) bar.show(stats.frames, stats.feeds[0].length, stats.seconds);
  };
}

/// Nothing if a signal cut it short.
template <class Options, class Work>
auto watched(Options options, const Work& work) -> std::optional<decltype(work(options))> {
  ProgressBar bar(true);
  options.note = [](const std::string& note) { tell(note); };
  options.progress = watcher(bar);
  try {
    return work(options);
  } catch (const Interrupted&) {
    tell("stopped before the end, so there is no result");
    return std::nullopt;
  }
}

/// The Python of `./dev`, if this program lies in a checkout's build/bin and the user has named none.
std::string python_of_checkout() {
  namespace fs = std::filesystem;
  std::error_code missing;
  const fs::path root = own_program().parent_path().parent_path().parent_path();
  const fs::path python = root / ".deps/python/bin/python";
  const bool found = fs::exists(root / "src/quantize/convert.py", missing) && fs::exists(python, missing);
  return found && std::getenv("SKERRY_PYTHON") == nullptr ? python : "";
}

}

int compare(const PipelineArguments& arguments, const CompareArguments& options) {
  PipelineArguments second = arguments;
  second.pipeline = options.other;
  second.file.settings.insert(second.file.settings.end(), options.other_settings.begin(), options.other_settings.end());
  if (!options.other_precision.empty()) second.file.precision = options.other_precision;
  if (options.other_rate > 0) second.open.rate = options.other_rate;
  if (options.other_keyframes) second.open.keyframes = true;
  if (options.other_shrink_jpegs) second.open.shrink_jpegs = true;
  const LoadedPipeline first(arguments);
  const LoadedPipeline other(second);
  const std::optional<Comparison> result = watched(options.compare, [&](const CompareOptions& given) {
    return compare_pipelines(first.pipeline, first.feeds, other.pipeline, other.feeds, given);
  });
  if (!result) return 128 + interrupt_signal();
  for (const std::string& error : result->errors) tell(error);
  print(options.format == "json" ? result->json() : printable(result->text()));
  return result->errors.empty() ? 0 : run_failed;
}

int quantize(const PipelineArguments& arguments, const QuantizeArguments& options) {
  const LoadedPipeline loaded(arguments);
  QuantizeOptions wanted = options.quantize;
  wanted.file = loaded.arguments.file;
  wanted.compile = loaded.arguments.compile;
  wanted.python = python_of_checkout();
  const std::optional<Quantization> result = watched(wanted, [&](const QuantizeOptions& given) {
    return skerry::quantize(arguments.pipeline, loaded.feeds, options.folder, given);
  });
  if (!result) return 128 + interrupt_signal();
  print(options.format == "json" ? result->json() : printable(result->text()));
  return 0;
}

}
