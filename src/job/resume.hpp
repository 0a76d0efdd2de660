#pragma once

#include <map>

#include "io/sinks/result_format.hpp"
#include "skerry/job.hpp"

namespace skerry::job {

/// What a job that resumes keeps of an earlier one's files.
struct Resume {
  /// Whether it appends to a live run. Otherwise it skips the pictures that are done.
  bool live = false;
  /// How much of the results stays.
  std::int64_t lines = 0;
  std::int64_t bytes = 0;
  /// Of pictures: those that stay and were saved.
  std::vector<std::string> saved;
  /// Of a live run: the number after each source's last frame.
  std::map<std::string, std::int64_t> next_frames;

  /// The number that a source's first frame gets.
  std::int64_t first_frame(const std::string& source) const;
};

/// Reads the earlier files, and changes none. It opens a folder or a list, less its finished pictures, and puts that
/// source into `feeds`. It throws a `UsageError` for what cannot be resumed.
Resume plan_resume(std::vector<FeedSpec>& feeds, const JobOptions& options, io::Format format,
                   const std::function<OpenOptions(const OpenOptions&)>& completed);

[[noreturn]] void refuse_to_resume(const std::string& source);

}
