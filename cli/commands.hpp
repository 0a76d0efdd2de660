#pragma once

#include <optional>
#include <string>
#include <vector>

#include "skerry/files.hpp"
#include "skerry/pipeline.hpp"
#include "skerry/pipeline_file.hpp"

/// Each command returns the exit status, or throws.
namespace skerry::cli {

/// What every command that takes a pipeline is told.
struct JobOptions {
  std::string pipeline;
  std::vector<std::string> inputs;
  std::string sources;
  /// Each is KEY=VALUE, for `open.ffmpeg`.
  std::vector<std::string> ffmpeg;
  /// Empty unless it was given.
  std::optional<std::string> target;
  PipelineFileOptions file;
  CompileOptions compile;
  OpenOptions open;
};

struct RunOptions {
  std::string results;
  /// Each is OUTPUT=FILE.
  std::vector<std::string> saves;
  /// Outputs that stay out of the results.
  std::vector<std::string> omit;
  bool resume = false;
  std::string dump;
  std::string stats;
  std::string trace;
  int quality = 0;
};

struct ExplainOptions {
  std::string format = "text";
  bool passes = false;
};

struct BenchOptions {
  std::string format = "text";
  /// 0 means as many as fit in a second or two.
  int runs = 0;
};

struct BuildOptions {
  std::string output;
  std::string arch;
};

struct OpsOptions {
  std::string name;
  /// Prints the end of the manual's page instead.
  bool reference = false;
};

int run(const JobOptions& job_options, const RunOptions& options);
int explain(JobOptions job_options, const ExplainOptions& options);
int bench(const JobOptions& job_options, const BenchOptions& options);
int build(const JobOptions& job_options, const BuildOptions& options);
int inspect(const std::string& path);
int ops(const OpsOptions& options);
int devices();

}
