#include "io/sinks/video/rtsp_session.hpp"

#include <cmath>

#include "core/fail.hpp"

namespace skerry::io {
namespace {

/// How long the relay may take to accept the stream, and then each frame; and to hear that we are leaving.
constexpr double patience_seconds = 5;
constexpr double closing_seconds = 0.15;

double time_of(const FrameInfo& frame) { return std::isfinite(frame.time) ? frame.time : 0; }

}

RtspSession::RtspSession(const std::string& url, const SaveOptions& options, const Image& first, const FrameInfo& frame,
                         Interrupt& interrupt)
    : interrupt_(interrupt),
      encoder_(VideoCodec::h264_low_latency, first, frame.tags.get(), options),
      timeline_({.origin = time_of(frame), .period = encoder_.period()}, ClockJumps(true, "", encoder_.period())) {
  connect(url);
}

void RtspSession::connect(const std::string& url) {
  clear_log();
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, nullptr, "rtsp", url.c_str()), "cannot use RTSP");
  context_.reset(context);
  context->interrupt_callback = {[](void* interrupt) -> int { return static_cast<Interrupt*>(interrupt)->due(); },
                                 &interrupt_};
  AVStream& track = *allocated(avformat_new_stream(context, nullptr));
  track.time_base = JoinableEncoder::time_base;
  encoder_.describe(track);
  Dictionary options(std::map<std::string, std::string>{{"rtsp_transport", "tcp"}});
  interrupt_.set_deadline(patience_seconds);
  if (const int status = avformat_write_header(context, options.get()); status < 0) check_reply(status);
}

RtspSession::~RtspSession() {
  interrupt_.set_deadline(closing_seconds);
  // This closes the connection too.
  av_write_trailer(context_.get());
}

/// FFmpeg takes a write that was interrupted for a success.
void RtspSession::check_reply(int status) const {
  if (interrupt_.due()) fail("it has taken nothing for {:g} s", patience_seconds);
  if (status == AVERROR(EPIPE)) fail("it has closed the connection");
  // Its log would add only a URL of its own making.
  if (status == AVERROR(ECONNREFUSED)) clear_log();
  if (status < 0) fail("{}", cause_of(status));
}

void RtspSession::send(const Image& picture, const FrameInfo& frame) {
  clear_log();
  const Timeline::Stamp stamp{time_of(frame), frame.utc};
  encoder_.send(picture, timeline_.advance(stamp, timeline_.step_to(stamp, nullptr)));
  while (AVPacket* packet = encoder_.receive()) {
    av_packet_rescale_ts(packet, JoinableEncoder::time_base, context_->streams[0]->time_base);
    interrupt_.set_deadline(patience_seconds);
    check_reply(av_write_frame(context_.get(), packet));
  }
}

}
