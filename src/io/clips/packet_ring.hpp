// Holds the packets that a clip needs or may yet need, and cuts the clips from them. Three threads meet here: one adds
// packets, one tells which frames were events, and one writes. Either of the first two may be ahead of the other.
//
// Packets are kept in groups of pictures, each from a key frame (K) to the next. With 2 s before and after:
//
//   seconds   0 . . . . 5 . . . . 10. . . . 15
//   groups    K . . K . . K . . K . . K . . K
//   events              ^   ^           ^
//   clips           [-----------]
//                               [-----------]
//
// A group stays while it is within reach of a clip that is not written yet, of a frame whose result is still to come,
// or of the newest frame.
#pragma once

#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "io/clips/coded_track.hpp"
#include "skerry/stream.hpp"

namespace skerry::io {

class PacketRing {
 public:
  /// An event this long after a clip's first begins another, in seconds.
  static constexpr double longest_extension = 300;

  struct Clip {
    /// Of its first event.
    FrameInfo frame;
    std::string path;
    /// Whether the bound on bytes has cost it some of the seconds before, or a later part.
    bool starts_late = false;
    bool has_hole = false;
  };

  PacketRing(double before, double after) : before_(before), after_(after) {}

  /// A live source never waits for the writer, and its clips also end by the wall's clock.
  void set_live(bool live);

  /// In the order of decoding.
  void add(TimedPacket packet);
  /// The frame at this position has gone into the pipeline, and may turn out to be an event.
  void expect(double position);

  /// The result of the frame at this position has come, with a clip if it is an event. False if that found no room.
  bool judge(double position, std::optional<Clip> event);
  /// Waits a moment if the writer has much to catch up with, and returns whether it did.
  bool await_writer();
  /// Nothing more is added, so the clips end with what there is.
  void close();

  /// For the writer. They wait, and give nothing after the last clip and after a clip's last packet.
  std::optional<Clip> next_clip();
  std::optional<TimedPacket> next_packet();
  /// After its last packet: what became of it.
  Clip finish_clip();

 private:
  struct Group {
    std::int64_t number = 0;
    std::vector<TimedPacket> packets;
    std::size_t bytes = 0;
    /// The positions that need it.
    double from = 0;
    double until = 0;
  };
  struct Cut {
    Clip clip;
    double start = 0;
    double end = 0;
    /// When its time is over by the wall's clock.
    double due = 0;
    bool is_over = false;
    /// Once its writing has begun: the group at hand, how many of its packets are written, and the highest position.
    std::optional<std::int64_t> group;
    std::size_t written = 0;
    double highest = -INFINITY;
  };

  static bool needs(const Cut& cut, const Group& group);
  static bool is_beyond(const Cut& cut, const TimedPacket& packet);
  std::size_t capacity() const;
  bool is_needed(const Group& group) const;
  void drop_unneeded();
  void drop_oldest();
  bool is_overdue(const Cut& cut) const;
  const Group* next_group(const Cut& cut) const;
  TimedPacket take(Cut& cut, const Group& group) const;
  void wake_writer();

  const double before_;
  const double after_;

  mutable std::mutex mutex_;
  std::condition_variable work_came_;
  std::condition_variable caught_up_;
  bool live_ = false;
  bool closed_ = false;
  bool writer_waits_ = true;

  std::deque<Group> groups_;
  std::int64_t next_number_ = 0;
  std::size_t bytes_ = 0;
  double heard_at_ = 0;
  /// The highest positions: of a packet, of one that found no room, and of a result.
  double newest_ = -INFINITY;
  double dropped_ = -INFINITY;
  double judged_ = -INFINITY;
  std::deque<double> expected_;
  std::deque<Cut> cuts_;
};

}
