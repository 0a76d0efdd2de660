#include "io/live/connection.hpp"

#include <dlfcn.h>

#include "core/fail.hpp"
#include "io/sources/url.hpp"

extern "C" {
#include <libavdevice/version.h>
}

namespace skerry::io {
namespace {

const AVInputFormat* camera_format() {
  static const AVInputFormat* const format = [] {
    void* library = dlopen("libavdevice.so." AV_STRINGIFY(LIBAVDEVICE_VERSION_MAJOR), RTLD_NOW);
    if (library == nullptr) fail("cameras need FFmpeg's libavdevice; install it ({})", dlerror());
    reinterpret_cast<void (*)()>(dlsym(library, "avdevice_register_all"))();
    return av_find_input_format("video4linux2");
  }();
  if (format == nullptr) fail("this FFmpeg was built without V4L2; install one that has it");
  return format;
}

}

Connection::Connection(const Location& location, const std::map<std::string, std::string>& options,
                       std::shared_ptr<const Interrupt> interrupt)
    : location_(location), interrupt_(std::move(interrupt)) {
  const bool camera = location.kind == Location::Kind::camera;
  const AVInputFormat* format = camera ? camera_format() : nullptr;
  std::map<std::string, std::string> all = options;
  // What a remote playlist refers to must be remote too.
  all.try_emplace("protocol_whitelist", "http,https,httpproxy,tcp,udp,rtp,srtp,tls,rtmp,rtmps,srt,crypto,data");
  all.try_emplace("rtsp_transport", "tcp");
  all.try_emplace("allowed_media_types", "video");
  all.try_emplace("scan_all_pmts", "1");
  all.try_emplace("pattern_type", "none");
  // Counting frames to guess the rate would keep a live source waiting for a second or two.
  all.try_emplace("fpsprobesize", "0");
  Dictionary dictionary(all);

  AVFormatContext* context = allocated(avformat_alloc_context());
  context->interrupt_callback = {[](void* due) -> int { return static_cast<const Interrupt*>(due)->due(); },
                                 const_cast<Interrupt*>(interrupt_.get())};
  // V4L2 waits in a way that cannot be interrupted.
  if (camera) context->flags |= AVFMT_FLAG_NONBLOCK;
  check(avformat_open_input(&context, location.address.c_str(), format, dictionary.get()), "cannot open it");
  context_.reset(context);
  for (const auto& [key, value] : options)
    if (dictionary.contains(key)) refuse("FFmpeg's {} reader has no option '{}'", context->iformat->name, key);
  // MPEG-TS may add a track at any time, so FFmpeg would watch a live one for five seconds before its first frame.
  if (std::string_view(context->iformat->name) == "mpegts" && !options.contains("analyzeduration"))
    context->max_analyze_duration = AV_TIME_BASE / 2;
}

/// Only HTTP can serve a file at the reader's pace, and then it knows the file's length or size.
bool Connection::live() const {
  if (!scheme_of(location_.address).starts_with("http")) return true;
  const bool playlist = std::string_view(context_->iformat->name) == "hls";
  return context_->duration <= 0 && (playlist || context_->pb == nullptr || avio_size(context_->pb) <= 0);
}

int Connection::read(AVPacket& packet) { return av_read_frame(context_.get(), &packet); }

}
