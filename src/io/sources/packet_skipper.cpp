#include "io/sources/packet_skipper.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace skerry::io {
namespace {

/// The most that H.264 and HEVC allow.
constexpr std::size_t deepest_reordering = 16;
/// A group that is longer than this is decoded, whether a frame of it will be wanted or not.
constexpr std::int64_t most_open_bytes = 64 << 20;
constexpr std::size_t most_open_packets = 10'000;
/// Reading this much takes as long as decoding a few frames, and lets each packet be checked.
constexpr std::int64_t least_jump_bytes = 32 << 20;

bool reorders(AVCodecID codec) { return (avcodec_descriptor_get(codec)->props & AV_CODEC_PROP_REORDER) != 0; }

}

PacketSkipper::PacketSkipper(Demuxer& demuxer, const AVStream& track, TimeOf time_of)
    : demuxer_(demuxer),
      track_(track),
      time_of_(std::move(time_of)),
      inspector_(*track.codecpar),
      reorder_depth_(reorders(track.codecpar->codec_id) ? deepest_reordering : 0) {}

PacketSkipper::Next PacketSkipper::next_packet(AVPacket& packet) {
  while (outbox_.empty() && !given_up_ && !(ended_ && open_.empty())) advance();
  if (outbox_.empty()) return given_up_ && !lost() && demuxer_.read(packet) ? Next::packet : Next::end;
  const PacketPtr next = std::move(outbox_.front());
  outbox_.pop_front();
  if (!next) return Next::gap;
  av_packet_unref(&packet);
  av_packet_move_ref(&packet, next.get());
  return Next::packet;
}

bool PacketSkipper::synchronize(std::int64_t index, std::int64_t pts) {
  if (unranked_.empty() && expected_.empty()) return false;
  const std::optional<ExpectedFrame> first = front();
  if (!first || pts < first->pts) return false;
  if (pts > first->pts) {
    give_up();
    return false;
  }
  first_index_ = index;
  expected_.pop_front();
  return true;
}

void PacketSkipper::foresee(const FrameSelector& selector) {
  forecast_ = selector;
  for (const CodedPtr& coded : expected_) consult_forecast(*coded);
}

std::optional<ExpectedFrame> PacketSkipper::front() {
  while (expected_.empty() && !ended_ && !given_up_) read_packet();
  if (given_up_ || expected_.empty()) return std::nullopt;
  const CodedPtr first = expected_.front();
  while (first->fate == Fate::open && !given_up_) advance();
  return given_up_ ? std::nullopt : std::optional(frame_of(*first));
}

bool PacketSkipper::pop() {
  const bool decoded = expected_.front()->fate == Fate::decoded;
  expected_.pop_front();
  return decoded;
}

ExpectedFrame PacketSkipper::frame_of(const Coded& coded) const {
  const std::int64_t index = first_index_ + *coded.rank;
  return {.packet = coded.number,
          .pts = coded.pts,
          .index = index,
          .time = time_of_(index, coded.pts),
          .key = coded.role.key,
          .restartable = coded.role.entry && coded.role.self_contained};
}

void PacketSkipper::give_up() {
  given_up_ = true;
  for (const CodedPtr& coded : open_) outbox_.push_back(std::move(coded->packet));
  if (has_skipped_) outbox_.clear();
  open_.clear();
  replaceable_.clear();
  unranked_.clear();
  expected_.clear();
}

void PacketSkipper::read_packet() {
  const auto coded = std::make_shared<Coded>(Coded{.packet = PacketPtr(allocated(av_packet_alloc()))});
  const bool jumped = jump_ahead(*coded->packet);
  if (given_up_) return;
  if (!jumped && !demuxer_.read(*coded->packet)) {
    ended_ = true;
    return rank_all();
  }
  coded->number = packets_++;
  if (coded->packet->size == 0) return;
  open_.push_back(coded);
  open_bytes_ += coded->packet->size;
  if (!demuxer_.damage().empty() || !place(coded)) return give_up();
  if (jumped && !(coded->role.entry && coded->role.self_contained && time_of_(0, coded->pts) < forecast_->idle_until()))
    return give_up();
  if (unranked_.size() > reorder_depth_) rank_next();
  if (ended_) rank_all();
}

