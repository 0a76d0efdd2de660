// `skerry bench`: times single calls of a pipeline on one frame.
#include <fmt/core.h>

#include <algorithm>

#include "console.hpp"
#include "loaded_pipeline.hpp"

namespace skerry::cli {
namespace {

constexpr int warm_up_runs = 2;
constexpr double default_seconds = 2;
constexpr std::size_t fewest_runs = 5;
constexpr std::size_t most_runs = 100'000;

/// Milliseconds, in rising order.
std::vector<double> time_calls(const Pipeline& pipeline, const std::vector<Data>& frames, std::size_t runs) {
  for (int i = 0; i < warm_up_runs; ++i) pipeline(frames).outputs();
  std::vector<double> times;
  const Stopwatch all;
  const auto enough = [&] {
    if (runs > 0) return times.size() == runs;
    return times.size() == most_runs || (times.size() >= fewest_runs && all.seconds() > default_seconds);
  };
  while (!enough()) {
    const Stopwatch one;
    pipeline(frames).outputs();
    times.push_back(one.seconds() * 1000);
  }
  std::ranges::sort(times);
  return times;
}

}

int bench(const PipelineArguments& arguments, const BenchOptions& options) {
  const LoadedPipeline loaded(arguments);
  const std::vector<Data> frames = loaded.first_frames();
  loaded.pipeline.prepare(types_of(frames));
  const std::vector<double> times = time_calls(loaded.pipeline, frames, static_cast<std::size_t>(options.runs));
  const double median = (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
  const double p90 = times[times.size() * 9 / 10];
  const double compile_seconds = loaded.pipeline.stats().compile_seconds;
  if (options.format == "json") {
    print(fmt::format(R"({{"median_ms": {:.6g}, "min_ms": {:.6g}, "p90_ms": {:.6g}, "runs": {}, "threads": {}, )"
                      R"("compile_seconds": {:.6g}}})"
                      "\n",
                      median, times.front(), p90, times.size(), loaded.pipeline.threads(), compile_seconds));
  } else {
    print(fmt::format(
        "{:.4g} ms a frame (the median of {}; fastest {:.4g}, 90% within {:.4g}) on {}; compiled in {:.2f} s\n", median,
        counted(std::ssize(times), "run"), times.front(), p90, counted(loaded.pipeline.threads(), "thread"),
        compile_seconds));
  }
  return 0;
}

}
