// Running a pipeline on sequences of frames. See docs/streams.md.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "skerry/graph.hpp"
#include "skerry/io.hpp"

namespace SKERRY_API skerry {

/// Internal, as is the member that holds one.
class DeferredImages;

/// Internal: the outputs that a pipeline gives, in order.
struct Signature {
  std::vector<std::string> names;
  std::vector<Value> values;
  /// In the plan that a frame ran through. Empty if it had none.
  std::vector<Type> types;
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
  /// Seconds from when it had been read until its outputs were ready.
  double latency = 0;
  /// Internal: what its file says of how to show it, for the sinks.
  std::shared_ptr<const FrameTags> tags;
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
  /// Their steps in the graph.
  const std::vector<Value>& values() const;
  /// An output's type, which is known even if it is skipped or an empty list. Sizes may be left open.
  Type type(std::size_t output) const;

  std::exception_ptr error;
  /// Empty if there is no error.
  std::string error_message() const;

  std::shared_ptr<const DeferredImages> deferred;

 private:
  std::shared_ptr<const Signature> signature_;
  std::vector<Data> outputs_;
};

/// One source for each of a pipeline's inputs, in their order. Their frames are paired by index, or by time if they are
/// live, and a `single` source is repeated beside a sequence. An input that nothing uses may have a null source.
using Feed = std::vector<std::shared_ptr<Source>>;

/// A stretch of work on one frame: an island's, or a feed's reading.
struct Activity {
  /// Both are empty for reading.
  std::string_view island;
  std::string_view backend;
  int feed = 0;
  std::int64_t frame = 0;
  std::chrono::steady_clock::time_point start;
  std::chrono::steady_clock::duration length{};
};

/// One run of a model, with its tensors in the order of the model's ports.
struct ModelActivity {
  Model model;
  /// The name of its island.
  std::string_view island;
  int feed = 0;
  std::int64_t frame = 0;
  /// Which of the frame's regions, where it runs on each.
  std::optional<std::size_t> entry;
  std::span<const Tensor> inputs;
  std::span<const Tensor> outputs;
};

struct StreamOptions {
  /// The most frames of one feed that are read and not yet pulled. 0 derives it from the threads and the batch sizes.
  int in_flight = 0;
  /// Makes live sources wait as files do. Otherwise their newest frames are kept, and the others dropped and counted.
  bool keep_all = false;
  /// Called from the threads that did the work, several at once. It must be quick, and must not throw.
  std::function<void(const Activity&)> observer;
  /// Called as `observer` is. An exception fails the frame.
  std::function<void(const ModelActivity&)> model_observer;
  /// Hears of what is no error, once for each step: that one hides nothing on some frames and so skips them, say. It is
  /// called as `observer` is.
  std::function<void(const std::string&)> note;
  /// Internal: if it is set, results hold only these of the outputs that are images, and the others are `deferred`.
  std::optional<std::vector<std::string>> eager_images;
};

/// Frames running through a pipeline. Each feed's results come in its own frame order.
class Stream {
 public:
  /// Internal, as is the constructor from it.
  class Impl;
  explicit Stream(std::unique_ptr<Impl> impl);
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  /// Stops, and waits for the work in flight.
  ~Stream();

  /// Starts another feed, which shares the models, and returns its number.
  int add(Feed feed);
  /// Ends one feed, and abandons its frames that were not pulled. A feed that has ended is ignored.
  void remove(int feed);
  /// Waits for the next result. Gives nothing once every feed has ended, or after `stop`.
  std::optional<Result> pull();
  /// The same, but also gives nothing after `patience`, which may be zero. `ended` tells the two apart.
  std::optional<Result> pull(std::chrono::nanoseconds patience);
  bool ended() const;
  /// Calls `use` with each result, on this thread. If it throws, the stream stops and the exception comes out here.
  void for_each(const std::function<void(const Result&)>& use);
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
  friend struct StreamControl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace skerry
