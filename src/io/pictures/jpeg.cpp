// JPEG and MPO, by libjpeg-turbo. The usual kinds come as YUV planes, which the fused kernels convert as they sample.
#include <algorithm>
#include <vector>

#include "core/buffer_pool.hpp"
#include "io/pictures/colors.hpp"
#include "io/pictures/exif.hpp"
#include "io/pictures/libjpeg.hpp"

namespace skerry::io {
namespace {

using namespace std::string_view_literals;

/// JPEG that is lossless, has 12 bits, or is JPEG-LS.
struct UnusualJpeg : Error {
  using Error::Error;
};

[[noreturn]] void on_error(j_common_ptr codec) {
  constexpr int jpeg_ls = 0xf7;
  const int code = codec->err->msg_code;
  if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED ||
      (code == JERR_UNKNOWN_MARKER && codec->err->msg_parm.i[0] == jpeg_ls))
    throw UnusualJpeg(fmt::format("it is damaged ({})", last_jpeg_message(codec)));
  fail_damaged(last_jpeg_message(codec));
}

/// libjpeg only warns where it makes pixels up. A missing end mark or stray bytes cost none.
void on_message(j_common_ptr codec, int level) {
  const int code = codec->err->msg_code;
  if (level >= 0) return;
  if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
    fail_damaged(last_jpeg_message(codec));
  // With arithmetic coding, libjpeg cannot tell that it has run out of data.
  if (code == JWRN_JPEG_EOF && reinterpret_cast<j_decompress_ptr>(codec)->arith_code != 0)
    fail_damaged(last_jpeg_message(codec));
}

/// The side of a block as it is decoded: 8, or less in a picture that is shrunk.
int block_side(const jpeg_component_info& component) {
#if JPEG_LIB_VERSION >= 70
  return component.DCT_v_scaled_size;
#else
  return component.DCT_scaled_size;
#endif
}

/// In place, from the top left.
void halve(const Plane& plane, Size half) {
  for (int y = 0; y < half.height; ++y) {
    auto* const target = reinterpret_cast<std::uint8_t*>(plane.data + (y * plane.stride));
    const std::uint8_t* upper = target + (y * plane.stride);
    const std::uint8_t* lower = upper + plane.stride;
    for (int x = 0; x < half.width; ++x, upper += 2, lower += 2)
      target[x] = (upper[0] + upper[1] + lower[0] + lower[1] + 2) / 4;
  }
}

/// One JPEG, whose header has been read.
class Jpeg {
 public:
  explicit Jpeg(std::string_view bytes) : bytes_(bytes), closer_(&codec_, LIBJPEG(jpeg_destroy_decompress)) {
    codec_.err = LIBJPEG(jpeg_std_error)(&errors_);
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    LIBJPEG(jpeg_CreateDecompress)(&codec_, JPEG_LIB_VERSION, sizeof codec_);
    LIBJPEG(jpeg_mem_src)(&codec_, unsigned_data(bytes), bytes.size());
    for (const int marker : {JPEG_APP0 + 1, JPEG_APP0 + 2}) LIBJPEG(jpeg_save_markers)(&codec_, marker, 0xffff);
    LIBJPEG(jpeg_read_header)(&codec_, TRUE);
    size_ = checked_size(codec_.image_width, codec_.image_height);
    if (codec_.data_precision != 8) throw UnusualJpeg("it is a JPEG of more than 8 bits");
  }

  bool is_like(const Jpeg& other) const {
    return size_ == other.size_ && codec_.num_components == other.codec_.num_components;
  }

  /// What follows `prefix` in the first of the application's segments that starts so.
  std::string_view segment(std::string_view prefix) const {
    for (const jpeg_marker_struct* marker = codec_.marker_list; marker != nullptr; marker = marker->next)
      if (const std::string_view text = as_text(marker->data, marker->data_length); text.starts_with(prefix))
        return text.substr(prefix.size());
    return {};
  }

