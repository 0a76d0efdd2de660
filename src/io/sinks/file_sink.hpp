#pragma once

#include <map>

#include "io/sinks/file_guard.hpp"
#include "io/sinks/frame_clock.hpp"
#include "io/sinks/recent_names.hpp"
#include "io/sinks/writers.hpp"
#include "skerry/stream.hpp"

namespace skerry::io {

/// What a job adds to the options of `save`.
struct FileSinkOptions : SaveOptions {
  /// When a file gets a number in its name, as in "out.2.mp4", in place of replacing or refusing.
  enum class Numbering : std::uint8_t { never, if_claimed, if_it_exists };

  /// Shared with the job's other outputs. The job has claimed a path without fields already.
  std::shared_ptr<FileGuard> guard;
  /// Whether the source's name is the user's choice, and so stands whole for `{source}`.
  bool named = false;
  Numbering numbering = Numbering::never;
  /// Resumes a `.npy` after this many rows.
  std::optional<std::int64_t> kept_rows;
  /// For a `.npy` with an axis of frames: a frame without a value gets no row.
  bool skip_empty = false;
  /// For one segment among several: its first frame's moment, and what it shares with the others.
  std::optional<Moment> start;
  std::shared_ptr<SegmentLink> link;
};

/// The sink behind `save`. It fills in the fields of a path, and writes either one *sequence* file for each source, or
/// a *series* with a file for each frame or entry. It opens no file before it must.
class FileSink : public Sink {
 public:
  /// The pattern has passed `check_save`.
  FileSink(std::string output, std::string pattern, FileSinkOptions options);

  /// If it throws, the frame counts as one without a value, and the next may still be written unless it is `broken`.
  void write(const Result& result) override;
  /// The same for a caller with its own `FrameClock`.
  void write(const Result& result, Moment moment);
  void finish() override;

  /// Opens the file now, if its name has no fields.
  void open_early();
  /// For resuming: throws if `write` would refuse this result's path or shape, and changes no file.
  void check(const Result& result);
  /// For resuming: an earlier run has saved this picture, so no other may take its name.
  void reserve(const std::string& source);
  /// Whether it has failed for good, as when a sequence file has.
  bool broken() const;
  /// The pattern or, for a lone file, its name with any number that it was given.
  const std::string& name() const { return name_; }
  /// The sequences with `{time}` that it has opened.
  const std::vector<std::string>& segment_files() const { return segment_files_; }

 private:
  using Fields = std::map<std::string_view, std::string>;
  struct Sequence {
    std::unique_ptr<Writer> writer;
    /// Since its last good frame.
    std::int64_t failed_frames = 0;
    std::exception_ptr failure;
  };

  bool holds(std::string_view field) const { return pattern_.find(field) != std::string::npos; }
  std::string context(const std::string& path) const;
  Fields fields_of(const FrameInfo& frame) const;
  std::string permitted(const std::string& wanted);
  std::unique_ptr<Writer> open(const std::string& wanted);
  template <class Action>
  void on_sequence(const std::string& path, const Action& action);
  void write_entries(const Result& result, Fields fields);
  /// False if the name was used before.
  bool is_new(const std::string& path);
  template <class Write>
  void write_alone(const std::string& path, const Write& write);

  std::string output_;
  std::string pattern_;
  std::string name_;
  FileSinkOptions options_;
  bool from_folder_;
  bool is_table_;
  bool file_per_entry_;
  bool file_per_frame_;
  bool claiming_;
  /// No file of this pattern can hold the output.
  bool wrong_kind_ = false;
  /// A video is named after its first picture, and has had none yet.
  bool awaits_picture_;
  FrameClock clock_;
  std::map<std::string, Sequence> sequences_;
  std::vector<std::string> segment_files_;
  RecentNames names_used_;
};

/// Refuses a path or a quality that `save` can never take.
void check_save(const std::string& output, const std::string& path, int quality);
/// Whether a path for `save` has fields, and so stands for several files.
bool is_pattern(const std::string& path);
/// Whether it holds `{time}`, and stands for files of many frames.
bool is_segmented(const std::string& pattern, const SourceInfo& source);
/// Whether it stands for one `.npy` with a row for each of this source's frames.
bool is_array_of_frames(const std::string& pattern, const SourceInfo& source);
/// "saving 'OUTPUT'", for messages.
std::string saving(const std::string& output);

}
