// Follows H.264's reference lists, to find the reference frames that only unwanted frames use.
//
// In a pyramid of B-frames, shown as P b B b P, the B is a reference, but often only for the two b beside it. It cannot
// be left out even so, since each reference moves the decoder's frame numbers and its buffer on. So it gets a stand-in:
// a frame with the same number, order count and marking, all of whose macroblocks are skipped.
//
// It knows progressive frames and short-term references. After anything else it knows nothing until the next IDR frame.
// Section numbers are those of ITU-T H.264.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "io/ffmpeg/bits.hpp"

namespace skerry::io {

/// Frames are named by the numbers of their packets.
struct References {
  /// Those in its lists, and those that no later frame can refer to, as is now certain.
  std::vector<std::int64_t> used;
  std::vector<std::int64_t> released;
  /// NAL units that can take its place if nothing needs its pixels, or none.
  std::vector<std::string> stand_in;
  /// A reference frame before it was lost. What the decoder makes up for that depends on all that it has decoded.
  bool missing = false;
};

class H264References {
 public:
  /// Passes over units that are no parameter sets.
  void add_parameters(std::string_view unit);
  /// The NAL units of the next frame, and its place in display order.
  References add_frame(std::span<const std::string_view> units, std::int64_t packet, std::int64_t order);
  /// For frames that it will not see.
  void lose_track();

 private:
  struct Sps {
    bool has_chroma = true;
    unsigned frame_num_bits = 0;
    unsigned order_type = 0;
    unsigned order_bits = 0;
    std::size_t most_references = 0;
    unsigned macroblocks = 0;
  };
  struct Pps {
    unsigned sps = 0;
    bool has_bottom_order = false;
    std::array<unsigned, 2> list_lengths{};
    bool weights_p = false;
    bool weights_b = false;
  };
  struct Held {
    std::int64_t packet = 0;
    std::int64_t order = 0;
    unsigned frame_num = 0;
  };
  struct Slice;

  void read_sps(BitReader& bits);
  void read_pps(BitReader& bits);
  std::optional<Slice> read_slice(std::string_view unit) const;
  static void skip_weights(BitReader& bits, const Slice& slice);
  static bool read_marking(BitReader& bits, Slice& slice);
  std::array<std::vector<Held>, 2> initial_lists(const Slice& slice, std::int64_t order) const;
  bool add_used(const Slice& slice, std::int64_t order, References& references) const;
  bool mark(const Slice& slice, const Held& frame, References& references);
  static std::vector<std::string> stand_in_for(const Slice& slice);

  /// Only those that it can follow.
  std::map<unsigned, Sps> sps_;
  std::map<unsigned, Pps> pps_;
  /// The stream itself uses the number of the stand-ins' parameter set.
  bool spare_taken_ = false;
  bool on_track_ = false;
  /// The decoder's references, oldest first.
  std::vector<Held> held_;
};

}
