#pragma once

#include "io/sinks/text_file.hpp"
#include "job/sink_queue.hpp"
#include "job/text_segments.hpp"

namespace skerry::job {

/// A file of text behind a queue: the results, the summary, the statistics or the trace.
class TextOutput {
 public:
  /// What becomes of the partial file.
  enum class Ending : std::uint8_t { finish, keep_unfinished, set_aside, discard };

  /// A new regular file is opened at once, so that a bad path shows before the run. A named pipe waits for its reader,
  /// and so is opened by the first write, as is an earlier run's file, to whose first `kept` bytes it appends.
  TextOutput(const std::string& path, std::size_t capacity, std::shared_ptr<Statistics> statistics,
             std::optional<std::int64_t> kept = {}, std::shared_ptr<const io::Framing> framing = {});
  /// For results with `{time}` in their name.
  TextOutput(std::shared_ptr<TextSegments> segments, std::size_t capacity, std::shared_ptr<Statistics> statistics);

  /// As `SinkQueue::push`.
  bool write(std::string text, SinkQueue::WhenFull when_full, const std::atomic<bool>& stopping);
  /// The same for a frame's text. Segments must hear of every frame, also of one without text.
  void write(io::Moment moment, std::string text, SinkQueue::WhenFull when_full, const std::atomic<bool>& stopping);
  /// Ends it with this failure, after the writes so far, which stay as the partial file.
  void fail(const std::exception_ptr& error, const std::atomic<bool>& stopping);
  void close(Ending ending, const std::atomic<bool>& stopping);

  std::vector<Failure> take_failures() { return queue_.take_failures(); }
  bool has_room() const { return queue_.has_room(); }
  bool failed() const { return queue_.failed(); }
  /// After `close`: whether a file has got its name.
  bool has_written() const { return !failed() && (!segments_ || segments_->has_finished_one()); }
  /// Whether any text was given to it.
  bool used() const { return used_; }

 private:
  class File;
  /// What ends the file, as a write for the queue.
  SinkQueue::Write ender(Ending ending) const;

  std::string name_;
  /// It has one of these two.
  std::shared_ptr<File> file_;
  std::shared_ptr<TextSegments> segments_;
  SinkQueue queue_;
  std::atomic<bool> used_ = false;
};

/// Stands for the frame in the failures of a sink that all feeds share.
inline FrameInfo no_frame() { return {.feed = -1}; }

}
