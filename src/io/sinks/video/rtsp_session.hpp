#pragma once

#include "io/sinks/video/joinable_encoder.hpp"
#include "io/sinks/video/timeline.hpp"
#include "skerry/stream.hpp"

namespace skerry::io {

/// One connection to a relay, with an encoder of its own, so that it starts on a key frame. Its members block, and
/// throw the cause if the relay refuses, leaves or hangs. The cause may hold a secret of the URL.
class RtspSession {
 public:
  /// The first picture settles the appearance, and is not sent yet. `interrupt` ends any wait.
  RtspSession(const std::string& url, const SaveOptions& options, const Image& first, const FrameInfo& frame,
              Interrupt& interrupt);
  RtspSession(const RtspSession&) = delete;
  RtspSession& operator=(const RtspSession&) = delete;
  ~RtspSession();

  void send(const Image& picture, const FrameInfo& frame);

 private:
  void connect(const std::string& url);
  void check_reply(int status) const;

  Interrupt& interrupt_;
  JoinableEncoder encoder_;
  Timeline timeline_;
  std::unique_ptr<AVFormatContext, void (*)(AVFormatContext*)> context_{nullptr, avformat_free_context};
};

}
