#include "io/clips/packet_ring.hpp"

#include <algorithm>

#include "io/ffmpeg/interrupt.hpp"

namespace skerry::io {
namespace {

using namespace std::chrono_literals;

/// A file's reader runs ahead of the results, by many seconds if it leaves frames out.
constexpr std::size_t live_capacity = std::size_t{64} << 20;
constexpr std::size_t file_capacity = std::size_t{256} << 20;
constexpr std::size_t packet_overhead = 512;
constexpr std::size_t most_waiting_clips = 256;
constexpr std::size_t most_expected = 100'000;

/// A frame at 0.3 s is not after 0.1 s + 0.2 s.
constexpr double slack = 1e-4;
/// After a longer pause, the frame before it no longer stands for what came next.
constexpr double longest_hold = 2;
/// A live source that has given nothing for this many seconds is not waited for.
constexpr double silence = 1.5;

}

void PacketRing::set_live(bool live) {
  const std::scoped_lock lock(mutex_);
  live_ = live;
}

std::size_t PacketRing::capacity() const { return live_ ? live_capacity : file_capacity; }

void PacketRing::add(TimedPacket packet) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  const bool key = packet.is_key();
  const double position = packet.position;
  heard_at_ = steady_seconds();
  newest_ = std::max(newest_, position);
  if (key) {
    if (!groups_.empty()) groups_.back().until = std::min(groups_.back().until, position);
    groups_.push_back({.number = next_number_++, .from = position, .until = position});
  } else if (groups_.empty()) {
    return;
  }
  Group& group = groups_.back();
  const std::size_t bytes = packet.data->size + packet_overhead;
  group.from = std::min(group.from, position);
  group.until = std::max(group.until, position + longest_hold);
  group.packets.push_back(std::move(packet));
  group.bytes += bytes;
  bytes_ += bytes;
  if (key || bytes_ > capacity()) drop_unneeded();
  while (bytes_ > capacity()) drop_oldest();
  wake_writer();
}

void PacketRing::expect(double position) {
  const std::scoped_lock lock(mutex_);
  if (expected_.size() == most_expected) expected_.pop_front();
  if (!closed_) expected_.push_back(position);
  heard_at_ = steady_seconds();
}

bool PacketRing::needs(const Cut& cut, const Group& group) {
  if (cut.is_over || group.from > cut.end + slack) return false;
  return cut.group ? group.number >= *cut.group : group.until > cut.start + slack;
}

bool PacketRing::is_needed(const Group& group) const {
  const double latest_event = group.until + before_;
  const auto frame = std::ranges::lower_bound(expected_, group.from - after_ - slack);
  return newest_ < latest_event || (frame != expected_.end() && *frame < latest_event) ||
         std::ranges::any_of(cuts_, [&](const Cut& cut) { return needs(cut, group); });
}

void PacketRing::drop_unneeded() {
  std::erase_if(groups_, [&](const Group& group) {
    if (group.number + 1 == next_number_ || is_needed(group)) return false;
    bytes_ -= group.bytes;
    return true;
  });
}

void PacketRing::drop_oldest() {
  const Group& group = groups_.front();
  for (Cut& cut : cuts_) {
    if (!needs(cut, group)) continue;
    cut.clip.starts_late = cut.clip.starts_late || group.from <= cut.start;
    cut.clip.has_hole = cut.clip.has_hole || group.until > cut.start + before_;
  }
  dropped_ = group.until;
  bytes_ -= group.bytes;
  groups_.pop_front();
}

bool PacketRing::judge(double position, std::optional<Clip> event) {
  const std::scoped_lock lock(mutex_);
  judged_ = position;
  expected_.erase(expected_.begin(), std::ranges::upper_bound(expected_, position));
  if (event) {
    const auto extends = [&](const Cut& cut) {
      return !cut.is_over && position <= cut.end + slack && position < cut.start + before_ + longest_extension;
    };
    if (cuts_.empty() || !extends(cuts_.back())) {
      if (live_ && cuts_.size() >= most_waiting_clips) return false;
      event->starts_late = position - before_ < dropped_;
      cuts_.push_back({.clip = std::move(*event), .start = position - before_});
    }
    cuts_.back().end = position + after_;
    cuts_.back().due = steady_seconds() + after_;
  }
  wake_writer();
  return true;
}

void PacketRing::wake_writer() {
  if (cuts_.empty()) return;
  writer_waits_ = false;
  work_came_.notify_one();
}

bool PacketRing::await_writer() {
  std::unique_lock lock(mutex_);
  if (live_ || writer_waits_ || (bytes_ < file_capacity / 8 && cuts_.size() < most_waiting_clips)) return false;
  caught_up_.wait_for(lock, 50ms);
  return true;
}

void PacketRing::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  work_came_.notify_one();
}

std::optional<PacketRing::Clip> PacketRing::next_clip() {
  std::unique_lock lock(mutex_);
  writer_waits_ = cuts_.empty();
  caught_up_.notify_one();
  work_came_.wait(lock, [&] { return closed_ || !cuts_.empty(); });
  return cuts_.empty() ? std::nullopt : std::optional(cuts_.front().clip);
}

/// With B-frames, a clip must go on to where every frame before its last is complete.
bool PacketRing::is_beyond(const Cut& cut, const TimedPacket& packet) {
  if (packet.position <= std::max(cut.end + slack, cut.highest)) return false;
  const double step = packet.position - cut.highest;
  return packet.track->codec().video_delay == 0 || cut.highest >= cut.end - slack || packet.after_gap ||
         step > (most_reordered + 1.5) * packet.track->period();
}

bool PacketRing::is_overdue(const Cut& cut) const {
  return closed_ || (live_ && steady_seconds() > std::max(cut.due, heard_at_ + silence));
}

/// The group that holds its next packet, or null.
const PacketRing::Group* PacketRing::next_group(const Cut& cut) const {
  // The key frame to start with may be still to come.
  if (!cut.group && newest_ < cut.start - slack && !is_overdue(cut)) return nullptr;
  const auto found = std::ranges::find_if(groups_, [&](const Group& group) {
    if (!cut.group) return group.until > cut.start + slack;
    return group.number > *cut.group || (group.number == *cut.group && cut.written < group.packets.size());
  });
  return found == groups_.end() ? nullptr : &*found;
}

TimedPacket PacketRing::take(Cut& cut, const Group& group) const {
  const bool enters = cut.group != group.number;
  if (enters) cut.written = 0;
  TimedPacket packet = group.packets[cut.written++];
  if (enters && (cut.group != group.number - 1 || &group == &groups_.front())) packet.after_gap = true;
  cut.group = group.number;
  cut.highest = std::max(cut.highest, packet.position);
  return packet;
}

std::optional<TimedPacket> PacketRing::next_packet() {
  std::unique_lock lock(mutex_);
  for (Cut& cut = cuts_.front();;) {
    const Group* group = next_group(cut);
    if (group != nullptr && !is_beyond(cut, group->packets[cut.group == group->number ? cut.written : 0]))
      return take(cut, *group);
    const bool may_grow = cuts_.size() == 1 && judged_ < cut.end - slack;
    cut.is_over = (group != nullptr && !may_grow) || is_overdue(cut);
    if (cut.is_over) return std::nullopt;
    writer_waits_ = true;
    caught_up_.notify_one();
    work_came_.wait_for(lock, 100ms);
  }
}

PacketRing::Clip PacketRing::finish_clip() {
  const std::scoped_lock lock(mutex_);
  Clip clip = std::move(cuts_.front().clip);
  cuts_.pop_front();
  return clip;
}

}
