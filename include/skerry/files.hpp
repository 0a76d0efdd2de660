#pragma once

#include <memory>
#include <string>

#include "skerry/io.hpp"

namespace SKERRY_API skerry {

struct OpenOptions {
  /// Turns pictures upright by their rotation and EXIF tags.
  bool upright = true;
  /// Decoder threads. 0 means one for each core.
  int threads = 0;
  /// Ends after this many frames. 0 means all.
  std::int64_t frames = 0;
};

/// Opens a video, an image, a folder of images or a `.npy` array. Video and JPEG come as the decoder's own YUV planes,
/// other pictures as BGR or gray.
std::shared_ptr<Source> open(const std::string& input, const OpenOptions& options = {});

struct SaveOptions {
  /// Where the results come from: this gives the rate, and whether a `.npy` has an axis of frames.
  SourceInfo source;
};

/// Writes one output, by the file's extension: `.mp4`, `.png`, `.jpg` or `.npy`.
std::unique_ptr<Sink> save(const std::string& output, const std::string& path, const SaveOptions& options = {});

/// Writes JSON Lines, a line for each result. "-" is standard output.
std::unique_ptr<Sink> save_results(const std::string& path);

}  // namespace skerry
