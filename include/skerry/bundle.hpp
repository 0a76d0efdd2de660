#pragma once

#include <span>
#include <string>
#include <vector>

#include "skerry/pipeline.hpp"

namespace SKERRY_API skerry {

struct BundleOptions {
  /// "x86-64" or "arm64". The default is this machine's.
  std::string arch;
};

/// Compiles ahead of time, and writes the graph, its models and its machine code to one file. Each of `formats` has a
/// type for each of the pipeline's inputs; the sizes of images do not matter.
void save_bundle(const Pipeline& pipeline, std::span<const std::vector<Type>> formats, const std::string& path,
                 const BundleOptions& options = {});

struct LoadOptions {
  /// The thread budget. 0 means one for each core that the process may use.
  int threads = 0;
  /// Another device of the kind that the bundle was built for, as in "cuda:1". The default is the one named then.
  std::string target;
  /// As in `CompileOptions`.
  bool device_outputs = false;
};

/// Loads a bundle, which needs no compiler and no other file. A bundle is executable code: trust it as you would a
/// program. The ops and backends of plugins must be defined first.
Pipeline load(const std::string& path, const LoadOptions& options = {});

/// Whether this is a file that begins as a bundle does.
bool is_bundle(const std::string& path);

/// A graph with its constants and models, for another process or machine. It holds no machine code.
std::vector<std::byte> graph_to_bytes(const Graph& graph);
Graph graph_from_bytes(std::span<const std::byte> bytes);

}  // namespace skerry
