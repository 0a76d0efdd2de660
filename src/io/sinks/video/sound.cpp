#include "io/sinks/video/sound.hpp"

#include <algorithm>

#include "io/paths.hpp"
#include "io/sources/clock_jumps.hpp"

namespace skerry::io {
namespace {

/// Skips what lies before the seam's place in the file, and then what ends before the timestamp.
void skip_to(SoundReader& reader, std::int64_t seam, double time) {
  while (seam > 0 && reader.peek() != nullptr && reader.peek()->data->pos < seam) reader.pop();
  // A decoder needs a packet or two to settle. They get negative times, so that an MP4's edit list hides them.
  constexpr double lead_in_seconds = 0.08;
  if (reader.peek() != nullptr) reader.peek()->after_jump = false;
  while (const SoundReader::Packet* after = reader.peek(1)) {
    if (after->previous_end > time - lead_in_seconds) return;
    reader.pop();
    // The recording's sound has ended before the timestamp, and this is the next one's.
    if (after->after_jump && after->time < after->previous_end - 1) return;
  }
  if (reader.peek() != nullptr && reader.peek()->time < time - lead_in_seconds) reader.pop();
}

}

void Sound::add_tracks(SourceFile& file, const VideoFormat& format, Muxer& muxer, double offset, bool is_part) {
  for (const int index : file.sound_tracks()) {
    SoundReader* reader = naming(file.path(), [&] { return &file.sound(index); });
    if (is_part) skip_to(*reader, file.seam(), -offset);
    if (reader->peek() != nullptr) tracks_.emplace_back(*reader, format, muxer, offset);
  }
}

void Sound::write_until(double position, double offset) {
  for (;;) {
    Soundtrack* first = nullptr;
    double first_position = position;
    for (Soundtrack& track : tracks_) {
      const std::optional<double> due = track.due(position, offset);
      if (!due || *due >= first_position) continue;
      first = &track;
      first_position = *due;
    }
    if (first == nullptr) return;
    first->write_next(offset);
  }
}

double Sound::earliest_after_jump(double time) {
  double earliest = 0;
  for (Soundtrack& track : tracks_) {
    const std::optional<Soundtrack::Jump> jump = track.next_jump();
    if (!jump) continue;
    // Sound that starts again far from the frame belongs to a later recording.
    const double lead = time - jump->restart;
    earliest = std::max(earliest, jump->end + (lead > 0 && lead < longest_broadcast_pause ? lead : 0));
  }
  return earliest;
}

void Sound::finish() {
  for (Soundtrack& track : tracks_) track.finish();
}

}
