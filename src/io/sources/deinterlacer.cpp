#include "io/sources/deinterlacer.hpp"

#include <algorithm>

#include "core/shared_library.hpp"
#include "io/ffmpeg/versions.hpp"

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

namespace skerry::io {
namespace {

constexpr std::string_view failure = "cannot deinterlace it";

const SharedLibrary& avfilter() {
  static const SharedLibrary library(SKERRY_LIBAVFILTER, "deinterlacing needs FFmpeg's libavfilter, so install it");
  return library;
}

#define AVFILTER(name) SKERRY_FUNCTION_IN(avfilter(), name)

}

std::optional<DecodedFrame> Deinterlacer::next(const std::function<std::optional<DecodedFrame>()>& decode) {
  while (frames_.empty() || !frames_.front().pixels) {
    std::optional<DecodedFrame> frame = decode();
    if (!frame && frames_.empty()) return std::nullopt;
    if (frame) {
      push(std::move(*frame));
    } else {
      flush();
    }
  }
  DecodedFrame frame = std::move(frames_.front());
  frames_.pop_front();
  return frame;
}

void Deinterlacer::push(DecodedFrame frame) {
  AVFrame& pixels = *frame.pixels;
  if (graph_ && (size_ != Size{pixels.width, pixels.height} || layout_ != pixels.format)) flush();
  if (graph_ || which_ == Deinterlace::always || is_interlaced(pixels)) {
    clear_log();
    if (!graph_) open(pixels);
    pixels.pts = pushed_++;
    check(AVFILTER(av_buffersrc_add_frame)(source_, &pixels), failure);
    frame.pixels.reset();
  }
  frames_.push_back(std::move(frame));
  if (graph_) collect();
}

void Deinterlacer::open(const AVFrame& like) {
  size_ = {like.width, like.height};
  layout_ = like.format;
  graph_.reset(allocated(AVFILTER(avfilter_graph_alloc)()),
               [](AVFilterGraph* graph) { AVFILTER(avfilter_graph_free)(&graph); });
  graph_->nb_threads = 1;
  const std::string chain =
      fmt::format("buffer=video_size={}x{}:pix_fmt={}:time_base=1/25,bwdif=mode=send_frame:deint={},buffersink",
                  like.width, like.height, like.format, which_ == Deinterlace::always ? "all" : "interlaced");
  check(AVFILTER(avfilter_graph_parse_ptr)(graph_.get(), chain.c_str(), nullptr, nullptr, nullptr), failure);
  const std::span filters(graph_->filters, graph_->nb_filters);
  source_ = filters.front();
  sink_ = filters.back();
  check(AVFILTER(avfilter_graph_config)(graph_.get(), nullptr), failure);
}

void Deinterlacer::collect() {
  for (DecodedFrame& frame : frames_) {
    if (frame.pixels) continue;
    FramePtr pixels(allocated(av_frame_alloc()));
    const int status = AVFILTER(av_buffersink_get_frame)(sink_, pixels.get());
    if (status == AVERROR(EAGAIN)) return;
    check(status, failure);
    frame.pixels = std::move(pixels);
  }
}

void Deinterlacer::flush() {
  check(AVFILTER(av_buffersrc_add_frame)(source_, nullptr), failure);
  collect();
  invariant(std::ranges::all_of(frames_, [](const DecodedFrame& frame) { return frame.pixels != nullptr; }));
  graph_.reset();
}

}
