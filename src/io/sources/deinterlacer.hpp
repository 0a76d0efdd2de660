#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "io/sources/decoded_frame.hpp"
#include "skerry/files.hpp"

struct AVFilterContext;
struct AVFilterGraph;

namespace skerry::io {

/// FFmpeg's bwdif. Each frame keeps its number, its time and its first field, and waits for the frame after it.
class Deinterlacer {
 public:
  explicit Deinterlacer(Deinterlace which) : which_(which) {}

  /// Takes as many frames from `decode` as it needs to give the next one.
  std::optional<DecodedFrame> next(const std::function<std::optional<DecodedFrame>()>& decode);

 private:
  void open(const AVFrame& like);
  void push(DecodedFrame frame);
  /// Lets the last frame through, and closes the filter.
  void flush();
  void collect();

  Deinterlace which_;
  std::shared_ptr<AVFilterGraph> graph_;
  AVFilterContext* source_ = nullptr;
  AVFilterContext* sink_ = nullptr;
  /// What the filter was opened for.
  Size size_;
  int layout_ = AV_PIX_FMT_NONE;
  std::int64_t pushed_ = 0;
  /// In order. Those that are still in the filter have no pixels.
  std::deque<DecodedFrame> frames_;
};

}
