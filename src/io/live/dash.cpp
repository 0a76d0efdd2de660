#include "io/live/dash.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace skerry::io {
namespace {

/// As players and FFmpeg's HLS reader do, to ride out a late segment.
constexpr std::size_t segments_behind_live = 3;

}

DashSegments::DashSegments(HttpSession& session, std::string url, HttpBody& manifest)
    : session_(session), url_(std::move(url)) {
  load(manifest);
  live_ = track_.live;
  if (const std::size_t count = track_.segments.size(); live_ && count > segments_behind_live)
    last_ = track_.segments[count - segments_behind_live - 1].order;
  if (!track_.initialization) return;
  segment_ = session_.fetch(*track_.initialization);
  if (!segment_) fail("cannot fetch its first segment");
}

void DashSegments::load(HttpBody& manifest) {
  const std::string_view text = manifest.peek_all();
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  DashTrack track = DashTrack::parse(text, manifest.location(), now.count());
  if (live_ && track.identity != track_.identity) fail("it has gone on to another period or representation");
  track_ = std::move(track);
}

int DashSegments::read(std::uint8_t* buffer, int size) {
  while (!ended_) {
    const int count = segment_ ? segment_->read(buffer, size) : AVERROR_EOF;
    if (count > 0) return count;
    // Half a segment leaves FFmpeg no way to find the next.
    if (segment_ && session_.is_failing()) break;
    try {
      ended_ = !open_next();
    } catch (const Error& error) {
      session_.add_failure(url_, error.what());
      break;
    }
  }
  ended_ = true;
  return session_.interrupted() ? AVERROR_EXIT : AVERROR_EOF;
}

/// False at the end. A segment that fails is left out, and the session knows of it.
bool DashSegments::open_next() {
  segment_.reset();
  const auto next = [&] { return std::ranges::upper_bound(track_.segments, last_, {}, &DashTrack::Segment::order); };
  while (next() == track_.segments.end()) {
    if (!live_ && track_.later_periods > 0)
      fail("only the first of its {} periods can be read", track_.later_periods + 1);
    if (!track_.live || !renew()) return false;
    if (next() != track_.segments.end() || !track_.live) continue;
    const double length = track_.segments.empty() ? 1 : track_.segments.back().seconds;
    if (!session_.pause(std::clamp(length / 2, 0.1, 2.0))) return false;
  }
  const DashTrack::Segment& segment = *next();
  last_ = segment.order;
  segment_ = session_.fetch(track_.request_for(segment), segment.optional);
  return !session_.interrupted();
}

bool DashSegments::renew() {
  const std::unique_ptr<HttpBody> manifest = session_.fetch({url_});
  if (manifest) load(*manifest);
  return manifest != nullptr;
}

}
