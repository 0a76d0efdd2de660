#include "io/sinks/video/video_format.hpp"

#include <algorithm>
#include <array>

#include "io/paths.hpp"

namespace skerry::io {
namespace {

bool is_among(const AVCodecParameters& sound, std::initializer_list<AVCodecID> codecs) {
  return std::ranges::count(codecs, sound.codec_id) > 0;
}

bool mp4_holds(const AVCodecParameters& sound) {
  constexpr int lowest_mp3_rate = 16000;
  if (sound.codec_id == AV_CODEC_ID_MP3) return sound.sample_rate >= lowest_mp3_rate;
  return is_among(sound, {AV_CODEC_ID_AAC, AV_CODEC_ID_AC3, AV_CODEC_ID_EAC3, AV_CODEC_ID_OPUS, AV_CODEC_ID_ALAC});
}

bool webm_holds(const AVCodecParameters& sound) { return is_among(sound, {AV_CODEC_ID_OPUS, AV_CODEC_ID_VORBIS}); }

bool matroska_holds(const AVCodecParameters& sound) {
  return mp4_holds(sound) || webm_holds(sound) ||
         is_among(sound, {AV_CODEC_ID_MP2, AV_CODEC_ID_MP3, AV_CODEC_ID_DTS, AV_CODEC_ID_FLAC, AV_CODEC_ID_PCM_S16LE,
                          AV_CODEC_ID_PCM_S24LE});
}

constexpr std::array formats = std::to_array<VideoFormat>({
    {".mp4", mp4_muxer, VideoCodec::h264, mp4_holds, aac, 90'000, true},
    {".mkv", matroska_muxer, VideoCodec::h264, matroska_holds, aac, 1000, false},
    {".webm", webm_muxer, VideoCodec::vp9, webm_holds, opus, 1000, false},
});

}

const VideoFormat* video_format_of(const std::string& path) {
  const auto* format = std::ranges::find(formats, extension_of(path), &VideoFormat::extension);
  return format != formats.end() ? format : nullptr;
}

}
