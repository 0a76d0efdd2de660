// The interfaces for sources of frames and sinks of results.
#pragma once

#include <cstdint>
#include <exception>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "skerry/data.hpp"

namespace SKERRY_API skerry {

class Result;
/// Internal, as are the members that take these.
struct Demand;
struct FrameTags;
struct Shrinkable;

struct Frame {
  Data data;
  /// The frame's own timestamp, in seconds.
  double time = 0;
  /// Where it came from, if that is more exact than the source's name: a file within a folder.
  std::string origin;
  /// Set instead of `data` for a frame that could not be read, when the source can go on after it.
  std::exception_ptr error;
  /// When a live frame arrived, in seconds since 1970 (UTC). 0 for any other frame.
  double utc = 0;
  /// For how many seconds a live source was lost before this frame.
  double gap = 0;
  /// Its number among all the source's frames, where some are left out. Without it, it follows the frame before.
  std::optional<std::int64_t> index;
  std::shared_ptr<const Shrinkable> shrinkable;
  std::shared_ptr<const FrameTags> tags;
  /// How many frames a live source could not decode since the one before. They count as dropped.
  std::int64_t undecodable = 0;
};

struct SourceInfo {
  /// As the user typed it, less any secret.
  std::string name;
  /// Whether it is one picture or array rather than a sequence, however short.
  bool single = false;
  /// Frames per second and in all, or 0 where that is not known.
  double rate = 0;
  std::int64_t frames = 0;
  /// Whether frames come at their own pace, as from a camera, so that a slow consumer should drop some.
  bool live = false;
  /// The file or folder that it reads, if any. A saved video takes its sound from there.
  std::string path;
  /// The part of that file which it gives, as in `OpenOptions`.
  double start = 0;
  double end = std::numeric_limits<double>::infinity();
};

/// Gives frames to a stream, which calls `read` from one thread of its own.
class Source {
 public:
  virtual ~Source() = default;

  /// A source that connects inside `read` may know `rate`, `frames` and `live` only once it has given a frame.
  virtual SourceInfo info() const = 0;
  /// The next frame, or nothing at the end. An exception ends the source, and reaches the consumer as its last result.
  virtual std::optional<Frame> read() = 0;
  /// Called from another thread when the stream stops. A source whose `read` can block must make it return.
  virtual void cancel() {}
  /// Tells it, between two reads, which pixels nobody will look at. It may ignore that.
  virtual void set_demand(const Demand& /*demand*/) {}
};

/// Takes results in frame order.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void write(const Result& result) = 0;
  /// Completes the output. A sink destroyed without this leaves no file that looks whole.
  virtual void finish() = 0;
};

}  // namespace skerry
