#include "io/live/connection.hpp"

#include "core/fail.hpp"
#include "io/ffmpeg/versions.hpp"
#include "io/live/certificates.hpp"
#include "io/live/dash.hpp"
#include "io/live/mjpeg.hpp"
#include "io/live/remote_only.hpp"
#include "io/live/v4l2.hpp"
#include "io/sources/picture_stream.hpp"
#include "io/sources/url.hpp"
#include "platform/authorities.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace skerry::io {
namespace {

/// The time to tell the server that we are leaving. A camera keeps a session that is not torn down, and has few.
constexpr double closing_seconds = 0.15;
constexpr std::string_view hls_signature = "#EXTM3U";

Options with_defaults(Options options, Location::Kind kind) {
  // What a remote playlist refers to must be remote too.
  options.try_emplace("protocol_whitelist",
                      kind == Location::Kind::sdp
                          ? "file,udp,rtp,srtp"
                          : "http,https,httpproxy,tcp,udp,rtp,srtp,tls,rtmp,rtmps,srt,crypto,data");
  if (!options.contains("rtsp_transport") && !options.try_emplace("rtsp_flags", "prefer_tcp").second)
    options["rtsp_transport"] = "tcp";
  options.try_emplace("allowed_media_types", "video");
  options.try_emplace("scan_all_pmts", "1");
  options.try_emplace("pattern_type", "none");
  // Counting frames to guess the rate would keep a live source waiting for a second or two.
  options.try_emplace("fpsprobesize", "0");
  return options;
}

}

Connection::Connection(Location location, const Options& options, std::shared_ptr<const Interrupt> interrupt)
    : location_(std::move(location)), interrupt_(std::move(interrupt)) {
  try {
    open(options);
  } catch (const Error&) {
    // FFmpeg only knows that it found nothing to read.
    const std::vector<std::string> failures = take_failures();
    if (failures.empty()) throw;
    throw FetchError(failures.front());
  }
}

Connection::~Connection() {
  // Only RTSP and RTMP have something to say.
  if (!http_) closing_deadline_ = steady_seconds() + closing_seconds;
}

bool Connection::is_interrupted() const {
  return closing_deadline_ ? steady_seconds() > *closing_deadline_ : interrupt_->due();
}

void Connection::open(const Options& options) {
  Options all = with_defaults(options, location_.kind);
  if (location_.remote_only) confine(all, location_.address);
  // The default differs between versions of FFmpeg.
  all.try_emplace("tls_verify", asks_to_verify(options) ? "1" : "0");
  if (asks_to_verify(options) && !options.contains("cafile"))
    if (const std::string file = system_authorities_file(); !file.empty()) all.try_emplace("ca_file", file);
  const AVInputFormat* format = nullptr;
  std::string url = location_.address;
  if (location_.kind == Location::Kind::camera) {
    format = v4l2_format();
  } else if (location_.kind == Location::Kind::sdp) {
    format = av_find_input_format("sdp");
    url = "file:" + url;
  } else if (scheme_of(url).starts_with("http")) {
    format = open_http(all);
  } else if (scheme_of(url) == "srt" && avio_find_protocol_name(url.c_str()) == nullptr) {
    refuse("this FFmpeg was built without SRT; use one that has it, as Skerry's wheel does");
  }

  Dictionary dictionary(all);
  AVFormatContext* context = allocated(avformat_alloc_context());
  context->interrupt_callback = {[](void* self) -> int { return static_cast<Connection*>(self)->is_interrupted(); },
                                 this};
  // V4L2 waits in a way that cannot be interrupted.
  if (location_.kind == Location::Kind::camera) context->flags |= AVFMT_FLAG_NONBLOCK;
  if (http_) {
    http_->serve(*context, [this](HttpBody& reply) { inspect(reply); });
    context->pb = reply_->stream();
    if (dash_) context->pb = dash_->stream();
    if (mjpeg_) context->pb = mjpeg_->stream();
  }
  // A manifest's name says nothing of what its segments hold.
  check(avformat_open_input(&context, dash_ ? "" : url.c_str(), format, dictionary.get()), "cannot open it");
  context_.reset(context);
  // FFmpeg knows this only of the first variant, which may be missing.
  is_recording_ = playlist_has_ended_;
  for (const auto& [key, value] : options)
    if (dictionary.contains(key) && key != "tls_verify")
      refuse("FFmpeg's {} reader has no option '{}'", context->iformat->name, key);
  // MPEG-TS may add a track at any time, so FFmpeg would watch a live one for five seconds before its first frame.
  if (is_format("mpegts") && !options.contains("analyzeduration")) context->max_analyze_duration = AV_TIME_BASE / 2;
  // The same goes for FLV and RTMP without sound, though their header has said which tracks are to come.
  constexpr int flv_has_video = 1;
  if (std::int64_t awaited = 0; av_opt_get_int(context, "missing_streams", AV_OPT_SEARCH_CHILDREN, &awaited) >= 0)
    if ((awaited & flv_has_video) != 0) context->ctx_flags &= ~AVFMTCTX_NOHEADER;
  if (dash_ && !dash_->live()) context->duration = static_cast<std::int64_t>(dash_->seconds() * AV_TIME_BASE);
}

