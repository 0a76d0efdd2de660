#include "io/ffmpeg/packet_inspector.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace skerry::io {
namespace {

using Units = std::vector<std::string_view>;

/// What follows each start code, 00 00 01.
Units split_at_start_codes(std::string_view bytes) {
  Units units;
  const auto find = [](std::string_view text) {
    const auto* found = static_cast<const char*>(memmem(text.data(), text.size(), "\0\0\1", 3));
    return found != nullptr ? static_cast<std::size_t>(found - text.data()) : text.size();
  };
  for (std::size_t next = find(bytes); next < bytes.size();) {
    bytes.remove_prefix(next + 3);
    next = find(bytes);
    units.push_back(bytes.substr(0, next));
  }
  return units;
}

/// None if their lengths do not add up.
Units nal_units(std::string_view bytes, std::size_t length_bytes) {
  if (length_bytes == 0) return split_at_start_codes(bytes);
  Units units;
  while (!bytes.empty()) {
    const std::size_t length = bits_at(bytes, 0, 8 * length_bytes);
    if (length == 0 || length_bytes + length > bytes.size()) return {};
    units.push_back(bytes.substr(length_bytes, length));
    bytes.remove_prefix(length_bytes + length);
  }
  return units;
}

/// The parameter sets in an H.264 track's header. MP4's form has a count, each after its length, and all that twice.
Units parameter_sets(std::string_view header) {
  if (byte_at(header, 0) != 1) return split_at_start_codes(header);
  Units units;
  std::size_t at = 5;
  for (const unsigned count_mask : {31U, 255U}) {
    for (unsigned count = byte_at(header, at++) & count_mask; count > 0 && at + 2 < header.size(); --count) {
      units.push_back(header.substr(at + 2, bits_at(header, 8 * at, 16)));
      at += 2 + units.back().size();
    }
  }
  return units;
}

/// The payload of the recovery point among the messages of an H.264 SEI unit, or nothing.
std::string recovery_point(std::string_view unit) {
  constexpr std::size_t recovery_type = 6;
  const std::string plain = unescaped(unit.substr(1));
  std::size_t at = 0;
  const auto number = [&] {
    std::size_t sum = 0;
    for (; byte_at(plain, at) == 255; ++at) sum += 255;
    return sum + byte_at(plain, at++);
  };
  while (at + 2 < plain.size()) {
    const std::size_t type = number();
    const std::size_t size = number();
    if (type == recovery_type && at < plain.size()) return plain.substr(at, size);
    at += size;
  }
  return {};
}

PacketRole key_or_not(bool key) { return {.key = key, .entry = key}; }

std::optional<PacketRole> vp8(std::string_view bytes) {
  PacketRole role = key_or_not(bits_at(bytes, 7) == 0);
  role.shown = bits_at(bytes, 3) == 1;
  return role;
}

std::optional<PacketRole> vp9(std::string_view bytes) {
  if (bits_at(bytes, 0, 2) != 2) return std::nullopt;
  const std::size_t after_profile = bits_at(bytes, 2, 2) == 3 ? 5 : 4;
  const bool repeats = bits_at(bytes, after_profile) == 1;
  const bool shown = repeats || bits_at(bytes, after_profile + 2) == 1;
  PacketRole role = key_or_not(!repeats && bits_at(bytes, after_profile + 1) == 0);
  // A superframe holds hidden frames, and then one that is shown.
  const bool superframe = (byte_at(bytes, bytes.size() - 1) & 0xe0U) == 0xc0;
  if (superframe && (shown || role.key)) return std::nullopt;
  role.shown = shown || superframe;
  return role;
}

}

bool is_intra_only(AVCodecID codec) {
  const AVCodecDescriptor* described = avcodec_descriptor_get(codec);
  // FFV1's frames may share the state of its entropy coder.
  return described != nullptr && (described->props & AV_CODEC_PROP_INTRA_ONLY) != 0 && codec != AV_CODEC_ID_FFV1;
}

std::size_t nal_length_bytes(const AVCodecParameters& track) {
  const std::string_view header(reinterpret_cast<const char*>(track.extradata), track.extradata_size);
  if ((track.codec_id != AV_CODEC_ID_H264 && track.codec_id != AV_CODEC_ID_HEVC) || byte_at(header, 0) != 1) return 0;
  return (byte_at(header, track.codec_id == AV_CODEC_ID_H264 ? 4 : 21) & 3U) + 1;
}

