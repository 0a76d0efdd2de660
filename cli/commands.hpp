#pragma once

#include <optional>
#include <string>
#include <vector>

#include "skerry/job.hpp"
#include "skerry/pipeline_file.hpp"
#include "skerry/quantize.hpp"
#include "skerry/server.hpp"

/// Each command returns the exit status, or throws.
namespace skerry::cli {

inline constexpr int run_failed = 1;
inline constexpr int wrong_usage = 2;

/// What every command that takes a pipeline is told.
struct PipelineArguments {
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
  /// No input at all means no feed, and is no error.
  bool may_lack_inputs = false;
};

struct RunOptions {
  JobOptions job;
  /// Each is OUTPUT=FILE, for `job.saves`.
  std::vector<std::string> saves;
  /// Each is EVENTS=FILE, for `job.clips`. They share the rest of `clip`.
  std::vector<std::string> clips;
  ClipSpec clip;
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

struct CompareArguments {
  std::string other;
  /// What differs for the other pipeline. The settings come after those that both get.
  std::vector<std::string> other_settings;
  std::string other_precision;
  double other_rate = 0;
  bool other_keyframes = false;
  bool other_shrink_jpegs = false;
  CompareOptions compare;
  std::string format = "text";
};

struct QuantizeArguments {
  std::string folder;
  QuantizeOptions quantize;
  std::string format = "text";
};

struct OpsOptions {
  std::string name;
  /// Prints the end of the manual's page instead.
  bool reference = false;
};

int run(const PipelineArguments& arguments, const RunOptions& options);
int serve(const PipelineArguments& arguments, const RunOptions& options, ServerOptions server_options);
int explain(PipelineArguments arguments, const ExplainOptions& options);
int bench(const PipelineArguments& arguments, const BenchOptions& options);
int build(const PipelineArguments& arguments, const BuildOptions& options);
int compare(const PipelineArguments& arguments, const CompareArguments& options);
int quantize(const PipelineArguments& arguments, const QuantizeArguments& options);
int inspect(const std::string& path, const std::string& picture);
int ops(const OpsOptions& options);
int recipes(const std::string& name);
int devices();

}
