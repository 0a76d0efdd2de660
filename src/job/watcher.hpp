#pragma once

#include "io/sinks/result_json.hpp"
#include "skerry/job.hpp"

namespace skerry {

/// Sees all that a job makes, on the feeds' own threads, so it must be quick. With one, the images that nobody saves
/// are not left out but `deferred`, and the feeds go on although every sink has failed.
class __attribute__((visibility("hidden"))) JobWatcher {
 public:
  virtual ~JobWatcher() = default;

  /// Each frame, and with `ends_source` the error that has ended a feed.
  virtual void see(const Result& result, bool ends_source) = 0;
  /// Each line of the results, whether or not they are written anywhere.
  virtual void see_line(const Result& result, const io::Remarks& remarks) = 0;
  virtual void see_end_of_feed(int feed) = 0;
  virtual void see_end_of_job() = 0;
};

}