/// Finds its group, and queues its frame. False if the stream is not as regular as it must be.
bool PacketSkipper::place(const CodedPtr& coded) {
  AVPacket& packet = *coded->packet;
  const bool timed = demuxer_.has_timestamps();
  if (!timed) packet.pts = AV_NOPTS_VALUE;
  const std::optional<PacketRole> role = inspector_.inspect(packet, coded->number);
  // A recording may begin with packets that make no sense without earlier ones.
  if (!entry_ && !(role && role->entry)) {
    coded->role.shown = false;
    want(*coded);
    return role || (packet.flags & AV_PKT_FLAG_KEY) == 0;
  }
  if (!role) return false;
  if (!timed) packet.pts = role->order.value_or(coded->number);
  if (packet.pts == AV_NOPTS_VALUE) return false;
  coded->role = *role;
  coded->pts = packet.pts;
  note_references(coded);
  coded->group = (entry_ ? entry_->group : 0) + (role->entry ? 1 : 0);
  if (role->entry) entry_ = coded;
  coded->leading = coded->pts < entry_->pts;
  if (coded->leading) entry_->role.self_contained = false;
  const bool undecodable = coded->leading && coded->group == 1;
  if (role->new_parameters || undecodable) want(*coded);
  // An edit list has frames decoded only for the sake of others.
  if (undecodable || (packet.flags & AV_PKT_FLAG_DISCARD) != 0) coded->role.shown = false;
  if (!coded->role.shown) return true;
  if (last_ranked_pts_ && coded->pts <= *last_ranked_pts_) return false;
  if (role->entry && !unranked_.empty() && coded->pts < unranked_.rbegin()->first) return false;
  return unranked_.emplace(coded->pts, coded).second;
}

void PacketSkipper::note_references(const CodedPtr& coded) {
  const References& references = coded->role.references;
  for (const std::int64_t number : references.used) {
    const auto used = replaceable_.find(number);
    if (used == replaceable_.end()) continue;
    if (coded->role.disposable) {
      used->second->users.push_back(coded);
    } else {
      replaceable_.erase(used);
    }
  }
  for (const std::int64_t number : references.released)
    if (const auto released = replaceable_.find(number); released != replaceable_.end())
      released->second->released = true;
  if (!references.stand_in.empty() && !coded->role.key) replaceable_[coded->number] = coded;
}

void PacketSkipper::rank_next() {
  Coded& coded = *expected_.emplace_back(std::move(unranked_.begin()->second));
  unranked_.erase(unranked_.begin());
  coded.rank = ranked_++;
  last_ranked_pts_ = coded.pts;
  first_useful_group_ = coded.group - (coded.leading ? 1 : 0);
  if (forecast_) consult_forecast(coded);
}

void PacketSkipper::rank_all() {
  while (!unranked_.empty()) rank_next();
}

void PacketSkipper::consult_forecast(Coded& coded) {
  const FrameSelector::Choice choice = forecast_->next(frame_of(coded).time, coded.role.key);
  if (choice == FrameSelector::Choice::take) want(coded);
  if (choice == FrameSelector::Choice::end) ended_ = true;
}

void PacketSkipper::want(Coded& coded) {
  coded.wanted = true;
  std::int64_t& last = last_needed_[coded.group];
  last = std::max(last, coded.number);
  if (coded.leading) last_needed_[coded.group - 1] = std::numeric_limits<std::int64_t>::max();
}

