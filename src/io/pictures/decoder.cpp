// Chooses a picture's decoder by its first bytes.
#include "io/pictures/decoder.hpp"

#include <algorithm>
#include <array>

#include "io/ffmpeg/probe_name.hpp"

namespace skerry::io {
namespace {

using namespace std::string_view_literals;

constexpr auto signatures = std::to_array<std::pair<std::string_view, OpenDecoder>>({
    {"\xff\xd8\xff", open_jpeg},
    {"\x89PNG\r\n\x1a\n", open_png},
    {"II*\0"sv, open_tiff},
    {"MM\0*"sv, open_tiff},
    {"II+\0"sv, open_tiff},
    {"MM\0+"sv, open_tiff},
    {"GIF87a", open_gif},
    {"GIF89a", open_gif},
    {"\0\0\0\x0cjP  \r\n"sv, open_jpeg2000},
    {"\xff\x4f\xff\x51", open_jpeg2000},
    {"PF\n", open_pfm},
    {"Pf\n", open_pfm},
});

/// HEIC and AVIF share MP4's container. Its first box names a main brand, and then others that the file also fits.
OpenDecoder decoder_by_brand(std::string_view start) {
  const std::string_view brand = start.substr(8, 4);
  if (brand == "avif" || brand == "avis") return open_avif;
  if (!brand.starts_with("hei") && brand != "mif1" && brand != "mif2") return nullptr;
  return start.find("avif") != std::string_view::npos ? open_avif : open_heic;
}

/// As FFmpeg does, it looks at more and more of the file until a guess is good enough. Null if none is.
const AVInputFormat* ffmpeg_reader_for(const PictureBytes& bytes) {
  constexpr int most_bytes = 1 << 20;
  const std::string name = probe_name(bytes.extension());
  for (int wanted = 2048;; wanted *= 2) {
    std::string start = bytes.at(0, wanted);
    const auto size = static_cast<int>(start.size());
    start.append(AVPROBE_PADDING_SIZE, '\0');
    const AVProbeData data{name.c_str(), reinterpret_cast<std::uint8_t*>(start.data()), size};
    const bool last = wanted >= std::min<std::int64_t>(most_bytes, bytes.size());
    int score = last ? 0 : AVPROBE_SCORE_RETRY;
    if (const AVInputFormat* format = av_probe_input_format2(&data, 1, &score); format != nullptr || last)
      return format;
  }
}

/// What a camera has sent, one JPEG after another, may have been saved under any name.
bool is_video_of_jpegs(const PictureBytes& bytes) {
  if (bytes.extension() == ".jpg" || bytes.extension() == ".jpeg") return false;
  return ffmpeg_reader_for(bytes) == av_find_input_format("mjpeg");
}

}

bool reads_pictures(const AVInputFormat& format) {
  const std::string_view name = format.name;
  return name.starts_with("image2") || name.ends_with("_pipe");
}

OpenDecoder decoder_by_signature(std::string_view start) {
  for (const auto& [signature, decoder] : signatures)
    if (start.starts_with(signature)) return decoder;
  if (start.size() < 12) return nullptr;
  if (start.starts_with("RIFF") && start.substr(8, 4) == "WEBP") return open_webp;
  return start.substr(4, 4) == "ftyp" ? decoder_by_brand(start) : nullptr;
}

OpenDecoder decoder_for(const PictureBytes& bytes) {
  if (bytes.size() == 0 || is_mjpeg(bytes.extension())) return nullptr;
  if (const OpenDecoder decoder = decoder_by_signature(bytes.at(0, signature_bytes)))
    return decoder == open_jpeg && is_video_of_jpegs(bytes) ? nullptr : decoder;
  const AVInputFormat* format = ffmpeg_reader_for(bytes);
  return format != nullptr && reads_pictures(*format) ? open_with_ffmpeg : nullptr;
}

}