/// Gives the format if the reply shows it, and leaves the options that are for FFmpeg's reader.
const AVInputFormat* Connection::open_http(Options& options) {
  Options lists = options;
  std::erase_if(lists, [](const auto& entry) { return !entry.first.starts_with("protocol_"); });
  // Some readers, such as `concat`, open URLs past the session. They must not do so unverified.
  if (asks_to_verify(options)) lists["protocol_blacklist"] += ",tls";
  reply_ = http_.emplace(options, interrupt_, location_).open(location_.address, options);
  options.merge(lists);
  file_.emplace(*reply_);

  constexpr std::size_t enough = 2048;
  const std::string_view start = reply_->peek(enough);
  if (start.starts_with(hls_signature)) {
    inspect(*reply_);
    // FFmpeg can keep a connection alive only if it made it. And a segment that it asks for early would fail early.
    options["http_persistent"] = "0";
    options["http_multiple"] = "0";
    return av_find_input_format("hls");
  }
  if (DashTrack::recognizes(start)) {
    dash_ = std::make_unique<DashSegments>(*http_, location_.address, *reply_);
    // These are options of FFmpeg's own reader.
    if (auto key = options.extract("cenc_decryption_key")) options["decryption_key"] = key.mapped();
    options.erase("allowed_extensions");
    return nullptr;
  }
  if (!MjpegParts::recognizes(reply_->content_type(), start)) return reader_of_pictures(start);
  mjpeg_ = std::make_unique<MjpegParts>(*reply_->stream());
  return av_find_input_format("mpjpeg");
}

void Connection::inspect(HttpBody& reply) {
  if (reply.peek(hls_signature.size()) == hls_signature)
    playlist_has_ended_ = reply.peek_all().find("\n#EXT-X-ENDLIST") != std::string_view::npos;
}

/// Only HTTP can serve a file at the reader's pace, and then it knows the file's length or size.
bool Connection::live() const {
  if (!http_ || is_format("sdp")) return true;
  if (dash_) return dash_->live();
  return context_->duration <= 0 && (is_format("hls") ? !is_recording_ : avio_size(reply_->stream()) <= 0);
}

void Connection::select(const AVStream& track) {
  selected_ = &track;
  if (live() || segmented() || mjpeg_) file_.reset();
}

bool Connection::announced_end() const { return dash_ ? dash_->complete() : playlist_has_ended_; }

int Connection::read(AVPacket& packet) {
  const bool camera = location_.kind == Location::Kind::camera;
  if (interrupt_->cancelled() || (camera && interrupt_->due())) return AVERROR_EXIT;
  const int status = av_read_frame(context_.get(), &packet);
  if (status == AVERROR(EAGAIN) && interrupt_->due()) return AVERROR_EXIT;
  if (status < 0) return status;
  if (camera) release_driver_buffer(packet);
  // A stop may have cut this packet short.
  if (interrupt_->cancelled()) return AVERROR_EXIT;
  if (selected_ == nullptr || packet.stream_index != selected_->index) return status;
  // These tell its packets apart. Its frames' times are those of their arrival.
  if (mjpeg_) packet.pts = packets_++;
  // A driver gives an empty packet for a frame that it spoilt, where a container would repeat the last.
  if (packet.size > 0 || camera) undecodable_.sent(packet);
  return status;
}

std::int64_t Connection::received(const AVFrame& frame) {
  return undecodable_.received(frame.pts, is_interlaced(frame) && selected_->codecpar->codec_id == AV_CODEC_ID_H264);
}

std::vector<std::string> Connection::take_failures() {
  return http_ ? http_->take_failures() : std::vector<std::string>();
}

}
