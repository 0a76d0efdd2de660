#include "io/ffmpeg/h264_references.hpp"

#include <algorithm>

namespace skerry::io {
namespace {

enum Nal : std::uint8_t { plain_slice = 1, idr_slice = 5, sps_unit = 7, pps_unit = 8 };
enum SliceType : std::uint8_t { p_slice = 0, b_slice = 1, i_slice = 2 };

constexpr unsigned spare_pps = 255;
constexpr unsigned longest_list = 32;
constexpr std::size_t longest_header = 1024;

void skip_scaling_list(BitReader& bits, int size) {
  for (int scale = 8; size > 0 && scale != 0 && !bits.failed(); --size) scale = (scale + bits.signed_number()) % 256;
}

}

struct H264References::Slice {
  unsigned modulo() const { return 1U << sps.frame_num_bits; }

  Sps sps;
  Pps pps;
  bool idr = false;
  bool is_reference = false;
  unsigned frame_num = 0;
  /// For each list: its length, which is 0 if the slice has none, and the frame numbers that are moved to its front.
  std::array<unsigned, 2> lengths{};
  std::array<std::vector<unsigned>, 2> moved;
  /// The frame numbers that it releases, unless it leaves that to the sliding window.
  std::optional<std::vector<unsigned>> releases;
  /// The parts of its header that a stand-in shares.
  std::string numbering;
  std::string marking;
};

void H264References::add_parameters(std::string_view unit) {
  const unsigned type = bits_at(unit, 3, 5);
  if (type != sps_unit && type != pps_unit) return;
  BitReader bits(unit.substr(1));
  if (type == sps_unit) return read_sps(bits);
  read_pps(bits);
}

/// 7.3.2.1.1
void H264References::read_sps(BitReader& bits) {
  constexpr std::array simple_profiles{66U, 77U, 88U};
  constexpr std::array high_profiles{100U, 110U, 122U, 244U};
  const unsigned profile = bits.bits(8);
  bits.bits(16);
  const unsigned id = bits.number(31);
  sps_.erase(id);
  Sps sps;
  if (std::ranges::count(high_profiles, profile) > 0) {
    const unsigned chroma_format = bits.number(3);
    if (chroma_format == 3 && bits.flag()) return;  // The planes are coded apart.
    sps.has_chroma = chroma_format != 0;
    bits.number();  // The bits of luma and chroma, and whether it is lossless.
    bits.number();
    bits.flag();
    const bool has_scaling_lists = bits.flag();
    for (int list = 0; has_scaling_lists && list < (chroma_format == 3 ? 12 : 8); ++list)
      if (bits.flag()) skip_scaling_list(bits, list < 6 ? 16 : 64);
  } else if (std::ranges::count(simple_profiles, profile) == 0) {
    return;
  }
  sps.frame_num_bits = bits.number(12) + 4;
  sps.order_type = bits.number(2);
  if (sps.order_type == 1) return;
  if (sps.order_type == 0) sps.order_bits = bits.number(12) + 4;
  sps.most_references = std::max(bits.number(16), 1U);
  bits.flag();  // Whether frame numbers may have gaps.
  sps.macroblocks = bits.number(4096) + 1;
  sps.macroblocks *= bits.number(4096) + 1;
  const bool progressive = bits.flag();
  if (progressive && !bits.failed()) sps_[id] = sps;
}

/// 7.3.2.2
void H264References::read_pps(BitReader& bits) {
  const unsigned id = bits.number(spare_pps);
  spare_taken_ |= id == spare_pps;
  pps_.erase(id);
  Pps pps{.sps = bits.number(31)};
  bits.flag();  // CABAC.
  pps.has_bottom_order = bits.flag();
  const bool has_slice_groups = bits.number() > 0;
  for (unsigned& length : pps.list_lengths) length = bits.number(longest_list - 1) + 1;
  pps.weights_p = bits.flag();
  pps.weights_b = bits.bits(2) == 1;
  for (int quantiser = 0; quantiser < 3; ++quantiser) bits.number();
  bits.bits(2);  // Deblocking, and constrained intra prediction.
  const bool has_redundant_slices = bits.flag();
  if (!has_slice_groups && !has_redundant_slices && !bits.failed()) pps_[id] = pps;
}

/// 7.3.3, as far as the marking.
std::optional<H264References::Slice> H264References::read_slice(std::string_view unit) const {
  BitReader bits(unit.substr(1, longest_header));
  bits.number();  // Its first macroblock.
  const unsigned type = bits.number(9) % 5;
  const auto pps = pps_.find(bits.number());
  if (type > i_slice || pps == pps_.end() || !sps_.contains(pps->second.sps)) return std::nullopt;
  Slice slice{.sps = sps_.at(pps->second.sps),
              .pps = pps->second,
              .idr = bits_at(unit, 3, 5) == idr_slice,
              .is_reference = bits_at(unit, 1, 2) != 0};
  const std::size_t numbering = bits.position();
  slice.frame_num = bits.bits(slice.sps.frame_num_bits);
  if (slice.idr) bits.number();
  bits.bits(slice.sps.order_bits);
  if (slice.sps.order_type == 0 && slice.pps.has_bottom_order) bits.number();
  slice.numbering = bits.bits_since(numbering);

  if (type == b_slice) bits.flag();  // Spatial or temporal direct prediction.
  const int lists = std::array{1, 2, 0}[type];
  const bool has_own_lengths = lists > 0 && bits.flag();
  for (int list = 0; list < lists; ++list)
    slice.lengths[list] = has_own_lengths ? bits.number(longest_list - 1) + 1 : slice.pps.list_lengths[list];
  for (int list = 0; list < lists; ++list) {
    if (!bits.flag()) continue;
    enum Move : std::uint8_t { earlier = 0, later = 1, end = 3 };
    unsigned frame_num = slice.frame_num;
    for (unsigned move = bits.number(); move != end; move = bits.number()) {
      if (move > later || slice.moved[list].size() == slice.lengths[list]) return std::nullopt;
      const unsigned step = bits.number() + 1;
      frame_num = (move == earlier ? frame_num - step : frame_num + step) % slice.modulo();
      slice.moved[list].push_back(frame_num);
    }
  }
  if ((type == p_slice && slice.pps.weights_p) || (type == b_slice && slice.pps.weights_b)) skip_weights(bits, slice);
  if ((slice.is_reference && !read_marking(bits, slice)) || bits.failed()) return std::nullopt;
  return slice;
}

/// 7.3.3.2
void H264References::skip_weights(BitReader& bits, const Slice& slice) {
  const auto skip = [&](int numbers) {
    for (; numbers > 0; --numbers) bits.number();
  };
  skip(slice.sps.has_chroma ? 2 : 1);
  for (unsigned entry = 0; entry < slice.lengths[0] + slice.lengths[1]; ++entry) {
    if (bits.flag()) skip(2);
    if (slice.sps.has_chroma && bits.flag()) skip(4);
  }
}

/// 7.3.3.3. False if it has to do with long-term references.
bool H264References::read_marking(BitReader& bits, Slice& slice) {
  if (slice.idr) return bits.bits(2) % 2 == 0;
  const std::size_t marking = bits.position();
  if (bits.flag()) {
    enum Operation : std::uint8_t { end = 0, release = 1 };
    slice.releases.emplace();
    for (unsigned operation = bits.number(); operation != end; operation = bits.number()) {
      if (operation != release) return false;
      slice.releases->push_back((slice.frame_num - bits.number() - 1) % slice.modulo());
    }
  }
  slice.marking = bits.bits_since(marking);
  return true;
}

/// 8.2.4.2
std::array<std::vector<H264References::Held>, 2> H264References::initial_lists(const Slice& slice,
                                                                               std::int64_t order) const {
  std::vector<Held> first(held_.rbegin(), held_.rend());
  if (slice.lengths[1] == 0) return {first, {}};
  // The nearest earlier frames and then the nearest later ones, and the other way round.
  std::vector<Held> second = first;
  const auto distance = [order](const Held& held) { return std::abs(held.order - order); };
  std::ranges::sort(first, {}, [&](const Held& held) { return std::pair(held.order > order, distance(held)); });
  std::ranges::sort(second, {}, [&](const Held& held) { return std::pair(held.order <= order, distance(held)); });
  if (second.size() > 1 && first[0].packet == second[0].packet) std::swap(second[0], second[1]);
  return {first, second};
}

/// 8.2.4.3. False if it names a frame that is not there.
bool H264References::add_used(const Slice& slice, std::int64_t order, References& references) const {
  const std::array<std::vector<Held>, 2> initial = initial_lists(slice, order);
  for (int list = 0; list < 2; ++list) {
    const std::vector<unsigned>& moved = slice.moved[list];
    for (const unsigned frame_num : moved)
      if (std::ranges::count(held_, frame_num, &Held::frame_num) != 1) return false;
    std::size_t room = slice.lengths[list] - moved.size();
    for (const Held& held : initial[list]) {
      const bool is_moved = std::ranges::count(moved, held.frame_num) > 0;
      if (is_moved || room > 0) references.used.push_back(held.packet);
      if (!is_moved && room > 0) --room;
    }
  }
  return true;
}

/// 8.2.5. False if the buffer would overflow.
bool H264References::mark(const Slice& slice, const Held& frame, References& references) {
  const bool slides = !slice.releases && held_.size() == slice.sps.most_references;
  const std::int64_t oldest = slides ? held_.front().packet : -1;
  std::erase_if(held_, [&](const Held& held) {
    const bool released = slice.idr || held.packet == oldest ||
                          (slice.releases && std::ranges::count(*slice.releases, held.frame_num) > 0);
    if (released) references.released.push_back(held.packet);
    return released;
  });
  held_.push_back(frame);
  return held_.size() <= slice.sps.most_references;
}

/// A parameter set for CAVLC, in which one number skips all macroblocks, and a P-slice without deblocking.
std::vector<std::string> H264References::stand_in_for(const Slice& slice) {
  const std::string zero = golomb(0);
  std::string pps = "01101000" + golomb(spare_pps) + golomb(slice.pps.sps);
  pps += slice.pps.has_bottom_order ? "01" : "00";
  pps += zero + zero + zero + "000";  // One slice group, lists of one frame, and no weights.
  pps += zero + zero + zero + "100";  // The usual quantisers, and each slice says whether it is deblocked.
  std::string skipped = "01000001" + zero + golomb(p_slice) + golomb(spare_pps) + slice.numbering;
  skipped += "00" + slice.marking;  // The list as it is.
  skipped += zero + golomb(1) + golomb(slice.sps.macroblocks);
  return {nal_unit_of(pps), nal_unit_of(skipped)};
}

void H264References::lose_track() {
  on_track_ = false;
  held_.clear();
}

References H264References::add_frame(std::span<const std::string_view> units, std::int64_t packet, std::int64_t order) {
  References references;
  std::optional<Slice> slice;
  for (const std::string_view unit : units) {
    add_parameters(unit);
    const unsigned type = bits_at(unit, 3, 5);
    if (type != plain_slice && type != idr_slice) continue;
    slice = read_slice(unit);
    const bool follows = slice && on_track_ && slice->frame_num == (held_.back().frame_num + 1) % slice->modulo();
    if (!slice || !(slice->idr || (follows && add_used(*slice, order, references)))) {
      const bool missing = slice && on_track_;
      lose_track();
      return {.missing = missing};
    }
  }
  if (!slice || !slice->is_reference) return references;
  on_track_ = true;
  if (!mark(*slice, {packet, order, slice->frame_num}, references)) {
    lose_track();
    return {};
  }
  if (!slice->idr && !spare_taken_) references.stand_in = stand_in_for(*slice);
  return references;
}

}
