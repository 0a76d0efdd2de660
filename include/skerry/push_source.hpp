#pragma once

#include <memory>
#include <string>

#include "skerry/io.hpp"

namespace SKERRY_API skerry {

/// A source of frames that the application pushes, from any thread.
class PushSource : public Source {
 public:
  /// A stream drops frames of a `live` source when it falls behind, and makes the pusher of any other wait.
  explicit PushSource(std::string name = "pushed", bool live = false);
  ~PushSource() override;

  /// `time` is in seconds. An image or tensor without an owner is copied, so its memory is the caller's again at once.
  /// Returns false, and takes nothing, after `close` or once the stream has stopped.
  bool push(Data data, double time);
  /// Ends the source after the frames that were pushed.
  void close();

  SourceInfo info() const override;
  std::optional<Frame> read() override;
  void cancel() override;

 private:
  struct Queue;
  std::unique_ptr<Queue> queue_;
};

}
