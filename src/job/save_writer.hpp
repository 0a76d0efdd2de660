#pragma once

#include "io/sinks/file_sink.hpp"
#include "io/sinks/relay_sink.hpp"
#include "skerry/job.hpp"

namespace skerry::io {
class DiskBudget;
}

namespace skerry::job {

/// One save of one feed. Only its queue's writes use it.
class SaveWriter {
 public:
  virtual ~SaveWriter() = default;

  /// For frames that were not saved, which keep their rows in a `.npy`, unless that leaves rows out.
  virtual void skip(const FrameInfo& /*frame*/, std::int64_t /*count*/) {}
  virtual void write(const Result& result, io::Moment moment) = 0;
  virtual void finish() = 0;

  /// Ends the segment, if any. The next begins at `next` or, without that, with the next call.
  virtual void cut(std::optional<io::Moment> /*next*/) {}
  /// For resuming, as in `FileSink`.
  virtual void check(const Result& /*result*/) {}
  virtual void reserve(const std::string& /*source*/) {}

  virtual bool has_written() const = 0;
  /// Whether the error that it has just thrown is its last.
  virtual bool is_ended_by(const std::exception_ptr& error) const = 0;
  /// For `JobStats::written`.
  virtual std::string name() = 0;
};

std::shared_ptr<SaveWriter> file_save(SaveSpec spec, io::FileSinkOptions options);
/// For a sequence with `{time}` in its name, whose first segment begins at `options.start`. Unless it `rotates`, that
/// is the only one.
std::shared_ptr<SaveWriter> segmented_save(SaveSpec spec, io::FileSinkOptions options, bool rotates,
                                           std::shared_ptr<io::DiskBudget> disk);
std::shared_ptr<SaveWriter> relay_save(SaveSpec spec, io::RelayOptions options);

}
