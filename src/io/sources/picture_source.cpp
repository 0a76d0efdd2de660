// A picture's file as a source: one frame, its pages, or the chosen frames of its animation.
#include "io/sources/picture_source.hpp"

#include <atomic>
#include <cmath>

#include "io/ffmpeg/pixels.hpp"
#include "io/frame_tags.hpp"
#include "io/paths.hpp"
#include "io/pictures/depth_and_alpha.hpp"
#include "io/pictures/loss_notes.hpp"
#include "io/sources/frame_selector.hpp"
#include "io/sources/tone_map.hpp"

namespace skerry::io {
namespace {

/// As a frame of HDR video would be. Its profile describes it no longer.
Picture tone_mapped(const Picture& hdr) {
  const Image& stored = hdr.pixels;
  const bool alpha = stored.format().channels == 4;
  const PixelFormat yuv{.color = Color::i444, .dtype = DType::u16, .matrix = YuvMatrix::bt2020};
  const Image sdr = io::tone_mapped(Scaler().convert(stored, yuv, stored.size()), hdr.transfer, hdr.primaries);
  const Image pixels = Scaler().convert(sdr, PixelFormat::of(alpha ? Color::bgra : Color::bgr), sdr.size());
  const bool deep = stored.format().dtype == DType::u16;
  for (int y = 0; alpha && y < pixels.height(); ++y)
    for (int i = 3; i < 4 * pixels.width(); i += 4)
      pixels.row(y)[i] = deep ? stored.row<std::uint16_t>(y)[i] >> 8U : stored.row(y)[i];
  return {pixels, hdr.orientation};
}

class PictureSource : public Source {
 public:
  PictureSource(std::string path, std::unique_ptr<PictureBytes> bytes, OpenDecoder open, OpenOptions options,
                bool first_only)
      : path_(std::move(path)), options_(std::move(options)), bytes_(std::move(bytes)), selector_({}) {
    options_.note = LossNotes().said_once(options_.note);
    DecodeOptions decoding{first_only, options_.upright, codec_threads(options_.threads)};
    if (options_.shrink_jpegs) decoding.shrink_factor = [this](Size size) { return demand_.shrink_factor(size); };
    // Wherever in the file the damage lies, it is the error of the first frame.
    try {
      decoder_ = open(*bytes_, decoding);
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
    if (decoder_ && !first_only) {
      count_ = decoder_->count();
      rate_ = decoder_->rate();
    }
    info_ = {.name = path_, .single = count_ == 1 && rate_ == 0, .rate = rate_, .frames = count_, .path = path_};
    if (rate_ > 0) {
      selector_ = FrameSelector(options_);
      info_ = selector_.applied_to(info_);
    } else if (count_ > 1 && (options_.start > 0 || std::isfinite(options_.end) || options_.rate > 0)) {
      refuse("its {} pages have no times, so `start`, `end` and `rate` cannot choose among them; `frames` can", count_);
    }
  }

  SourceInfo info() const override { return info_; }

  std::optional<Frame> read() override {
    if (!bytes_ || cancelled_) return std::nullopt;
    try {
      if (failure_) std::rethrow_exception(failure_);
      std::optional<Frame> frame = rate_ > 0 ? next_chosen() : next_page();
      if (!frame || next_ == count_) close();
      return frame;
    } catch (...) {
      close();
      rethrow_within(path_);
    }
  }

  void cancel() override { cancelled_ = true; }
  void set_demand(const Demand& demand) override { demand_ = demand; }

 private:
  void close() {
    decoder_.reset();
    bytes_.reset();
  }

  /// As in a folder, the pages after a broken one go on.
  Frame next_page() {
    try {
      const Picture picture = decoder_->decode(next_++);
      Frame frame = frame_of(picture, options_, path_);
      if (picture.shrunk) frame.shrinkable = shrinkable(picture);
      return frame;
    } catch (const Error&) {
      if (count_ == 1) throw;
      return {.error = within(fmt::format("{}, page {}", path_, next_), std::current_exception())};
    }
  }

  std::optional<Frame> next_chosen() {
    using Choice = FrameSelector::Choice;
    while (next_ < count_ && !cancelled_) {
      const double time = rounded_time(elapsed_);
      const Choice choice = selector_.next(time, true);
      if (choice == Choice::end) break;
      const Picture picture = decoder_->decode(next_++);
      elapsed_ += picture.duration;
      if (choice == Choice::leave_out) continue;
      Frame frame = frame_of(picture, options_, path_);
      frame.time = time;
      if (selector_.is_partial()) frame.index = next_ - 1;
      gave_any_ = true;
      return frame;
    }
    if (!gave_any_ && !cancelled_) selector_.fail_empty();
    return std::nullopt;
  }

  std::shared_ptr<const Shrinkable> shrinkable(const Picture& picture) const {
    auto [full, factor] = *picture.shrunk;
    if (options_.upright && picture.orientation.transpose) std::swap(full.width, full.height);
    const auto again = [path = path_, options = options_, index = next_ - 1](const Demand& demand) {
      const std::shared_ptr<Source> source = picture_source(path, options, index == 0);
      // Without a `shrinkable`, the frame shows that the file has been replaced.
      if (!source) return Frame{};
      source->set_demand(demand);
      for (std::int64_t page = 0; page < index; ++page) source->read();
      return source->read().value_or(Frame{});
    };
    return std::make_shared<Shrinkable>(Shrinkable{full, factor, again});
  }

  std::string path_;
  OpenOptions options_;
  /// Both are dropped at the end.
  std::unique_ptr<PictureBytes> bytes_;
  std::unique_ptr<PictureDecoder> decoder_;
  std::exception_ptr failure_;
  std::int64_t count_ = 1;
  double rate_ = 0;
  SourceInfo info_;
  FrameSelector selector_;
  Demand demand_;

  std::int64_t next_ = 0;
  double elapsed_ = 0;
  bool gave_any_ = false;
  std::atomic<bool> cancelled_ = false;
};

}

bool is_picture_file(const std::string& path) { return decoder_for(*PictureBytes::of_file(path)) != nullptr; }

std::shared_ptr<Source> picture_source(const std::string& path, const OpenOptions& options, bool first_only) {
  return naming(path, [&]() -> std::shared_ptr<Source> {
    std::unique_ptr<PictureBytes> bytes = PictureBytes::of_file(path);
    const OpenDecoder open = decoder_for(*bytes);
    if (open == nullptr) return nullptr;
    return std::make_shared<PictureSource>(path, std::move(bytes), open, options, first_only);
  });
}

Frame frame_of(const Picture& picture, const OpenOptions& options, std::string_view name) {
  if (is_hdr(picture.transfer) && options.tone_map && options.depth == Depth::u8)
    return frame_of(tone_mapped(picture), options, name);
  Image image = with_depth_and_alpha(picture, options, name);
  const auto tags = std::make_shared<FrameTags>();
  tags->icc_profile = picture.icc_profile;
  if (image.format().planar()) {
    tags->matrix = AVCOL_SPC_BT470BG;
    tags->range = AVCOL_RANGE_JPEG;
    tags->chroma_location = AVCHROMA_LOC_CENTER;
  } else {
    tags->matrix = AVCOL_SPC_RGB;
  }
  if (!options.upright) tags->orientation = picture.orientation;
  const Orientation turn = options.upright ? picture.orientation : Orientation{};
  if (PixelFormat whole = image.format(); !can_reorient(whole, image.size(), turn)) {
    whole.color = Color::i444;
    image = Scaler().convert(image, whole, image.size());
  }
  image = reoriented(image, turn);
  tags->size = image.size();
  return {.data = image, .tags = tags};
}

double rounded_time(double seconds) { return std::round(seconds * 1e6) / 1e6; }

}
