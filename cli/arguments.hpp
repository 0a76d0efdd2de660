#pragma once

#include "commands.hpp"

namespace skerry::cli {

struct Arguments {
  std::string command;
  std::vector<std::string> plugins;
  PipelineArguments pipeline;
  RunOptions run;
  ServerOptions server;
  ExplainOptions explain;
  BenchOptions bench;
  BuildOptions build;
  CompareArguments compare;
  QuantizeArguments quantize;
  OpsOptions ops;
  std::string recipe;
  std::string model;
  std::string picture;
};

/// Nothing if it asked for the help or the version, which is then printed. Throws a `UsageError`.
std::optional<Arguments> parse_arguments(int argc, char** argv);

}
