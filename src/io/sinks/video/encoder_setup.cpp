#include "io/sinks/video/encoder_setup.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"

namespace skerry::io {
namespace {

using Options = std::map<std::string, std::string>;

/// Quality 100 is the rate factor 11, and 75 is 21.
double rate_factor(int quality) { return 51 - (0.4 * quality); }

Options x264(int quality, bool live, AVFieldOrder fields) {
  std::vector<std::string> params;
  // The frames that x264 holds back are lost in a kill. By default they are a dozen, and one more for each thread.
  if (live) params = {"sliced-threads=1", "sync-lookahead=0", "rc-lookahead=4"};
  // From the frames alone it learns their order too late, and marks the first of them as top field first.
  if (fields == AV_FIELD_BB) params.emplace_back("bff=1");
  return {{"preset", "veryfast"},
          {"crf", fmt::format("{:.1f}", rate_factor(quality))},
          {"x264-params", fmt::to_string(fmt::join(params, ":"))}};
}

/// Holds no frame back, and lets a viewer join at any key frame that the caller asks for.
Options x264_low_latency(int quality, AVFieldOrder fields) {
  Options options = x264(quality, false, fields);
  options["tune"] = "zerolatency";
  options["forced-idr"] = "1";
  return options;
}

/// It has no rate factor, so its quantiser is held at one value. It never holds a frame back.
Options openh264(int quality, Size size) {
  constexpr std::int64_t most_blocks = 36'864;
  const auto blocks = [](std::int64_t side) { return (side + 15) / 16; };
  if (std::min(size.width, size.height) < 16 || blocks(size.width) * blocks(size.height) > most_blocks)
    fail(
        "OpenH264, this build's encoder, takes sides from 16 and up to 4096x2304 pixels in all, and not {}x{}; "
        "resize it, or save .webm",
        size.width, size.height);
  const std::string quantiser = std::to_string(std::lround(rate_factor(quality)) + 2);
  return {{"qmin", quantiser}, {"qmax", quantiser}, {"profile", "high"}, {"coder", "cabac"}, {"g", "250"}};
}

/// Quality 100 is the level 13, and 75 is 26. Only the mode for real time keeps up with a pipeline.
Options vp9(int quality) {
  return {{"crf", std::to_string(63 - (quality / 2))},
          {"b", "0"},
          {"deadline", "realtime"},
          {"cpu-used", "8"},
          {"lag-in-frames", "0"},
          {"row-mt", "1"}};
}

const AVCodec* find_encoder(const char* name, const char* missing) {
  const AVCodec* encoder = avcodec_find_encoder_by_name(name);
  if (encoder == nullptr)
    fail("this FFmpeg was built without {}; install one that has it, or save .png files", missing);
  return encoder;
}

}  // namespace

EncoderSetup encoder_setup(VideoCodec codec, int quality, bool live, const Appearance& look) {
  if (codec == VideoCodec::vp9) return {find_encoder("libvpx-vp9", "libvpx-vp9"), vp9(quality)};
  if (const AVCodec* encoder = avcodec_find_encoder_by_name("libx264"))
    return {encoder,
            codec == VideoCodec::h264 ? x264(quality, live, look.fields) : x264_low_latency(quality, look.fields)};
  return {find_encoder("libopenh264", "libx264 or libopenh264"), openh264(quality, look.coded_size())};
}

}  // namespace skerry::io
