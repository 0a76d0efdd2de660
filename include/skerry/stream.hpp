#pragma once

#include <exception>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "skerry/graph.hpp"
#include "skerry/io.hpp"

namespace SKERRY_API skerry {

/// The outputs that a pipeline gives, in order.
struct Signature {
  std::vector<std::string> names;
  std::vector<Value> values;
};

/// Where and when a frame is from.
struct FrameInfo {
  /// The first input's name as typed, or a file's path within a folder.
  std::string source;
  /// Which of the stream's feeds it belongs to, counted in the order that they were added.
  int feed = 0;
  /// Its index in its feed, dropped frames included, and its own timestamp in seconds.
  std::int64_t frame = 0;
  double time = 0;
  /// When a live frame arrived, in seconds since 1970 (UTC). 0 for any other frame.
  double utc = 0;
  /// Since the feed's previous result: for how many seconds its source was lost, and how many frames were dropped.
  double gap = 0;
  std::int64_t dropped = 0;
};

/// What became of one frame: its outputs, or an error.
class Result : public FrameInfo {
 public:
  Result() = default;
  Result(std::shared_ptr<const Signature> signature, std::vector<Data> outputs)
      : signature_(std::move(signature)), outputs_(std::move(outputs)) {}

  /// Each throws the frame's error, if it has one.
  const Data& operator[](const Value& output) const;
  const Data& operator[](std::string_view name) const;
  const std::vector<Data>& outputs() const;
  /// The names of the outputs, in their order.
  const std::vector<std::string>& names() const;

  std::exception_ptr error;

 private:
  std::shared_ptr<const Signature> signature_;
  std::vector<Data> outputs_;
};

/// One source for each of a pipeline's inputs, in their order. Their frames are paired by index, and a `single` source
/// is repeated beside a sequence. An input that nothing uses may have a null source.
using Feed = std::vector<std::shared_ptr<Source>>;

struct StreamOptions {
  /// The most frames of one feed that are read and not yet pulled. 0 derives it from the threads and the batch sizes.
  int in_flight = 0;
};

/// Frames running through a pipeline. Each feed's results come in its own frame order.
class Stream {
 public:
  class Impl;
  explicit Stream(std::unique_ptr<Impl> impl);
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  /// Stops, and waits for the work in flight.
  ~Stream();

  /// Starts another feed, which shares the models, and returns its number.
  int add(Feed feed);
  /// Waits for the next result. Gives nothing once every feed has ended, or after `stop`.
  std::optional<Result> pull();
  /// Abandons the frames that were not pulled. Any thread may call it, any number of times.
  void stop();

  class Iterator {
   public:
    explicit Iterator(Stream& stream) : stream_(&stream), result_(stream.pull()) {}
    const Result& operator*() const { return result_.value(); }  // NOLINT(bugprone-unchecked-optional-access)
    Iterator& operator++() {
      result_.reset();
      result_ = stream_->pull();
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return !result_; }

   private:
    Stream* stream_;
    std::optional<Result> result_;
  };
  Iterator begin() { return Iterator(*this); }
  static std::default_sentinel_t end() { return {}; }

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace skerry
