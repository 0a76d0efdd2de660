#pragma once

#include <optional>

#include "io/ffmpeg/location.hpp"
#include "io/live/http.hpp"
#include "io/live/served_file.hpp"
#include "io/live/undecodable.hpp"
#include "skerry/error.hpp"

namespace skerry::io {

class DashSegments;

/// A part of the media could not be fetched. That says more than the timeout which may follow.
struct FetchError : Error {
  using Error::Error;
};

/// One opening of a URL, a camera or an SDP file by FFmpeg. Its errors leave it to the caller to name the input.
class Connection {
 public:
  Connection(Location location, const Options& options, std::shared_ptr<const Interrupt> interrupt);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  AVFormatContext& context() const { return *context_; }
  /// Whether its tracks are known without reading packets.
  bool states_tracks() const { return location_.kind == Location::Kind::camera; }
  /// Once its tracks are known: whether frames come at their own pace.
  bool live() const;
  /// Whether it is HLS or DASH.
  bool segmented() const { return dash_ != nullptr || is_format("hls"); }
  void select(const AVStream& track);
  /// After `select`: null unless it is a recording in one file.
  FileBytes* file() { return file_ ? &*file_ : nullptr; }
  /// As `av_read_frame`. When its time is up, it still gives what FFmpeg had held back.
  int read(AVPacket& packet);

  /// Tells it of each frame that the selected track's packets gave, and then that there are no more. Both give the
  /// number of packets that have thereby turned out to hold no frame.
  std::int64_t received(const AVFrame& frame);
  std::int64_t drained() { return undecodable_.drained(); }
  /// Why parts of the media could not be fetched, since the last call.
  std::vector<std::string> take_failures();
  /// Whether a live playlist has said that no more will come. FFmpeg reports the same end for one that it has lost.
  bool announced_end() const;

 private:
  void open(const Options& options);
  const AVInputFormat* open_http(Options& options);
  void inspect(HttpBody& reply);
  bool is_format(std::string_view name) const { return context_->iformat->name == name; }
  bool is_interrupted() const;

  Location location_;
  std::shared_ptr<const Interrupt> interrupt_;
  std::optional<double> closing_deadline_;
  std::optional<HttpSession> http_;
  std::unique_ptr<HttpBody> reply_;
  std::optional<ServedFile> file_;
  std::unique_ptr<DashSegments> dash_;
  std::unique_ptr<ByteSource> mjpeg_;
  std::unique_ptr<AVFormatContext, Releaser<avformat_close_input>> context_;
  /// Whether the last HLS playlist was complete, and whether it was so from the start.
  bool playlist_has_ended_ = false;
  bool is_recording_ = false;
  const AVStream* selected_ = nullptr;
  std::int64_t packets_ = 0;
  UndecodableFrames undecodable_;
};

}
