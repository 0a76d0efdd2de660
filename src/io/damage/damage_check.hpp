// Decides whether a container has lost any of a track's packets. It goes by:
//
// - the chain of the container's units, in a file, a pipe or a reply over HTTP; see `framing.hpp`
// - the packets' own bytes; see `packet_check.hpp`
// - the index, against the packets that came
// - FFmpeg's codes, its flags and, where that is Skerry's, its log
//
// The decoder's errors are `VideoDecoder`'s concern.
#pragma once

#include <optional>
#include <string>

#include "io/damage/framing_walk.hpp"
#include "io/damage/packet_check.hpp"
#include "io/ffmpeg/ffmpeg.hpp"
#include "io/ffmpeg/file_bytes.hpp"

namespace skerry::io {

class DamageCheck {
 public:
  /// `file` is null for a live source or a playlist.
  DamageCheck(AVFormatContext& context, AVStream& track, FileBytes* file);
  DamageCheck(const DamageCheck&) = delete;
  DamageCheck& operator=(const DamageCheck&) = delete;
  ~DamageCheck();

  /// What FFmpeg has logged about the container, if anything.
  void note_log(const std::string& error);
  void note_packet(const AVPacket& packet);
  /// Reading has ended with this code.
  void note_end(int status);

  /// The first thing that was wrong, or nothing. A break counts only once the packets have got to it.
  const std::string& damage() const { return damage_.empty() ? logged_ : damage_; }
  /// Of the packet that lies furthest into the file.
  std::int64_t last_position() const { return last_position_; }

 private:
  void walk_file_to(std::int64_t position);
  void finish_walk();
  bool has_harmless_end() const;
  bool is_padding(std::int64_t position) const;
  std::string judge_break() const;
  std::string judge_index() const;
  bool is(const char* format) const { return context_.iformat == av_find_input_format(format); }

  AVFormatContext& context_;
  AVStream& track_;
  FileBytes* file_;
  std::optional<FramingWalk> walk_;
  PacketCheck packet_check_;

  std::int64_t packets_ = 0;
  /// Those before the first damage.
  std::int64_t intact_packets_ = 0;
  std::int64_t last_position_ = -1;
  bool last_incomplete_ = false;
  std::string logged_;
  std::string damage_;
};

}
