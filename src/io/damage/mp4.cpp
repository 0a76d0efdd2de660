// MP4 and MOV are a tree of boxes, each a 32-bit size, a name and its contents. An ordinary file's index (moov) lists
// every frame, so only that index is checked here. A fragmented file goes on with an index (moof) for each fragment.

#include <vector>

#include "io/damage/bytes.hpp"
#include "io/damage/framing.hpp"

namespace skerry::io {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view name, Names names) { return std::ranges::find(names, name) != names.end(); }

/// The bytes that a segment index (sidx) says will follow it.
std::int64_t indexed_bytes(std::string_view contents) {
  constexpr std::size_t entry_size = 12;
  const std::size_t field = byte_at(contents, 0) == 0 ? 4 : 8;
  std::int64_t sum = big_endian(contents, 12 + field, field);
  for (std::size_t at = 16 + (2 * field); at + entry_size <= contents.size(); at += entry_size)
    sum += big_endian(contents, at, 4) & INT32_MAX;
  return sum;
}

/// How much of a box is a table of the frames' sizes, places or times. A recorder may leave unused room after that.
std::int64_t table_bytes(std::string_view name, std::string_view contents) {
  const std::int64_t entries = big_endian(contents, 4, 4);
  if (name == "stco") return 8 + (4 * entries);
  if (is_one_of(name, {"stts", "ctts", "co64"})) return 8 + (8 * entries);
  if (name == "stsc") return 8 + (12 * entries);
  // With one size for all frames, it lists none.
  if (name == "stsz") return entries == 0 ? 12 + (4 * big_endian(contents, 8, 4)) : 0;
  constexpr std::int64_t lists_sizes = 0x200;
  const std::int64_t flags = big_endian(contents, 1, 3);
  return name == "trun" && (flags == 0 || (flags & lists_sizes) != 0) ? largest_field : 0;
}

class Mp4 : public ContainerFraming {
 public:
  std::size_t lookahead() const override { return 16 << 10; }

  Unit next(std::string_view bytes, std::int64_t position) override {
    while (!parent_ends_.empty() && position >= parent_ends_.back()) parent_ends_.pop_back();
    if (position < table_end_) return table(bytes, position);
    const bool top = parent_ends_.empty();
    if (top && has_index_ && !fragmented_) return Unit::last();

    const std::string_view name = slice(bytes, 4, 4);
    const bool wide = big_endian(bytes, 0, 4) == 1;
    const std::int64_t header = wide ? 16 : 8;
    const std::int64_t size = wide ? big_endian(bytes, 8, 8) : big_endian(bytes, 0, 4);
    // The first reaches to the end of the file, and the second follows the last fragment.
    if ((name == "mdat" && size == 0) || name == "mfra") return Unit::last();
    if (!top && (size < header || position + size > parent_ends_.back()))
      return rest_of_parent(bytes, parent_ends_.back() - position);
    // No other box takes 16 MB or more, so that would be the text of a tag.
    const bool plausible = is_one_of(name, {"mdat", "moov", "free", "skip", "uuid"}) || byte_at(bytes, 0) == 0;
    if (top && (size < header || !is_printable(name) || !plausible)) return no_box(bytes);
    if (top) in_fragment_ = name == "moof";

    has_index_ |= name == "moov";
    fragmented_ |= name == "mvex";
    if (name == "trak") in_video_ = false;
    if (name == "hdlr") in_video_ |= slice(bytes, 16, 4) == "vide";
    if (name == "sidx") stated_end_ = position + size + indexed_bytes(slice(bytes, header, size - header));
    if (is_one_of(name, {"moov", "trak", "mdia", "moof", "traf"}) || (in_video_ && is_one_of(name, {"minf", "stbl"}))) {
      parent_ends_.push_back(position + size);
      return {header};
    }
    table_end_ = position + header + std::min(table_bytes(name, slice(bytes, header)), size - header);
    box_end_ = position + size;
    return {table_end_ > position + header ? header : size};
  }

  bool expects_more(std::int64_t position) const override {
    return position < stated_end_ || (!parent_ends_.empty() && position < parent_ends_.front());
  }

  /// A segment index may cover only a part of the file.
  bool is_complete(std::int64_t /*position*/) const override { return has_index_ && !fragmented_; }

 private:
  Unit no_box(std::string_view bytes) const {
    // FFmpeg has found the index, so it knows a way round what comes before.
    if (!has_index_) return Unit::last();
    const auto follows = [&](std::string_view name) { return bytes.find(name) != std::string_view::npos; };
    return follows("moof") || follows("mfra") ? Unit::broken() : Unit::junk();
  }

  /// In the main index, zeros up to the parent's end are padding, and other bytes a writer's quirk.
  Unit rest_of_parent(std::string_view bytes, std::int64_t left) const {
    const std::string_view rest = bytes.substr(0, left);
    const bool has_hole = end_of_zero_run(rest) < rest.size();
    return in_fragment_ || has_hole ? Unit::broken() : Unit{left};
  }

  /// Takes it in pieces that overlap.
  Unit table(std::string_view bytes, std::int64_t position) const {
    const std::int64_t left = table_end_ - position;
    if (has_zero_run(bytes.substr(0, left))) return Unit::broken();
    const auto step = std::ssize(bytes) - static_cast<std::int64_t>(long_zero_run);
    return {left <= std::ssize(bytes) || step <= 0 ? box_end_ - position : step};
  }

  std::vector<std::int64_t> parent_ends_;
  std::int64_t table_end_ = 0;
  std::int64_t box_end_ = 0;
  bool in_fragment_ = false;
  bool has_index_ = false;
  bool fragmented_ = false;
  bool in_video_ = false;
};

}

std::unique_ptr<ContainerFraming> mp4_framing() { return std::make_unique<Mp4>(); }

}
