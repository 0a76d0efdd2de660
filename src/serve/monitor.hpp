#pragma once

#include <map>
#include <mutex>
#include <shared_mutex>

#include "job/watcher.hpp"
#include "serve/event_log.hpp"
#include "serve/source_monitor.hpp"

namespace skerry {
class Runtime;
}

namespace skerry::serve {

/// Hands what the job makes to its source's monitor, to the log of events, and to those who listen for lines.
class Monitor : public JobWatcher {
 public:
  explicit Monitor(std::vector<std::string> omit) : events(omit), omit_(std::move(omit)) {}

  /// Forgets the pictures of any other pipeline, and takes none from its frames that are still in flight. They might
  /// show what this one hides, and each would keep its pipeline alive, models and all.
  void show_only(const Pipeline& pipeline);

  /// Before the feed starts, so that none of its results is missed.
  void add(int feed, std::string name);
  void remove(int feed);
  /// These give null if there is none.
  std::shared_ptr<SourceMonitor> source(int feed) const;
  std::shared_ptr<SourceMonitor> source(const std::string& name) const;

  void see(const Result& result, bool ends_source) override;
  void see_line(const Result& result, const io::Remarks& remarks) override;
  void see_end_of_feed(int feed) override;
  void see_end_of_job() override;

  EventLog events;
  LineBroadcast lines;

 private:
  const std::vector<std::string> omit_;
  /// It is held from a result's test against `shown_` until the result is stored.
  std::shared_mutex showing_;
  const Runtime* shown_ = nullptr;
  mutable std::mutex mutex_;
  std::map<int, std::shared_ptr<SourceMonitor>> sources_;
};

}
