// DASH, as one fragmented MP4 or WebM for FFmpeg. Its own reader makes requests that nobody can see: it verifies no
// certificate, skips a segment that fails, starts a live stream a minute late, and polls for more without a pause.
#pragma once

#include "io/live/dash_manifest.hpp"

namespace skerry::io {

class DashSegments : public ByteSource {
 public:
  DashSegments(HttpSession& session, std::string url, HttpBody& manifest);

  /// As the manifest first had it.
  bool live() const { return live_; }
  /// Whether the manifest has all segments by now.
  bool complete() const { return !track_.live; }
  double seconds() const { return track_.seconds; }
  int read(std::uint8_t* buffer, int size) override;

 private:
  void load(HttpBody& manifest);
  bool open_next();
  bool renew();

  HttpSession& session_;
  std::string url_;
  DashTrack track_;
  bool live_ = false;
  /// The `order` of the last segment that was asked for.
  std::int64_t last_ = INT64_MIN;
  std::unique_ptr<HttpBody> segment_;
  bool ended_ = false;
};

}
