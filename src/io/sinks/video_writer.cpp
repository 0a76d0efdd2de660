// Encodes frames as H.264, keeping the times, the colour tags and the sound of the file that they came from.
#include <cmath>
#include <filesystem>

#include "core/fail.hpp"
#include "io/ffmpeg/pixels.hpp"
#include "io/paths.hpp"
#include "io/sinks/picture.hpp"
#include "io/sinks/soundtrack.hpp"
#include "io/sinks/writers.hpp"
#include "io/sources/sources.hpp"

namespace skerry::io {
namespace {

constexpr int default_quality = 75;

/// Quality 100 is x264's rate factor 11, and 75 is 21.
std::string rate_factor(int quality) {
  return fmt::format("{:.1f}", 51 - (0.4 * (quality > 0 ? quality : default_quality)));
}

class VideoWriter : public Writer {
 public:
  VideoWriter(const std::string& path, const SaveOptions& options)
      : options_(options), rate_(options.source.rate > 0 ? options.source.rate : default_rate), muxer_(path) {}

  void write(const Data& data, double time) override {
    if (data.empty()) return;
    Image picture = picture_of(data);
    clear_log();
    if (!codec_) start(picture, time);
    // The scaler changes the matrix only by way of RGB.
    if (picture.format().planar() && picture.format().matrix != format_.matrix)
      picture = to_bgr_.convert(picture, PixelFormat::of(Color::bgr), picture.size());
    const FramePtr frame = frame_of(scaler_.convert(picture, format_, {codec_->width, codec_->height}));
    frame->pts = next_pts(time);
    encode(frame.get());
    if (sound_) sound_->write_until(seconds_of(frame->pts), origin_ - seconds_of(shift_));
    ++frames_;
  }

  void finish() override {
    if (!codec_) fail_without_value();
    encode(nullptr);
    if (sound_) {
      // The sound may go on after the last frame, but not after a run that was stopped early.
      const std::int64_t all = original_video_->nb_frames;
      sound_->write_until(all > 0 && frames_ >= all ? INFINITY : seconds_of(last_pts_ + duration_at(last_pts_)),
                          origin_ - seconds_of(shift_));
      sound_->finish();
    }
    muxer_.finish();
  }

  void keep_unfinished() override { muxer_.keep_unfinished(); }

 private:
  void start(const Image& first, double time) {
    open_original();
    origin_ = time;
    const bool whole = options_.source.start == 0;
    if (whole && original_video_ != nullptr && original_->context().start_time != AV_NOPTS_VALUE)
      origin_ = std::min(time, std::max(0.0, static_cast<double>(original_->context().start_time) / AV_TIME_BASE));
    if (original_video_ != nullptr) find_end(time);
    choose_format(first);
    open_codec(first.size());
    track_ = &muxer_.add_track(codec_->time_base);
    track_->sample_aspect_ratio = codec_->sample_aspect_ratio;
    check(avcodec_parameters_from_context(track_->codecpar, codec_.get()), "cannot encode it");
    AVStream* sound = original_video_ != nullptr ? original_->best_track(AVMEDIA_TYPE_AUDIO) : nullptr;
    if (sound != nullptr && !is_behind_seam(time) && avcodec_find_decoder(sound->codecpar->codec_id) != nullptr) {
      sound_.emplace(*original_, *sound, origin_, muxer_);
      if (!whole) sound_->skip_to_origin();
    }
    muxer_.start();
  }

  /// How far into the original a timestamp is, as far as the container says.
  double elapsed_at(double time) const {
    const std::int64_t first = original_video_->start_time;
    if (first == AV_NOPTS_VALUE) return options_.source.start;
    return time - (static_cast<double>(first) * av_q2d(original_video_->time_base));
  }

  /// Whether the part begins in a later one of several joined recordings, so that its times do not locate its sound.
  bool is_behind_seam(double first_time) const {
    return options_.source.start > 0 && elapsed_at(first_time) < options_.source.start - seam_seconds;
  }

  void find_end(double first_time) {
    double end = options_.source.end;
    // At a lower rate, the last frame would outlast the file too.
    if (const std::int64_t length = original_->context().duration;
        length > 0 && rate_ < original_->rate_of(*original_video_))
      end = std::min(end, static_cast<double>(length) / AV_TIME_BASE);
    end_ = first_time - origin_ + end - std::max(options_.source.start, elapsed_at(first_time));
  }

  void open_original() {
    const SourceInfo& source = options_.source;
    std::error_code ignored;
    if (source.single || is_list_file(source.path) || !std::filesystem::is_regular_file(source.path, ignored)) return;
    naming(source.path, [&] { original_.emplace(Location{.address = source.path}); });
    original_video_ = original_->best_track(AVMEDIA_TYPE_VIDEO);
  }

  void choose_format(const Image& first) {
    // H.264 has no 4:2:0 picture with an odd side.
    format_ = PixelFormat::of(first.width() % 2 == 0 && first.height() % 2 == 0 ? Color::i420 : Color::i444);
    if (first.format().planar()) {
      format_.matrix = first.format().matrix;
      format_.range = first.format().range;
    } else if (original_video_ != nullptr) {
      const AVCodecParameters& video = *original_video_->codecpar;
      format_.matrix = matrix_of(video.color_space);
      format_.range = range_of(video.color_range, static_cast<AVPixelFormat>(video.format));
    } else {
      format_.matrix = YuvMatrix::bt709;
    }
  }

