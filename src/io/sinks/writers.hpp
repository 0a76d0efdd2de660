#pragma once

#include "core/fail.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

/// Writes one file, which is opened at once. Its errors leave it to the caller to name the file and the output.
class Writer {
 public:
  virtual ~Writer() = default;

  /// Empty data stands for a frame without a value.
  virtual void write(const Data& data, double time) = 0;
  /// Throws if nothing but empty data was written.
  virtual void finish() = 0;

 protected:
  [[noreturn]] static void fail_without_value() { fail("no frame gave it a value, so the file was not written"); }
};

/// One picture, as PNG or JPEG by the extension.
std::unique_ptr<Writer> picture_writer(const std::string& path, const SaveOptions& options);
/// With a first axis of frames, unless the source is `single`.
std::unique_ptr<Writer> npy_writer(const std::string& path, const SaveOptions& options);
std::unique_ptr<Writer> video_writer(const std::string& path, const SaveOptions& options);

}