bool PacketInspector::knows(AVCodecID codec) {
  constexpr std::array known{
      AV_CODEC_ID_H264,  AV_CODEC_ID_HEVC,       AV_CODEC_ID_VP8,        AV_CODEC_ID_VP9,       AV_CODEC_ID_AV1,
      AV_CODEC_ID_MPEG4, AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MSMPEG4V2, AV_CODEC_ID_MSMPEG4V3};
  return std::ranges::count(known, codec) > 0 || is_intra_only(codec);
}

PacketInspector::PacketInspector(const AVCodecParameters& track)
    : context_(allocated(avcodec_alloc_context3(nullptr))) {
  check(avcodec_parameters_to_context(context_.get(), &track), "cannot decode it");
  if (track.codec_id != AV_CODEC_ID_H264 && track.codec_id != AV_CODEC_ID_HEVC) return;
  parser_.reset(av_parser_init(track.codec_id));
  if (parser_) parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
  const std::string_view header(reinterpret_cast<const char*>(track.extradata), track.extradata_size);
  length_bytes_ = nal_length_bytes(track);
  if (track.codec_id != AV_CODEC_ID_H264) return;
  references_.emplace();
  for (const std::string_view unit : parameter_sets(header)) references_->add_parameters(unit);
}

void PacketInspector::note_jump() {
  previous_.reset();
  if (references_) references_->lose_track();
}

PacketPtr PacketInspector::stand_in(const AVPacket& original, const References& references) const {
  std::string bytes;
  for (const std::string& unit : references.stand_in) {
    if (length_bytes_ == 0) bytes.append("\0\0\0\1", 4);
    for (std::size_t place = length_bytes_; place-- > 0;) bytes += static_cast<char>(unit.size() >> (8 * place));
    bytes += unit;
  }
  PacketPtr packet(allocated(av_packet_alloc()));
  check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "cannot decode it");
  check(av_packet_copy_props(packet.get(), &original), "cannot decode it");
  std::ranges::copy(bytes, packet->data);
  return packet;
}

std::optional<PacketRole> PacketInspector::inspect(const AVPacket& packet, std::int64_t number) {
  number_ = number;
  if (av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr) references_.reset();
  if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0) return std::nullopt;
  if ((packet.flags & AV_PKT_FLAG_DISCARD) != 0 && context_->codec_id == AV_CODEC_ID_AV1) return std::nullopt;
  parameters_.clear();
  has_all_parameters_ = false;
  std::optional<PacketRole> role = by_codec({reinterpret_cast<const char*>(packet.data), std::size_t(packet.size)});
  if (!role) return std::nullopt;
  for (const AVPacketSideDataType kind : {AV_PKT_DATA_NEW_EXTRADATA, AV_PKT_DATA_PALETTE, AV_PKT_DATA_PARAM_CHANGE})
    if (std::size_t size = 0; const std::uint8_t* data = av_packet_get_side_data(&packet, kind, &size))
      parameters_.append(data, data + size);
  role->new_parameters = !parameters_.empty() && parameters_ != last_parameters_;
  if (role->new_parameters) last_parameters_ = parameters_;
  role->self_contained = has_all_parameters_ || last_parameters_.empty();

  if (!role->order || packet.pts == AV_NOPTS_VALUE) return role;
  // A stream that was put into a container without its timestamps has them in the order of decoding. An edit list may
  // go anywhere at a key frame.
  const bool agrees = !previous_ || (*role->order > previous_->order) == (packet.pts > previous_->pts) ||
                      (role->entry && (packet.flags & AV_PKT_FLAG_DISCARD) != 0 && *role->order > previous_->order);
  previous_ = {*role->order, packet.pts};
  return agrees ? role : std::nullopt;
}

