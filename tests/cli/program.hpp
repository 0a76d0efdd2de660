#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace skerry::test {

using Json = nlohmann::json;

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  /// Standard output, as JSON Lines.
  std::vector<Json> lines() const;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Ended with this status, and said this on standard error.
MATCHER_P2(Ends, status, message, "") { return arg.status == status && arg.err.find(message) != std::string::npos; }

/// Runs shell commands in a scratch folder, with the program as `skerry`.
///
/// The folder starts with `clip.mp4`, the demo's 120 frames of 176x144, and `p.yaml`, whose outputs are `size`, the
/// frame's width, and `picture`, the frame. Its steps `slow` (line 4) and `picture` are the plugin's op `trouble`.
/// `run`, `explain` and `bench` stand for those commands with the plugin.
class ProgramTest : public ::testing::Test {
 protected:
  void SetUp() override;

  Outcome shell(const std::string& command) const;
  std::string contents(const std::string& name) const;
  bool exists(const std::string& name) const;
  /// Writes a gray PNG.
  void picture(const std::string& name, int width) const;
  /// As FFmpeg decodes it.
  int frames_in(const std::string& video) const;

  ScratchFolder folder;
};

}
