// A PNG's frames. libpng knows no animation, so each frame of one is handed to it as a PNG of its own:
//
//   the file   IHDR acTL PLTE fcTL IDAT fcTL fdAT fdAT IEND
//   frame 1    IHDR      PLTE                IDAT IDAT IEND    with the size that its fcTL states
#include <algorithm>
#include <vector>

#include "core/packed.hpp"
#include "io/pictures/canvas.hpp"
#include "io/pictures/png.hpp"

extern "C" {
#include <libavutil/crc.h>
#include <libavutil/intreadwrite.h>
}

namespace skerry::io {
namespace {

constexpr std::size_t signature_size = 8;
/// For a frame that states no delay, as in FFmpeg.
constexpr double default_delay = 1.0 / 15;

/// Its length, its name, its content and a checksum.
struct Chunk {
  static constexpr std::size_t overhead = 12;
  std::string_view whole;

  std::string_view name() const { return whole.substr(4, 4); }
  std::string_view content() const { return whole.substr(8, whole.size() - overhead); }
  std::string_view verified() const {
    const std::uint8_t* data = unsigned_data(whole);
    const std::uint32_t sum = ~av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), ~0U, data + 4, whole.size() - 8);
    if (sum != AV_RB32(data + whole.size() - 4)) fail_damaged(fmt::format("{}: CRC error", name()));
    return content();
  }
};

/// Up to the end, or to where they break off.
std::vector<Chunk> chunks_of(std::string_view png) {
  std::vector<Chunk> chunks;
  for (png.remove_prefix(signature_size); png.size() >= Chunk::overhead;) {
    const std::size_t size = Chunk::overhead + AV_RB32(png.data());
    if (size > png.size() || png[4] == '\0' || png.substr(4, 4) == "IEND") break;
    chunks.push_back({png.substr(0, size)});
    png.remove_prefix(size);
  }
  return chunks;
}

void append_chunk(std::string& png, std::string_view name, std::string_view content) {
  png.append(4, '\0');
  AV_WB32(&png[png.size() - 4], content.size());
  png.append(name).append(content).append(4, '\0');
}

/// Where a frame lies, and how it comes and goes: the content of an fcTL.
struct Patch {
  enum class Disposal : std::uint8_t { stays, cleared, undone };

  explicit Patch(std::string_view control) {
    if (control.size() < 26) fail_damaged("a frame's header is too short");
    const char* data = control.data();
    number = AV_RB32(data);
    stated_size = control.substr(4, 8);
    size = checked_size(AV_RB32(data + 4), AV_RB32(data + 8));
    x = AV_RB32(data + 12);
    y = AV_RB32(data + 16);
    if (const int ticks = AV_RB16(data + 20), per_second = AV_RB16(data + 22); ticks > 0)
      delay = ticks / (per_second > 0 ? per_second : 100.0);
    disposal = static_cast<Disposal>(data[24]);
    blends = data[25] == 1;
  }

  std::uint32_t number;
  std::string_view stated_size;
  Size size;
  std::int64_t x;
  std::int64_t y;
  double delay = default_delay;
  Disposal disposal;
  bool blends;
};

class PngDecoder : public PictureDecoder {
 public:
  PngDecoder(std::string_view bytes, const DecodeOptions& options) : bytes_(bytes) {
    if (options.first_only) return;
    std::int64_t stated = 0;
    for (const Chunk& chunk : chunks_of(bytes)) {
      const std::string_view name = chunk.name();
      if (name == "fcTL") {
        frames_.push_back({chunk});
      } else if (name == "IDAT" || name == "fdAT") {
        has_poster_ = has_poster_ || frames_.empty();
        if (!frames_.empty()) frames_.back().push_back(chunk);
      } else if (name == "acTL" && chunk.content().size() >= 4 && !has_poster_) {
        stated = AV_RB32(chunk.verified().data());
      } else if (name == "IHDR" || name == "PLTE" || name == "tRNS" || name == "iCCP" || name == "eXIf") {
        shared_.push_back(chunk);
      }
    }
    if (stated == 0) return;
    count_ = std::min(stated, std::ssize(frames_) + 1) + (has_poster_ ? 1 : 0);
    rate_ = 1 / (frames_.empty() ? default_delay : Patch(frames_[0][0].content()).delay);
  }

  /// An animation's poster, a first picture that is no part of it, comes as a frame without duration.
  Picture decode(std::int64_t index) override {
    if (rate_ == 0 || (index == 0 && has_poster_)) return read_png(bytes_);
    index -= has_poster_ ? 1 : 0;
    if (index == std::ssize(frames_)) fail_damaged(fmt::format("the frames after {} are lost", index));
    const Patch patch(frames_[index][0].verified());
    if (patch.number != next_number_++) fail_damaged("a frame is missing");
    Picture picture = read_png(as_png(patch, std::span(frames_[index]).subspan(1)), false);
    picture.pixels = composed(patch, picture.pixels);
    picture.duration = patch.delay;
    return picture;
  }

 private:
  std::string as_png(const Patch& patch, std::span<const Chunk> data) {
    if (shared_.empty() || shared_[0].name() != "IHDR" || shared_[0].verified().size() < 8)
      fail_damaged("it has no header");
    std::string png(bytes_.substr(0, signature_size));
    append_chunk(png, "IHDR", std::string(patch.stated_size).append(shared_[0].content().substr(8)));
    for (const Chunk& chunk : std::span(shared_).subspan(1))
      append_chunk(png, chunk.name(), chunk.name() == "PLTE" ? chunk.verified() : chunk.content());
    for (const Chunk& chunk : data) {
      // An fdAT starts with its number in the sequence.
      std::string_view content = chunk.verified();
      if (chunk.name() == "fdAT") content.remove_prefix(std::min<std::size_t>(content.size(), 4));
      if (chunk.name() == "fdAT") ++next_number_;
      append_chunk(png, "IDAT", content);
    }
    append_chunk(png, "IEND", "");
    return png;
  }

  Image composed(const Patch& patch, const Image& pixels) {
    constexpr std::uint64_t clear = 0;
    const bool first = !canvas_;
    const char* header = shared_[0].content().data();
    if (first) fill(canvas_.emplace(pixels.format(), checked_size(AV_RB32(header), AV_RB32(header + 4))), &clear);
    if (patch.x + patch.size.width > canvas_->width() || patch.y + patch.size.height > canvas_->height())
      fail_damaged("a frame lies outside the picture");
    const Image ground = part_of(*canvas_, static_cast<int>(patch.x), static_cast<int>(patch.y), patch.size);
    const std::optional<Image> covered =
        patch.disposal == Patch::Disposal::undone ? std::optional(packed_copy(ground, {})) : std::nullopt;
    if (patch.blends && !first && pixels.format().channels % 2 == 0) {
      lay_over(pixels, ground);
    } else {
      pixels.copy_to(ground);
    }
    Image shown = packed_copy(*canvas_, {});
    if (covered) covered->copy_to(ground);
    if (patch.disposal == Patch::Disposal::cleared) fill(ground, &clear);
    return shown;
  }

  std::string_view bytes_;
  /// What all frames have in common, from the IHDR on.
  std::vector<Chunk> shared_;
  /// Each is its fcTL and its data.
  std::vector<std::vector<Chunk>> frames_;
  bool has_poster_ = false;
  std::uint32_t next_number_ = 0;
  std::optional<Image> canvas_;
};

}

std::unique_ptr<PictureDecoder> open_png(PictureBytes& bytes, const DecodeOptions& options) {
  return std::make_unique<PngDecoder>(bytes.all(), options);
}

}