std::optional<PacketRole> PacketInspector::by_codec(std::string_view bytes) {
  switch (context_->codec_id) {
    case AV_CODEC_ID_H264:
      return parser_ ? h264(bytes) : std::nullopt;
    case AV_CODEC_ID_HEVC:
      return parser_ ? hevc(bytes) : std::nullopt;
    case AV_CODEC_ID_VP8:
      return vp8(bytes);
    case AV_CODEC_ID_VP9:
      return vp9(bytes);
    case AV_CODEC_ID_AV1:
      return av1(bytes);
    case AV_CODEC_ID_MPEG1VIDEO:
    case AV_CODEC_ID_MPEG2VIDEO:
      return mpeg2(bytes);
    case AV_CODEC_ID_MPEG4:
      return mpeg4(bytes);
    case AV_CODEC_ID_MSMPEG4V2:
    case AV_CODEC_ID_MSMPEG4V3:
      return key_or_not(bits_at(bytes, 0, 2) == 0);
    default:
      return key_or_not(true);
  }
}

/// From the picture order count of H.264 and HEVC, which FFmpeg's parser works out.
std::int64_t PacketInspector::counted_order(std::string_view bytes, bool restarts) {
  std::uint8_t* whole = nullptr;
  int size = 0;
  av_parser_parse2(parser_.get(), context_.get(), &whole, &size, reinterpret_cast<const std::uint8_t*>(bytes.data()),
                   static_cast<int>(bytes.size()), AV_NOPTS_VALUE, AV_NOPTS_VALUE, -1);
  if (restarts) ++sequences_;
  return (sequences_ << 32) + parser_->output_picture_number;
}

/// In MPEG-1, 2 and 4, the B-frames that follow a frame are shown before it.
std::int64_t PacketInspector::order_by_type(bool is_b_frame) {
  if (is_b_frame) return ((sequences_ - 1) << 32) + ++b_frames_;
  b_frames_ = 0;
  return ++sequences_ << 32;
}

std::optional<PacketRole> PacketInspector::h264(std::string_view bytes) {
  enum Nal : std::uint8_t { slice = 1, idr_slice = 5, sei = 6, sps = 7, pps = 8 };
  PacketRole role;
  int pictures = 0;
  bool idr = false;
  std::string recovery;
  const Units units = nal_units(bytes, length_bytes_);
  for (const std::string_view unit : units) {
    const unsigned type = bits_at(unit, 3, 5);
    if (bits_at(unit, 0) == 1) return std::nullopt;
    if (type == sps || type == pps) parameters_ += unit;
    has_all_parameters_ |= type == sps;
    if (type == sei && recovery.empty()) recovery = recovery_point(unit);
    if (type != slice && type != idr_slice) continue;
    // A slice that begins at macroblock 0.
    pictures += static_cast<int>(bits_at(unit, 8));
    idr = type == idr_slice;
    role.disposable = bits_at(unit, 1, 2) == 0;
  }
  role.order = counted_order(bytes, idr);
  if (references_) role.references = references_->add_frame(units, number_, *role.order);
  if (role.references.missing) return std::nullopt;
  if (pictures != 1 || parser_->picture_structure != AV_PICTURE_STRUCTURE_FRAME) return std::nullopt;
  // A recovery point says whether the picture is whole at once, whether it is exact, and whether a splice broke it.
  role.key = idr || bits_at(recovery, 0) == 1;
  role.entry = idr || (bits_at(recovery, 0, 3) == 0b110 && parser_->pict_type == AV_PICTURE_TYPE_I);
  return role;
}

std::optional<PacketRole> PacketInspector::hevc(std::string_view bytes) {
  enum Nal : std::uint8_t { bla = 16, idr = 19, cra = 21, vps = 32, sps = 33, pps = 34, eos = 36, eob = 37 };
  int pictures = 0;
  std::string_view first;
  for (const std::string_view unit : nal_units(bytes, length_bytes_)) {
    const unsigned type = bits_at(unit, 1, 6);
    // After the end of a sequence and at a splice, the decoder throws pictures away.
    if (bits_at(unit, 0) == 1 || type == eos || type == eob || (type >= bla && type < idr)) return std::nullopt;
    if (const unsigned layer = bits_at(unit, 7, 6); layer > 0) continue;
    if (type >= vps && type <= pps) parameters_ += unit;
    has_all_parameters_ |= type == sps;
    if (type > cra || bits_at(unit, 16) == 0) continue;
    ++pictures;
    first = unit;
  }
  const unsigned type = bits_at(first, 1, 6);
  const bool is_idr = type >= idr && type < cra;
  const bool discards_earlier = is_idr && bits_at(first, 17) == 1;
  // A picture that its own temporal layer does not refer to may still serve a higher one.
  const int layer = static_cast<int>(bits_at(first, 13, 3));
  if (pictures != 1 || discards_earlier || (layer > top_layer_ && found_disposable_)) return std::nullopt;
  top_layer_ = std::max(top_layer_, layer);
  PacketRole role = key_or_not(type >= idr);
  role.disposable = type < bla && type % 2 == 0 && layer == top_layer_;
  found_disposable_ |= role.disposable;
  role.order = counted_order(bytes, is_idr);
  return role;
}

