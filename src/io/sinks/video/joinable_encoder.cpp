#include "io/sinks/video/joinable_encoder.hpp"

#include <algorithm>

#include "io/sources/sources.hpp"

namespace skerry::io {
namespace {

constexpr double key_frame_seconds = 1;

}

JoinableEncoder::JoinableEncoder(VideoCodec codec, const Image& first, const FrameTags* tags,
                                 const SaveOptions& options)
    : period_(1 / (options.source.rate > 0 ? options.source.rate : default_rate)),
      look_(appearance_of(first, options.source.single || is_picture_set(options.source.path) ? nullptr : tags, false)),
      fitter_(look_),
      encoder_(codec, look_, time_base, 1 / period_, options) {}

void JoinableEncoder::send(const Image& picture, double position) {
  const FramePtr fitted = fitter_.fit(picture);
  const bool is_key = position + (period_ / 2) >= key_due_;
  if (is_key) key_due_ = position + key_frame_seconds;
  fitted->pict_type = is_key ? AV_PICTURE_TYPE_I : AV_PICTURE_TYPE_NONE;
  last_pts_ = std::max<std::int64_t>(last_pts_ + 1, std::llround(position * time_base.den));
  encoder_.send(*fitted, last_pts_);
}

}
