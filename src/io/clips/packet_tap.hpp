// Takes a source's packets to the rings from which clips are copied. A packet's own timestamp may be missing, as in raw
// H.264, AVI and Motion JPEG, or may jump. So each waits here until its frame is shown, and takes that frame's time.
#pragma once

#include "io/clips/packet_ring.hpp"
#include "io/sinks/video/timeline.hpp"

namespace skerry {

/// The source's reader calls all but `track` and `position_of`, which are for whoever takes the results.
class __attribute__((visibility("hidden"))) PacketTap {
 public:
  struct Shown {
    /// The number of its packet, as `add` had it.
    std::int64_t packet = 0;
    /// As its result will have them.
    io::Timeline::Stamp stamp;
    /// Null if it was not decoded.
    const AVFrame* pixels = nullptr;
    /// Whether it goes into the pipeline.
    bool given = false;
  };

  explicit PacketTap(std::vector<std::shared_ptr<io::PacketRing>> rings) : rings_(std::move(rings)) {}

  /// Packets of this track follow, numbered from 0.
  void connect(const AVStream& track, double rate, bool clock_may_jump);
  /// It ignores one that it has had, as when a file is read again.
  void add(const AVPacket& packet, std::int64_t number);
  /// For every frame, in the order of display.
  void show(const Shown& frame);
  /// No further frame of this connection will be shown. Any thread may call it.
  void disconnect();

  /// Null if the source has no packets.
  std::shared_ptr<const io::CodedTrack> track() const;
  /// For the results' times, in their order.
  double position_of(double time);

 private:
  struct Waiting {
    std::int64_t number = 0;
    std::shared_ptr<const AVPacket> data;
    std::optional<double> position;
    Size size{0, 0};
  };
  struct Given {
    double time = 0;
    double position = 0;
  };

  void flush();
  std::optional<double> position_by_timestamp(const Waiting& packet) const;
  double guess_position(const Waiting& packet) const;
  void pass_on_first();

  const std::vector<std::shared_ptr<io::PacketRing>> rings_;
  mutable std::mutex mutex_;
  std::optional<io::Timeline> timeline_;
  std::deque<Given> given_;
  double judged_ = 0;
  /// The highest position that the rings have got.
  double highest_ = -INFINITY;

  // Of the present connection.
  std::shared_ptr<const io::CodedTrack> track_;
  bool connected_ = false;
  double tick_ = 0;
  std::int64_t next_number_ = 0;
  std::deque<Waiting> waiting_;
  std::size_t waiting_bytes_ = 0;
  int waiting_shown_ = 0;
  /// The last frame that was shown, without its data.
  std::int64_t shown_pts_ = AV_NOPTS_VALUE;
  double shown_position_ = 0;
  /// Of the packet that was last passed on. Without one, it waits for a key frame.
  std::optional<double> previous_;
};

}