std::optional<PacketRole> PacketInspector::mpeg2(std::string_view bytes) {
  enum Code : std::uint8_t { picture = 0, sequence = 0xb3, extension = 0xb5 };
  enum Type : std::uint8_t { i_frame = 1, b_frame = 3 };
  constexpr unsigned matrices_extension = 3;
  int pictures = 0;
  unsigned type = 0;
  bool sets_matrices = false;
  for (const std::string_view unit : split_at_start_codes(bytes)) {
    const unsigned code = byte_at(unit, 0);
    if (code == sequence) parameters_ += unit;
    sets_matrices |= code == extension && bits_at(unit, 8, 4) == matrices_extension;
    if (code != picture) continue;
    ++pictures;
    type = bits_at(unit, 18, 3);
  }
  if (pictures != 1 || type < i_frame || type > b_frame) return std::nullopt;
  has_all_parameters_ = !parameters_.empty();
  return PacketRole{.key = type == i_frame,
                    .entry = type == i_frame && has_all_parameters_,
                    .disposable = type == b_frame && !sets_matrices,
                    .order = order_by_type(type == b_frame)};
}

std::optional<PacketRole> PacketInspector::mpeg4(std::string_view bytes) {
  enum Code : std::uint8_t { first_layer = 0x20, last_layer = 0x2f, picture = 0xb6 };
  enum Type : std::uint8_t { i_frame = 0, b_frame = 2 };
  /// A picture that is marked as not coded gives no frame, and has no more than its time.
  constexpr std::size_t not_coded_bytes = 5;
  Units pictures;
  for (const std::string_view unit : split_at_start_codes(bytes)) {
    const unsigned code = byte_at(unit, 0);
    if (code >= first_layer && code <= last_layer) parameters_ += unit;
    if (code == picture) pictures.push_back(unit);
  }
  if (pictures.size() != 1 || pictures[0].size() <= not_coded_bytes) return std::nullopt;
  has_all_parameters_ = !parameters_.empty();
  const unsigned type = bits_at(pictures[0], 8, 2);
  PacketRole role = key_or_not(type == i_frame);
  role.disposable = type == b_frame;
  role.order = order_by_type(type == b_frame);
  return role;
}

std::optional<PacketRole> PacketInspector::av1(std::string_view bytes) {
  enum Obu : std::uint8_t { sequence_header = 1, frame_header = 3, frame = 6 };
  int shown = 0;
  bool key = false;
  while (!bytes.empty()) {
    const unsigned type = bits_at(bytes, 1, 4);
    // One with an extension belongs to a layer, and one without a size is the last.
    if (bits_at(bytes, 0) == 1 || bits_at(bytes, 5, 2) != 0b01) return std::nullopt;
    std::size_t at = 1;
    std::size_t size = 0;
    for (bool more = true; more && at < 6; ++at) {
      size |= std::size_t{byte_at(bytes, at) & 127U} << (7 * (at - 1));
      more = byte_at(bytes, at) > 127;
    }
    if (at + size > bytes.size()) return std::nullopt;
    const std::string_view unit = bytes.substr(at, size);
    bytes.remove_prefix(at + size);
    if (type == sequence_header) parameters_ += unit;
    if (type != frame_header && type != frame) continue;
    const bool is_shown = bits_at(unit, 0) == 1 || bits_at(unit, 3) == 1;
    const bool is_key = bits_at(unit, 0, 3) == 0;
    if (is_key && !is_shown) return std::nullopt;
    key |= is_key;
    shown += is_shown ? 1 : 0;
  }
  if (shown != 1) return std::nullopt;
  has_all_parameters_ = !parameters_.empty();
  return PacketRole{.key = key, .entry = key && has_all_parameters_};
}

}
