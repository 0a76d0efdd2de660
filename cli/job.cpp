#include "job.hpp"

#include <fmt/core.h>

#include "console.hpp"
#include "peek.hpp"

namespace skerry::cli {
namespace {

JobOptions checked(JobOptions options) {
  if (options.target != "cpu")
    throw UsageError(
        fmt::format("--target {}: this Skerry compiles for the CPU only; use --target cpu", options.target));
  for (const std::string& option : options.ffmpeg) {
    const std::size_t equals = option.find('=');
    if (equals == std::string::npos) throw UsageError(fmt::format("--ffmpeg {}: write KEY=VALUE", option));
    options.open.ffmpeg[option.substr(0, equals)] = option.substr(equals + 1);
  }
  return options;
}

}

Job::Job(const JobOptions& given)
    : options(checked(given)),
      file(load_pipeline_file(options.pipeline, options.file)),
      feeds(plan_feeds(file, options)),
      pipeline(located([&] { return compile(file.graph, options.compile); })) {
  options.open.threads = pipeline.threads();
  options.open.note = [notes = std::make_shared<Throttle>("more notes of this minute are left out")](
                          const std::string& note) { notes->tell(note); };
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