  void open_codec(Size size) {
    const AVCodec* encoder = avcodec_find_encoder_by_name("libx264");
    if (encoder == nullptr) fail("this FFmpeg was built without x264; install one that has it, or save .png files");
    codec_.reset(allocated(avcodec_alloc_context3(encoder)));
    codec_->width = size.width;
    codec_->height = size.height;
    codec_->pix_fmt = ffmpeg_format(format_);
    codec_->colorspace = ffmpeg_matrix(format_.matrix);
    codec_->color_range = ffmpeg_range(format_.range);
    codec_->time_base = {1, 90'000};
    codec_->framerate = av_d2q(rate_, 100'000);
    codec_->thread_count = codec_threads(options_.threads);
    codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    // Reordered frames at an uneven rate give the file a wrong length.
    codec_->max_b_frames = 0;
    if (original_video_ != nullptr) follow_original(size);
    period_ = std::max(1LL, std::llround(1 / (rate_ * av_q2d(codec_->time_base))));
    std::map<std::string, std::string> settings{{"preset", "veryfast"}, {"crf", rate_factor(options_.quality)}};
    // The frames that x264 holds back are lost in a kill. By default they are a dozen, and one more for each thread.
    if (options_.source.live) settings["x264-params"] = "sliced-threads=1:sync-lookahead=0:rc-lookahead=4";
    Dictionary options(settings);
    check(avcodec_open2(codec_.get(), encoder, options.get()), "cannot encode it");
  }

  void follow_original(Size size) {
    const AVCodecParameters& video = *original_video_->codecpar;
    codec_->time_base = original_video_->time_base;
    codec_->color_primaries = video.color_primaries;
    codec_->color_trc = video.color_trc;
    if (video.color_space == AVCOL_SPC_BT470BG && format_.matrix == YuvMatrix::bt601)
      codec_->colorspace = video.color_space;
    // The shape of a pixel holds only while the picture keeps its size.
    const AVRational stated = original_video_->sample_aspect_ratio;
    const AVRational pixel = stated.num > 0 ? stated : video.sample_aspect_ratio;
    if (pixel.num <= 0) return;
    if (size == Size{video.width, video.height}) {
      codec_->sample_aspect_ratio = pixel;
    } else if (size == Size{video.height, video.width}) {
      codec_->sample_aspect_ratio = av_inv_q(pixel);
    }
  }

  /// Where time stands still or goes back, as among pictures or joined recordings, it goes on at the rate.
  std::int64_t next_pts(double time) {
    const double ticks = (time - origin_) / av_q2d(codec_->time_base);
    std::int64_t pts = std::isfinite(ticks) ? std::llround(ticks) + shift_ : last_pts_;
    if (frames_ > 0 && pts <= last_pts_) {
      // A video's stray timestamp must not move all later frames away from the sound.
      const bool stray = original_video_ != nullptr &&
                         (pts == last_pts_ || (time != last_time_ && seconds_of(last_pts_ - pts) < seam_seconds));
      if (!stray) shift_ += last_pts_ + period_ - pts;
      pts = last_pts_ + (stray ? 1 : period_);
    }
    last_time_ = time;
    last_pts_ = pts;
    return pts;
  }

  /// Of a last frame, which must not outlast the part that was asked for.
  std::int64_t duration_at(std::int64_t pts) const {
    const double left = (end_ - seconds_of(pts)) / av_q2d(codec_->time_base);
    return left > 0 && left < static_cast<double>(period_) ? std::max(1LL, std::llround(left)) : period_;
  }

  double seconds_of(std::int64_t pts) const { return static_cast<double>(pts) * av_q2d(codec_->time_base); }

  void encode(const AVFrame* frame) {
    check(avcodec_send_frame(codec_.get(), frame), "cannot encode it");
    for (;;) {
      const int status = avcodec_receive_packet(codec_.get(), packet_.get());
      if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
      check(status, "cannot encode it");
      packet_->duration = duration_at(packet_->pts);  // Only the last one's counts.
      muxer_.write(*packet_, codec_->time_base, *track_);
    }
  }

  SaveOptions options_;
  double rate_;
  Mp4Muxer muxer_;
  /// The file that the frames came from, opened again.
  std::optional<Demuxer> original_;
  AVStream* original_video_ = nullptr;
  std::optional<Soundtrack> sound_;

  PixelFormat format_;
  Scaler to_bgr_;
  Scaler scaler_;
  CodecPtr codec_;
  PacketPtr packet_{allocated(av_packet_alloc())};
  AVStream* track_ = nullptr;

  double origin_ = 0;
  /// In the saved video's own time.
  double end_ = INFINITY;
  double last_time_ = 0;
  std::int64_t frames_ = 0;
  /// In the codec's units of time.
  std::int64_t period_ = 1;
  std::int64_t shift_ = 0;
  std::int64_t last_pts_ = 0;
};

}

std::unique_ptr<Writer> video_writer(const std::string& path, const SaveOptions& options) {
  return std::make_unique<VideoWriter>(path, options);
}

}
