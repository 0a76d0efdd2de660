#include "io/clips/coded_track.hpp"

#include <algorithm>

#include "io/ffmpeg/packet_inspector.hpp"
#include "io/sources/orientation_tags.hpp"

extern "C" {
#include <libavcodec/bsf.h>
}

namespace skerry::io {
namespace {

constexpr std::string_view cannot_copy = "cannot copy its video";

std::string new_header_of(const AVPacket& packet) {
  std::size_t size = 0;
  const std::uint8_t* header = av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
  return header == nullptr ? "" : std::string(header, header + size);
}

/// The parameter sets that cameras and broadcasts send with a key frame, or nothing.
std::string header_within(const AVPacket& key, const AVCodecParameters& codec) {
  if ((codec.codec_id != AV_CODEC_ID_H264 && codec.codec_id != AV_CODEC_ID_HEVC) || nal_length_bytes(codec) > 0)
    return "";
  AVBSFContext* filter = nullptr;
  check(av_bsf_alloc(av_bsf_get_by_name("extract_extradata"), &filter), cannot_copy);
  const std::unique_ptr<AVBSFContext, Releaser<av_bsf_free>> owner(filter);
  filter->par_in->codec_id = codec.codec_id;
  check(av_bsf_init(filter), cannot_copy);
  const PacketPtr packet(allocated(av_packet_clone(&key)));
  if (av_bsf_send_packet(filter, packet.get()) < 0 || av_bsf_receive_packet(filter, packet.get()) < 0) return "";
  return new_header_of(*packet);
}

}

CodedTrack::CodedTrack(const AVStream& track, double period)
    : aspect_(track.sample_aspect_ratio.num > 0 ? track.sample_aspect_ratio : track.codecpar->sample_aspect_ratio),
      orientation_(orientation_of(track).value_or(Orientation{})),
      period_(period) {
  check(avcodec_parameters_copy(codec_.get(), track.codecpar), cannot_copy);
}

CodedTrack::CodedTrack(const CodedTrack& other)
    : aspect_(other.aspect_), orientation_(other.orientation_), period_(other.period_), in_band_(other.in_band_) {
  check(avcodec_parameters_copy(codec_.get(), other.codec_.get()), cannot_copy);
}

std::string_view CodedTrack::header() const {
  return {reinterpret_cast<const char*>(codec_->extradata), static_cast<std::size_t>(codec_->extradata_size)};
}

void CodedTrack::describe(AVStream& track) const {
  check(avcodec_parameters_copy(track.codecpar, codec_.get()), cannot_copy);
  // A tag is its container's own. But Apple's players take HEVC only under this one.
  if (codec_->codec_tag != MKTAG('h', 'v', 'c', '1')) track.codecpar->codec_tag = 0;
  track.sample_aspect_ratio = track.codecpar->sample_aspect_ratio = aspect_;
  track.avg_frame_rate = av_d2q(1 / period_, 100'000);
  set_orientation(track, orientation_);
}

std::shared_ptr<const CodedTrack> CodedTrack::changed_by(const AVPacket& key, Size size) const {
  const std::string within = header_within(key, *codec_);
  const std::string stated = within.empty() ? new_header_of(key) : within;
  const bool new_header = !stated.empty() && stated != header();
  const bool new_size = size.width > 0 && size != Size{codec_->width, codec_->height};
  if (!new_header && !new_size && in_band_ == !within.empty()) return nullptr;

  const auto changed = std::make_shared<CodedTrack>(*this);
  AVCodecParameters& codec = *changed->codec_;
  changed->in_band_ = !within.empty();
  if (new_size) {
    codec.width = size.width;
    codec.height = size.height;
  }
  if (new_header) {
    av_freep(static_cast<void*>(&codec.extradata));
    codec.extradata = static_cast<std::uint8_t*>(allocated(av_mallocz(stated.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
    codec.extradata_size = static_cast<int>(stated.size());
    std::ranges::copy(stated, codec.extradata);
  }
  return changed;
}

bool CodedTrack::continues(const CodedTrack& first) const {
  const AVCodecParameters& other = first.codec();
  const bool brings_header = in_band_ && nal_length_bytes(other) == 0;
  return codec_->codec_id == other.codec_id && codec_->width == other.width && codec_->height == other.height &&
         codec_->video_delay <= other.video_delay && orientation_ == first.orientation_ &&
         (brings_header || header() == first.header());
}

std::shared_ptr<const AVPacket> copy_of(const AVPacket& packet) {
  PacketPtr copy(allocated(av_packet_alloc()));
  check(av_new_packet(copy.get(), packet.size), cannot_copy);
  check(av_packet_copy_props(copy.get(), &packet), cannot_copy);
  std::copy_n(packet.data, packet.size, copy->data);
  return copy;
}

}
