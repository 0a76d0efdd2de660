#pragma once

#include "core/fail.hpp"
#include "skerry/files.hpp"
#include "skerry/stream.hpp"

namespace skerry::io {

/// Writes one file, which is opened at once. Its errors leave it to the caller to name the file and the output.
class Writer {
 public:
  virtual ~Writer() = default;

  /// Empty data stands for a frame without a value. A `UsageError` refuses just this data, and leaves the file sound.
  virtual void write(const Data& data, double time) = 0;
  /// For a writer that needs more of the frame than its data and time.
  virtual void write_output(const Result& result, const std::string& output) { write(result[output], result.time); }
  /// The same for one entry of an output that is a list.
  virtual void write_entry(const Result& result, const Data& entry) { write(entry, result.time); }
  /// Tells the output's type on a frame that gets no row, so that a file without rows still has their shape.
  virtual void expect(const Type& /*type*/) {}
  /// Throws if nothing but empty data was written.
  virtual void finish() = 0;
  /// After a failure: leaves the frames that are whole, if any, as the partial file.
  virtual void keep_unfinished() {}

 protected:
  [[noreturn]] static void fail_without_value() { fail("no frame gave it a value, so the file was not written"); }
};

class SourceFile;

/// What joins one source's segments.
struct SegmentLink {
  /// For a segment that another follows: the seconds from its last frame to the first of that.
  std::optional<double> rest;
  /// As far as the segments so far have read it, so that each need not read it from its start.
  std::shared_ptr<SourceFile> file;
};

/// One picture, as PNG or JPEG by the extension.
std::unique_ptr<Writer> picture_writer(const std::string& path, const SaveOptions& options);
std::unique_ptr<Writer> video_writer(const std::string& path, const SaveOptions& options);
std::unique_ptr<Writer> video_segment_writer(const std::string& path, const SaveOptions& options,
                                             std::shared_ptr<SegmentLink> link);
/// With a first axis of frames, unless the source is `single`.
std::unique_ptr<Writer> npy_writer(const std::string& path, const SaveOptions& options);
/// The output's rows, as `save_results` writes them in CSV.
std::unique_ptr<Writer> table_writer(const std::string& path, const SaveOptions& options);
/// Appends to the first `rows` of an earlier run's `.npy`.
std::unique_ptr<Writer> resumed_npy_writer(const std::string& path, std::int64_t rows);
/// Throws what that writer would throw for this data, and changes no file.
void check_resumed_npy(const std::string& path, std::int64_t rows, const Data& data, std::int64_t frame);

}
