#pragma once

#include <gmock/gmock.h>

#include "io/pipeline_file/read.hpp"
#include "support/support.hpp"

namespace skerry::test {

/// Reads pipeline files with made-up models, which have a path and options and nothing else. The ops "probe", which
/// has a parameter of every kind, and "pass" stand for a user's own.
class PipelineFileTest : public ::testing::Test {
 protected:
  static Model fake_model(const std::string& path, ModelOptions options);
  static PipelineFile read_path(const std::string& path, const PipelineFileOptions& options = {});

  PipelineFile read(const std::string& text, const PipelineFileOptions& options = {}) const {
    return read_path(folder.write("p.yaml", text), options);
  }
  /// The message of the `UsageError`, without the folder.
  std::string refusal(const std::string& text, const PipelineFileOptions& options = {}) const;

  ScratchFolder folder;
};

/// A file with the inputs `a` and `b` and the output `out`, whose first step is on line 4.
inline std::string with_steps(const std::string& steps) {
  return "skerry: 1\ninputs: [a, b]\nsteps:\n" + steps + "\noutputs: [out]\n";
}

}
