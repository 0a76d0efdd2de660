#pragma once

#include <functional>
#include <optional>

#include "io/damage/damage_check.hpp"
#include "io/ffmpeg/file_reader.hpp"
#include "io/live/connection.hpp"

namespace skerry::io {

/// An open container, which gives packets. Its errors leave it to the caller to name the input.
class Demuxer {
 public:
  explicit Demuxer(const Location& location, const std::map<std::string, std::string>& options = {},
                   std::shared_ptr<const Interrupt> interrupt = std::make_shared<Interrupt>());

  const AVFormatContext& context() const { return *context_; }
  /// Null for a file.
  Connection* connection() const { return connection_.get(); }
  /// Whether its bytes are for a `PictureStream`. None of them has been read then.
  bool holds_pictures() const { return holds_pictures_; }
  bool is_regular_file() const { return file_ && file_->regular(); }
  bool has_timestamps() const;
  /// The track of this kind that a player would choose, or null. Cover art is the last choice.
  AVStream* best_track(AVMediaType kind) const;
  /// Frames per second, or 0.
  double rate_of(AVStream& track) const;
  /// From now on, `read` gives this track alone.
  void select(const AVStream& track);
  /// False at the end, and where it cannot go on.
  bool read(AVPacket& packet);
  /// Shows it each packet that `read` gives, with its number from 0. That is also left in the packet's `opaque`,
  /// plus 1. No jump is found from then on.
  void observe(std::function<void(const AVPacket&, std::int64_t number)> observer) { observer_ = std::move(observer); }

  /// A way forward to a key frame's packet, over so many bytes and so many frames that would be shown.
  struct Jump {
    std::int64_t packet = 0;
    std::int64_t bytes = 0;
    std::int64_t frames = 0;
  };
  /// From the packet of this number, which is read next, to the last key frame that is more than `margin` packets
  /// before the time `until`. Only an MP4's index lists every packet.
  std::optional<Jump> find_jump(std::int64_t packet, double until, std::size_t margin) const;
  /// Seeks, and reads that packet. False if it did not get there.
  bool jump(const Jump& jump, AVPacket& packet);

  /// The first thing that was wrong with the container, or nothing.
  const std::string& damage() const { return check_ ? check_->damage() : logged_while_probing_; }

 private:
  void open_container(const std::string& path, const std::map<std::string, std::string>& options);
  const AVInputFormat* open_file(const std::string& path);
  void probe_tracks();
  void note_end(int status);

  std::shared_ptr<const Interrupt> interrupt_;
  std::optional<FileReader> file_;
  std::shared_ptr<Connection> connection_;
  std::shared_ptr<AVFormatContext> context_;
  bool holds_pictures_ = false;
  /// Whether the frames had gone by, with no way back, when their index came.
  bool index_came_late_ = false;
  int selected_ = -1;
  std::function<void(const AVPacket&, std::int64_t)> observer_;
  std::intptr_t observed_ = 0;
  std::string logged_while_probing_;
  std::optional<DamageCheck> check_;
};

}
