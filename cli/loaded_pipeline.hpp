#pragma once

#include <optional>

#include "commands.hpp"

namespace skerry::cli {

/// The pipeline file or the bundle that a command was given, and what feeds it. Nothing is opened or compiled yet.
struct LoadedPipeline {
  explicit LoadedPipeline(const PipelineArguments& given);

  /// The first good frame of each input of the first feed.
  std::vector<Data> first_frames() const;
  /// What was read to load it, which no output may replace.
  std::vector<std::string> own_files() const;

  PipelineArguments arguments;
  std::optional<Pipeline> bundle;
  PipelineFile file;
  std::vector<FeedSpec> feeds;
  Pipeline pipeline;
};

/// Opens a file or a URL outside a job. Null for a constant, and for an input that nothing feeds.
std::shared_ptr<Source> open_alone(const SourceSpec& spec, int threads);
/// It throws the source's first error if no frame is good.
Frame first_good_frame(Source& source);
std::vector<Type> types_of(const std::vector<Data>& data);

}
