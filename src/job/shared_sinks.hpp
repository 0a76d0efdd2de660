#pragma once

#include <list>

#include "io/sinks/result_format.hpp"
#include "job/dump.hpp"
#include "job/publishers.hpp"
#include "job/summary.hpp"
#include "job/text_output.hpp"
#include "job/trace.hpp"

namespace skerry::job {

struct Context;

/// The outputs that all feeds share: the results, the brokers and webhooks, the user's sinks, the summary, the
/// statistics, the trace and the dump. Any thread may write to them.
class SharedSinks {
 public:
  /// Opens them.
  explicit SharedSinks(Context& context);

  /// Whether the results keep up with a live source.
  bool has_room_for_line() const { return !results_ || results_->has_room(); }
  /// The line of a result, for the watcher, the brokers and the webhooks. As `Publishers::write`.
  void publish_line(const Result& result, const io::Remarks& remarks, bool named, bool live,
                    const std::atomic<bool>& stopping);
  /// The same for the file. That of a `live` frame never waits, so ask for room first.
  void write_line(const Result& result, const io::Remarks& remarks, bool live, const std::atomic<bool>& stopping);
  /// As `ResultFormat::observe`, for a good frame that gets no line.
  void observe(const Result& result, const io::Remarks& remarks, bool live, const std::atomic<bool>& stopping);
  void write_to_users(const Result& result, SinkQueue::WhenFull when_full, const std::atomic<bool>& stopping);
  void trace(const Activity& activity, const std::string& source);
  Summary* summary() { return summary_output_ ? &summary_ : nullptr; }
  const Publishers& publishers() const { return publishers_; }
  Dump* dump() { return dump_ ? &*dump_ : nullptr; }

  /// Passes on the failures since the last call.
  void report_failures();
  /// Of those that take results: whether there is any, and any that has not failed.
  bool any() const { return results_ || summary_output_ || !users_.empty() || !publishers_.empty(); }
  bool any_working() const;

  /// Once every feed has ended. `failed` is whether the job has failed as a whole.
  void finish(bool failed);

 private:
  TextOutput::Ending ending_of_results(const JobStats& stats, bool failed) const;
  void close(std::optional<TextOutput>& output, const std::string& path, TextOutput::Ending ending);
  void finish_summary(const JobStats& stats, TextOutput::Ending ending);
  void finish_dump();

  Context& context_;
  Publishers publishers_;
  std::shared_ptr<io::ResultFormat> format_;
  std::optional<TextOutput> results_;
  Summary summary_;
  std::optional<TextOutput> summary_output_;
  /// One for each of `JobOptions::sinks`.
  std::list<SinkQueue> users_;
  std::optional<TextOutput> stats_;
  std::optional<TextOutput> trace_output_;
  std::optional<Trace> trace_;
  std::optional<Dump> dump_;
};

}
