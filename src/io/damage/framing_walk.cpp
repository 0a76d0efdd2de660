#include "io/damage/framing_walk.hpp"

#include "io/damage/bytes.hpp"

namespace skerry::io {

std::int64_t FramingWalk::wanted_count() const {
  // Enough for many small units, and little of a large one, whose contents are skipped.
  constexpr std::int64_t extra = 16 << 10;
  return static_cast<std::int64_t>(framing_->lookahead()) + extra;
}

void FramingWalk::add(std::int64_t offset, std::string_view bytes) {
  if (stopped_) return;
  pending_ += slice(bytes, wanted_offset() - offset);
  walk(framing_->lookahead());
}

void FramingWalk::finish(std::int64_t size) {
  walk(1);
  if (!stopped_ && (position_ > size || framing_->expects_more(size))) break_ = {Break::Kind::cut, size};
  // Where the file does not say that it has ended, only what is as short as a tag may follow.
  constexpr std::int64_t longest_tag = 64 << 10;
  if (break_ && break_->kind == Break::Kind::trailer && !is_complete() && size - position_ > longest_tag)
    break_->kind = Break::Kind::junk;
  stopped_ = true;
}

void FramingWalk::walk(std::size_t least_bytes) {
  std::string_view rest = pending_;
  while (!stopped_ && rest.size() >= least_bytes) {
    const std::string_view bytes = rest.substr(0, framing_->lookahead());
    Unit unit = framing_->next(bytes, position_);
    // FFmpeg has found the container behind something else, and does not say where.
    if (position_ == 0 && (unit.kind == Unit::Kind::junk || bytes.starts_with("ID3"))) unit = Unit::last();
    if (unit.kind == Unit::Kind::broken) break_ = {Break::Kind::broken, position_};
    if (unit.kind == Unit::Kind::junk) break_ = {kind_of_junk(bytes), position_};
    stopped_ = unit.kind != Unit::Kind::sound;
    position_ += unit.length;
    rest = slice(rest, unit.length);
  }
  pending_.erase(0, pending_.size() - rest.size());
}

FramingWalk::Break::Kind FramingWalk::kind_of_junk(std::string_view bytes) const {
  if (is_complete()) return Break::Kind::trailer;
  if (leading_zeros(bytes) == bytes.size() && !framing_->expects_more(position_)) return Break::Kind::zeros;
  if (has_zero_run(bytes.substr(0, 2 * long_zero_run))) return Break::Kind::broken;
  return bytes[0] == 0 || framing_->expects_more(position_) ? Break::Kind::junk : Break::Kind::trailer;
}

}