  Picture decode(const DecodeOptions& options) {
    const std::optional<Color> planes = planar_color();
    std::optional<std::pair<Size, int>> shrunk;
    if (options.shrink_factor && (planes || codec_.num_components == 1)) {
      shrunk = {size_, options.shrink_factor(size_)};
      codec_.scale_num = 1;
      codec_.scale_denom = shrunk->second;
    }
    codec_.raw_data_out = static_cast<boolean>(planes.has_value());
    if (!planes && codec_.out_color_space == JCS_RGB) codec_.out_color_space = JCS_EXT_BGR;
    start();
    return {.pixels = planes ? read_planes(*planes) : read_rows(),
            .orientation = orientation_in_exif(segment(exif_prefix)),
            .icc_profile = icc_profile(),
            .shrunk = shrunk};
  }

 private:
  std::span<const jpeg_component_info> components() const {
    return {codec_.comp_info, static_cast<std::size_t>(codec_.num_components)};
  }
  Size output_size() const { return {static_cast<int>(codec_.output_width), static_cast<int>(codec_.output_height)}; }

  std::optional<Color> planar_color() const {
    if (codec_.jpeg_color_space != JCS_YCbCr) return std::nullopt;
    const auto chroma_is = [&](int across, int down) {
      return std::ranges::all_of(components().subspan(1), [&](const jpeg_component_info& chroma) {
        return chroma.h_samp_factor * across == codec_.comp_info->h_samp_factor &&
               chroma.v_samp_factor * down == codec_.comp_info->v_samp_factor;
      });
    };
    if (chroma_is(2, 2)) return Color::i420;
    if (chroma_is(2, 1)) return Color::i422;
    return chroma_is(1, 1) ? std::optional(Color::i444) : std::nullopt;
  }

  bool has_all_coefficients() const {
    return std::ranges::all_of(components(), [&](const jpeg_component_info& component) {
      if (codec_.coef_bits == nullptr) return component.quant_table != nullptr;
      return std::ranges::count(codec_.coef_bits[component.component_index], 0) == DCTSIZE2;
    });
  }

  /// Of several scans, it reads just those that make the picture whole, since anything may follow them.
  void start() {
    // Each scan may take as long as the whole picture. Encoders write about ten.
    constexpr int most_scans = 500;
    codec_.buffered_image = LIBJPEG(jpeg_has_multiple_scans)(&codec_);
    LIBJPEG(jpeg_start_decompress)(&codec_);
    if (codec_.buffered_image == 0) return;
    for (int status = 0; status != JPEG_SCAN_COMPLETED || !has_all_coefficients();) {
      if (codec_.input_scan_number > most_scans) fail_damaged("it has too many scans");
      status = LIBJPEG(jpeg_consume_input)(&codec_);
      if (status != JPEG_REACHED_EOI) continue;
      // An encoder may leave the finest scans out. But at the end of the bytes, libjpeg supplies an end mark of its
      // own.
      const auto* next = reinterpret_cast<const char*>(codec_.src->next_input_byte);
      if (std::less()(next, bytes_.data()) || std::less()(bytes_.data() + bytes_.size(), next))
        fail_damaged("its last scans are missing");
      break;
    }
    LIBJPEG(jpeg_start_output)(&codec_, codec_.input_scan_number);
  }

