#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "skerry/files.hpp"
#include "skerry/stream.hpp"
#include "support/support.hpp"

namespace skerry::test {

/// What a source gave, and the message that it ended with, if any.
struct Reading {
  std::vector<Frame> frames;
  std::string error;

  std::vector<double> times() const;
};

Reading read_all(Source& source);
Reading read_all(const std::string& input, const OpenOptions& options = {});
Image first_image(const std::string& input, const OpenOptions& options = {});
std::string contents_of(const std::string& path);

/// A result whose one output is called "out".
Result result_of(Data data, std::int64_t frame = 0, double time = 0, const std::string& source = "clip.mp4");
/// Saves the frames at 25 a second.
void save_all(const std::string& path, const std::vector<Data>& frames, const SaveOptions& options = {});
/// Saves each frame of `input` as it is.
void save_copy(const std::string& input, const std::string& path, const OpenOptions& options = {});

/// Makes its media with the `ffmpeg` program, which is also the reference.
class MediaTest : public testing::Test {
 protected:
  /// Runs a command in the scratch folder, and gives what it prints. It throws if the command fails.
  std::string shell(const std::string& command) const;
  /// Runs `ffmpeg ARGUMENTS NAME`, and gives the file's path.
  std::string ffmpeg(const std::string& arguments, const std::string& name) const;
  /// The same, from a 64x48 test pattern at 25 frames a second.
  std::string clip(const std::string& name, int frames, const std::string& arguments = "") const;
  /// `ffprobe`'s entries for one track, such as "v:0", with commas between them.
  std::string probe(const std::string& path, const std::string& track, const std::string& entries) const;
  /// The names in the scratch folder or one below it, sorted.
  std::vector<std::string> files(const std::string& below = "") const;

  ScratchFolder folder;
};

}
