#pragma once

#include <list>
#include <vector>

#include "io/sinks/result_json.hpp"
#include "job/reporter.hpp"

namespace skerry::job {

/// Moves a URL in `results` to `publish`, so that all other code may take `results` for a file.
JobOptions with_urls_in_publish(JobOptions options);

/// The brokers and webhooks of a job, each with an outbox and a thread. Any thread may use it.
class Publishers {
 public:
  /// Checks the URLs.
  Publishers(const JobOptions& options, const std::shared_ptr<Reporter>& reporter);
  Publishers(const Publishers&) = delete;
  Publishers& operator=(const Publishers&) = delete;
  ~Publishers();

  /// Begins to connect.
  void start();
  bool empty() const;
  /// `named` is whether the user chose the feed's name. The line of a `live` frame never waits.
  void write(const Result& result, const io::Remarks& remarks, bool named, bool live,
             const std::atomic<bool>& stopping);
  std::vector<DeliveryStats> stats() const;
  /// Waits for the lines that are left, but only for seconds if it is `brief` or once `stopping` is set. Returns a
  /// failure for each taker that has missed any.
  std::vector<Failure> finish(bool brief, const std::atomic<bool>& stopping);

 private:
  struct Publisher;

  void drain(bool brief, const std::atomic<bool>& stopping);
  void end_threads();

  std::vector<std::string> omit_;
  std::list<Publisher> all_;
};

}
