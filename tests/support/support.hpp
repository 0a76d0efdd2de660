#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "skerry/io.hpp"

namespace skerry::test {

/// The message of the `Error` that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

/// Seeded noise: the whole range of 8- and 16-bit types (10 bits for planar YUV), and -255 to 255 for wider ones.
Image noise(PixelFormat format, Size size, unsigned seed = 1);

/// The largest difference between two images, tensors or lists of them, or infinity if their types differ.
double max_difference(const Data& a, const Data& b);

/// Gives these frames, at 25 a second.
std::shared_ptr<Source> source_of(std::vector<Data> frames);

/// A new, empty folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string operator/(const std::string& name) const { return path_ / name; }
  /// Writes a file and returns its path.
  std::string write(const std::string& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

}
