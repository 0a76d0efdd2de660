// Keeps from the decoder the packets that no chosen frame depends on, and still knows each frame's number and time.
//
// It reads packets ahead of the decoder, and ranks them by their timestamps, which gives the frames that a full run
// would. A group is the packets from one random access point (I) up to the next. To get frame 6 alone:
//
//   packets, in the order of the file   I0  P3  b1  b2  | I4  P7  b5  b6  P9  b8  | I10
//   sent to the decoder                                   I4  P7      b6
//
// Nothing refers to a `b`. After the last packet that a group needs comes a gap, at which the decoder is drained and
// flushed. In an open group, the leading frames are shown before their I, and need the group before it too. An H.264
// frame that only unwanted `b`s refer to is replaced by a cheap stand-in; see `h264_references.hpp`.
//
// All this rests on each packet giving one frame, in the order of the timestamps. At the first sign of anything else it
// gives up and passes every packet. If it had left some out by then it is `lost`, and the caller must decode again.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "io/ffmpeg/demuxer.hpp"
#include "io/ffmpeg/packet_inspector.hpp"
#include "io/sources/frame_selector.hpp"

namespace skerry::io {

/// A frame that a full run would give.
struct ExpectedFrame {
  /// Its packet's place among those of the track.
  std::int64_t packet = 0;
  std::int64_t pts = 0;
  std::int64_t index = 0;
  double time = 0;
  bool key = false;
  /// A new decoder that starts at its packet gives it first, and then what a full run gives.
  bool restartable = false;
};

class PacketSkipper {
 public:
  using TimeOf = std::function<double(std::int64_t index, std::int64_t pts)>;
  enum class Next : std::uint8_t { packet, gap, end };

  PacketSkipper(Demuxer& demuxer, const AVStream& track, TimeOf time_of);

  /// For the decoder.
  Next next_packet(AVPacket& packet);

  /// Only decoding shows which frames come before the first whole group. Tell it of each, until it returns true: then
  /// this one was the first that it expects, and is popped already.
  bool synchronize(std::int64_t index, std::int64_t pts);
  /// From now on it sends only what `selector` will need, whose next frame is `front`.
  void foresee(const FrameSelector& selector);
  /// The next frame. Nothing at the end, or once it has given up.
  std::optional<ExpectedFrame> front();
  /// Moves on from that frame, and returns whether the decoder gives it.
  bool pop();

  void give_up();
  bool has_given_up() const { return given_up_; }
  bool lost() const { return given_up_ && has_skipped_; }

 private:
  enum class Fate : std::uint8_t { open, decoded, skipped };
  /// It is `unknown` while only later packets can tell.
  enum class Need : std::uint8_t { unknown, nothing, stand_in, all };
  struct Coded {
    /// Whether `wanted` is final.
    bool is_decided() const { return rank || !role.shown; }

    PacketPtr packet;
    PacketRole role;
    std::int64_t number = 0;
    std::int64_t pts = 0;
    std::int64_t group = 0;
    bool leading = false;
    /// Its place among the frames that are expected, once that is certain.
    std::optional<std::int64_t> rank;
    bool wanted = false;
    Fate fate = Fate::open;
    /// While a stand-in may take its place: the disposable frames that use it, and whether those are all.
    std::vector<std::shared_ptr<Coded>> users;
    bool released = false;
    /// It uses a frame that was replaced by a stand-in.
    bool spoiled = false;
  };
  using CodedPtr = std::shared_ptr<Coded>;

  void read_packet();
  bool place(const CodedPtr& coded);
  void note_references(const CodedPtr& coded);
  void rank_next();
  void rank_all();
  void consult_forecast(Coded& coded);
  void want(Coded& coded);
  bool jump_ahead(AVPacket& packet);
  void advance();
  Need need_of(const Coded& coded) const;
  Need need_of_reference(const Coded& coded) const;
  bool holds_too_much() const;
  void settle_first(Need need);
  ExpectedFrame frame_of(const Coded& coded) const;

  Demuxer& demuxer_;
  const AVStream& track_;
  TimeOf time_of_;
  PacketInspector inspector_;
  /// How many packets may come before one in the file, and be shown after it.
  std::size_t reorder_depth_;

  /// A packet waits in `open_` for its fate, and then in `outbox_`, where null is a gap. Meanwhile its frame waits in
  /// `unranked_`, by its timestamp, and then in `expected_`.
  std::deque<CodedPtr> open_;
  std::int64_t open_bytes_ = 0;
  /// Those of them that have a stand-in, by their numbers.
  std::map<std::int64_t, CodedPtr> replaceable_;
  std::deque<PacketPtr> outbox_;
  std::map<std::int64_t, CodedPtr> unranked_;
  std::deque<CodedPtr> expected_;

  std::int64_t packets_ = 0;
  bool ended_ = false;
  /// The packet that began the newest group. Group 0 has none.
  CodedPtr entry_;
  std::int64_t ranked_ = 0;
  std::optional<std::int64_t> last_ranked_pts_;
  /// The number of the frame of rank 0.
  std::int64_t first_index_ = 0;

  std::optional<FrameSelector> forecast_;
  /// For each group, the last of its packets that a wanted frame needs.
  std::map<std::int64_t, std::int64_t> last_needed_;
  /// No frame that is still to be ranked needs a group before this one.
  std::int64_t first_useful_group_ = 0;
  /// The newest group of which a reference frame was skipped, and the newest that came after such a one.
  std::int64_t broken_group_ = -1;
  std::int64_t resumed_group_ = -1;
  bool in_gap_ = false;
  bool has_skipped_ = false;
  bool given_up_ = false;
};

}