  /// libjpeg writes whole blocks, so each plane has room for those at its edges.
  Image read_planes(Color color) {
    constexpr int alignment = 64;
    std::array<Plane, 3> planes;
    std::array<std::ptrdiff_t, 3> band_rows{};
    std::array<std::ptrdiff_t, 4> offsets{};
    for (int i = 0; i < 3; ++i) {
      const jpeg_component_info& component = components()[i];
      band_rows[i] = component.v_samp_factor * block_side(component);
      planes[i].stride = ((component.width_in_blocks * block_side(component) / alignment) + 1) * alignment;
      offsets[i + 1] = offsets[i] + (planes[i].stride * band_rows[i] * codec_.total_iMCU_rows);
    }
    const std::shared_ptr<std::byte> memory = allocate(offsets[3]);
    for (int i = 0; i < 3; ++i) planes[i].data = memory.get() + offsets[i];
    std::array<std::array<JSAMPROW, std::size_t{MAX_SAMP_FACTOR} * DCTSIZE>, 3> rows{};
    std::array<JSAMPARRAY, 3> bands{rows[0].data(), rows[1].data(), rows[2].data()};
    for (std::ptrdiff_t band = 0; band < codec_.total_iMCU_rows; ++band) {
      for (int i = 0; i < 3; ++i)
        for (int y = 0; y < band_rows[i]; ++y)
          rows[i][y] = reinterpret_cast<JSAMPROW>(planes[i].data + (((band * band_rows[i]) + y) * planes[i].stride));
      LIBJPEG(jpeg_read_raw_data)(&codec_, bands.data(), band_rows[0]);
    }
    PixelFormat format = PixelFormat::of(color);
    format.range = YuvRange::full;
    // libjpeg shrinks the chroma of 4:2:0 one step less than the luma. Another format would need another plan.
    for (int i = 1; i < 3; ++i)
      if (block_side(components()[i]) > block_side(components()[0]))
        halve(planes[i], format.plane_size(i, output_size()));
    return Image::view(format, output_size(), planes, memory);
  }

  Image read_rows() {
    const int channels = codec_.output_components;
    if (codec_.out_color_space == JCS_UNKNOWN) fail("it is a JPEG of {} channels, which are no colours", channels);
    Image image(channels == 3 ? PixelFormat::of(Color::bgr) : PixelFormat::plain(channels, DType::u8), output_size());
    while (codec_.output_scanline < codec_.output_height) {
      JSAMPROW row = image.row(static_cast<int>(codec_.output_scanline));
      LIBJPEG(jpeg_read_scanlines)(&codec_, &row, 1);
    }
    return channels == 4 ? bgr_of_cmyk(image, true) : image;
  }

  std::string icc_profile() {
    JOCTET* data = nullptr;
    unsigned size = 0;
    if (LIBJPEG(jpeg_read_icc_profile)(&codec_, &data, &size) == 0) return {};
    const std::unique_ptr<void, void (*)(void*)> owner(data, std::free);
    return std::string(as_text(data, size));
  }

  std::string_view bytes_;
  jpeg_error_mgr errors_{};
  jpeg_decompress_struct codec_{};
  std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> closer_;
  Size size_;
};

class JpegDecoder : public PictureDecoder {
 public:
  JpegDecoder(PictureBytes& bytes, DecodeOptions options)
      : bytes_(bytes.all()), options_(std::move(options)), first_(bytes_) {
    if (!options_.first_only) find_views(bytes.extension() == ".mpo");
    count_ += std::ssize(views_);
  }

  Picture decode(std::int64_t index) override {
    return index == 0 ? first_.decode(options_) : Jpeg(views_[index - 1]).decode(options_);
  }

 private:
  /// Cameras and phones also list previews, gain maps and depth maps, and such a photo must stay one picture.
  void find_views(bool named_mpo) {
    constexpr int view = 2;
    const std::string_view index = first_.segment("MPF\0"sv);
    if (index.empty() || first_.segment("http://ns.adobe.com/xap/1.0/").find("hdrgm:") != std::string_view::npos)
      return;
    for (const auto& [kind, offset] : pictures_in_index(index)) {
      const std::string_view other = bytes_.substr(std::min(bytes_.find(index) + offset, bytes_.size()));
      if (offset > 0 && (kind == view || (kind == 0 && (named_mpo || is_like_first(other))))) views_.push_back(other);
    }
  }

  /// An editor may have left the index, and dropped what it lists.
  bool is_like_first(std::string_view other) const {
    try {
      return Jpeg(other).is_like(first_);
    } catch (const Error&) {
      return false;
    }
  }

  std::string_view bytes_;
  DecodeOptions options_;
  Jpeg first_;
  std::vector<std::string_view> views_;
};

}

std::unique_ptr<PictureDecoder> open_jpeg(PictureBytes& bytes, const DecodeOptions& options) {
  try {
    return std::make_unique<JpegDecoder>(bytes, options);
  } catch (const UnusualJpeg&) {
    return open_with_ffmpeg(bytes, options);
  }
}

}
