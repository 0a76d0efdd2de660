#pragma once

#include <optional>

#include "claims.hpp"
#include "commands.hpp"
#include "inputs.hpp"

namespace skerry::cli {

/// A pipeline file or a bundle, and what feeds it. Nothing is opened or compiled yet.
struct Job {
  explicit Job(const JobOptions& given);

  /// Runs `action`, and gives its errors the file and the line of the step that they name.
  template <class Action>
  decltype(auto) located(const Action& action) const {
    try {
      return action();
    } catch (const UsageError& error) {
      throw UsageError(file.locate(error.what()));
    } catch (const Error& error) {
      throw Error(file.locate(error.what()));
    }
  }

  /// The first frame of each input of the first stream.
  std::vector<Data> first_frames() const;

  /// Keeps outputs off every file that the job reads.
  void protect_inputs(Claims& claims) const;

  JobOptions options;
  std::optional<Pipeline> bundle;
  PipelineFile file;
  std::vector<FeedPlan> feeds;
  /// With all of the file's outputs.
  Pipeline pipeline;
};

std::vector<Type> types_of(const std::vector<Data>& data);

}