/// Seeks over a long stretch of which no frame is taken, where the container's index counts its frames. If so, it
/// gives the packet that it lands on.
bool PacketSkipper::jump_ahead(AVPacket& packet) {
  // MPEG-4 has packets that give no frame, and only their headers show it.
  if (!forecast_ || track_.codecpar->codec_id == AV_CODEC_ID_MPEG4) return false;
  // It looks once for each group.
  if (entry_->number + 1 != packets_) return false;
  const double until = forecast_->idle_until();
  if (!unranked_.empty() && time_of_(0, unranked_.rbegin()->first) >= until) return false;
  const std::optional<Demuxer::Jump> jump = demuxer_.find_jump(packets_, until, reorder_depth_);
  if (!jump || jump->bytes < least_jump_bytes) return false;
  // Frames that lead this entry would be passed over, so its rank is too low. None of them is taken.
  entry_->role.self_contained = false;
  rank_all();
  has_skipped_ = true;
  // A group of no packets stands for those that were passed over, and nothing is decoded across it.
  entry_ = std::make_shared<Coded>(Coded{.pts = entry_->pts, .group = entry_->group + 1});
  open_.push_back(entry_);
  entry_->role.shown = false;
  ranked_ += jump->frames;
  packets_ = jump->packet;
  inspector_.note_jump();
  if (!demuxer_.jump(*jump, packet)) give_up();
  return true;
}

void PacketSkipper::advance() {
  const Need need = open_.empty() ? Need::unknown : need_of(*open_.front());
  if (need == Need::unknown) return read_packet();
  settle_first(need);
}

PacketSkipper::Need PacketSkipper::need_of(const Coded& coded) const {
  if (!coded.packet) return Need::nothing;
  if (!forecast_ || coded.wanted) return Need::all;
  if (!coded.role.disposable) {
    const auto last = last_needed_.find(coded.group);
    if (last != last_needed_.end() && last->second >= coded.number) return need_of_reference(coded);
  }
  const bool certain = coded.role.disposable ? coded.is_decided() : coded.group < first_useful_group_;
  if (certain || ended_) return Need::nothing;
  return holds_too_much() ? Need::all : Need::unknown;
}

/// For one that comes before a wanted frame of its group.
PacketSkipper::Need PacketSkipper::need_of_reference(const Coded& coded) const {
  if (!replaceable_.contains(coded.number) || std::ranges::any_of(coded.users, &Coded::wanted)) return Need::all;
  if (coded.released && coded.is_decided() && std::ranges::all_of(coded.users, &Coded::is_decided))
    return Need::stand_in;
  return ended_ || coded.group < first_useful_group_ || holds_too_much() ? Need::all : Need::unknown;
}

bool PacketSkipper::holds_too_much() const { return open_bytes_ > most_open_bytes || open_.size() > most_open_packets; }

void PacketSkipper::settle_first(Need need) {
  const CodedPtr coded = std::move(open_.front());
  open_.pop_front();
  PacketPtr packet = std::move(coded->packet);
  if (packet) open_bytes_ -= packet->size;
  last_needed_.erase(last_needed_.begin(), last_needed_.lower_bound(coded->group));
  coded->fate = Fate::skipped;
  replaceable_.erase(coded->number);
  const std::vector<CodedPtr> users = std::move(coded->users);
  if (need == Need::nothing || coded->spoiled || coded->group == broken_group_) {
    has_skipped_ = true;
    if (coded->role.disposable) return;
    broken_group_ = coded->group;
    if (!std::exchange(in_gap_, true)) outbox_.emplace_back();
    return;
  }
  if (std::exchange(in_gap_, false)) resumed_group_ = coded->group;
  if (need == Need::stand_in) {
    has_skipped_ = true;
    packet = inspector_.stand_in(*packet, coded->role.references);
    for (const CodedPtr& user : users) user->spoiled = true;
  }
  // Leading frames after a gap lack their references. Like stand-ins, they are sent only to keep the decoder's books.
  if (need == Need::stand_in || (coded->leading && coded->group == resumed_group_)) {
    packet->flags |= AV_PKT_FLAG_DISCARD;
  } else {
    coded->fate = Fate::decoded;
  }
  outbox_.push_back(std::move(packet));
}

}
