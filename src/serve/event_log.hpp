#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "serve/status.hpp"
#include "serve/view.hpp"

namespace skerry::serve {

/// The latest events of all sources. Their pictures are drawn only when they are asked for, so it holds on to their
/// frames, as far as a bound on the memory allows. Any thread may use it.
class EventLog {
 public:
  /// What is left out of the results gives no events.
  explicit EventLog(std::vector<std::string> omit) : omit_(std::move(omit)) {}

  /// Finds the events among the outputs of a good frame. They get pictures only if it may be `shown`.
  void add(const std::string& source, const Result& result, bool shown);
  /// The newest first.
  std::vector<Event> events() const;
  /// Nothing if the event or its picture is gone.
  std::optional<std::string> jpeg(std::int64_t number, View& view);
  void forget_pictures();

 private:
  struct Entry {
    void forget_picture();

    Event event;
    /// What its picture is made from, until it has a `jpeg`: its own image, or else its frame and its place there.
    Data image;
    std::shared_ptr<const Result> frame;
    std::optional<Region> region;
    std::string jpeg;
    /// The memory that it holds. A frame that several share counts for the last of them.
    std::size_t bytes = 0;
  };

  Entry* find(std::int64_t number);

  const std::vector<std::string> omit_;
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  std::int64_t last_number_ = 0;
};

}
