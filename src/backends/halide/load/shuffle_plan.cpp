#include "backends/halide/load/shuffle_plan.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <vector>

namespace skerry::halide {
namespace {

/// All that a plan depends on.
struct Request {
  std::span<const int> columns;
  int width;
  int source_width;
  int taps;
  int channels;
  int element_bytes;
  int register_bytes;

  int column(int x, int tap) const { return columns[(tap * (width + max_lanes)) + x]; }
};

class ShufflePlan {
 public:
  bool serves(const Request& request) const {
    return key_ == key_of(request) && std::ranges::equal(columns_, request.columns);
  }

  void make(const Request& request) {
    key_ = {};
    pieces.clear();
    patterns.clear();
    recent_.fill(0);
    const int together = taps_in_plane(request.taps);
    const int pitch = plane_pitch(request.width * request.channels) * together * request.element_bytes;
    for (int plane = 0; plane < request.taps / together; ++plane) {
      offsets_.clear();
      for (int x = 0; x < request.width; ++x)
        for (int c = 0; c < request.channels; ++c)
          for (int tap = plane * together; tap < (plane + 1) * together; ++tap)
            offsets_.push_back(((request.column(x, tap) * request.channels) + c) * request.element_bytes);
      for (std::size_t done = 0; done < offsets_.size();)
        done += add_piece(request, std::span(offsets_).subspan(done),
                          (plane * pitch) + (static_cast<int>(done) * request.element_bytes));
    }
    columns_.assign(request.columns.begin(), request.columns.end());
    key_ = key_of(request);
  }

  /// Three numbers for each.
  std::vector<int> pieces;
  std::vector<std::uint8_t> patterns;

 private:
  using Key = std::array<int, 6>;
  static Key key_of(const Request& it) {
    return {it.width, it.source_width, it.taps, it.channels, it.element_bytes, it.register_bytes};
  }

  /// Takes as many elements as fit, and returns their number.
  std::size_t add_piece(const Request& request, std::span<const int> offsets, int to) {
    const int size = request.element_bytes;
    const std::size_t room = std::min<std::size_t>(offsets.size(), request.register_bytes / size);
    int least = offsets[0];
    int most = least;
    std::size_t count = 1;
    for (; count < room; ++count) {
      if (std::max(most, offsets[count]) + size - std::min(least, offsets[count]) > request.register_bytes) break;
      least = std::min(least, offsets[count]);
      most = std::max(most, offsets[count]);
    }
    // No load may pass the end of the row. The loader pads one that is shorter than a register.
    least = std::max(0, std::min(least, (request.source_width * request.channels * size) - request.register_bytes));
    std::array<std::uint8_t, wide_shuffles.width> pattern{};
    for (std::size_t k = 0; k < count; ++k)
      for (int byte = 0; byte < size; ++byte) pattern[(k * size) + byte] = offsets[k] - least + byte;
    pieces.insert(pieces.end(), {least, to, place_of(std::span(pattern).first(request.register_bytes))});
    return count;
  }

  /// Patterns repeat along a row, and sharing them keeps the plan in the first-level cache.
  int place_of(std::span<const std::uint8_t> pattern) {
    const std::string_view text(reinterpret_cast<const char*>(pattern.data()), pattern.size());
    int& place = recent_[std::hash<std::string_view>()(text) % recent_.size()];
    if (patterns.empty() || std::memcmp(&patterns[place], pattern.data(), pattern.size()) != 0) {
      place = static_cast<int>(patterns.size());
      patterns.insert(patterns.end(), pattern.begin(), pattern.end());
    }
    return place;
  }

  Key key_{};
  std::vector<int> columns_;
  std::vector<int> offsets_;
  std::array<int, 1024> recent_{};
};

/// A stream asks for the same few plans on every frame, and making one takes a tenth of the time of a small resize.
const ShufflePlan& plan_for(const Request& request) {
  thread_local std::vector<ShufflePlan> known(32);
  thread_local std::size_t made = 0;
  const auto found = std::ranges::find_if(known, [&](const ShufflePlan& plan) { return plan.serves(request); });
  if (found != known.end()) return *found;
  ShufflePlan& oldest = known[made++ % known.size()];
  oldest.make(request);
  return oldest;
}

}  // namespace

void add_tap_columns(NodeCall& call, int taps, const std::function<int(int x, int tap)>& column) {
  const Type& output = call.output_type();
  const int width = output.size().width;
  const std::span columns = call.make_table(tap_columns_table, width + max_lanes, taps);
  for (int tap = 0; tap < taps; ++tap)
    for (int x = 0; x < width; ++x) columns[(tap * (width + max_lanes)) + x] = column(x, tap);

  for (const ShuffleTables& tables : {narrow_shuffles, word_shuffles, wide_shuffles}) {
    if (!call.wants(tables.pieces)) continue;
    const ShufflePlan& plan = plan_for({columns, width, call.input_type(0).size().width, taps, output.format().channels,
                                        static_cast<int>(size_of(output.dtype())), tables.width});
    std::ranges::copy(plan.pieces, call.make_table(tables.pieces, 3, static_cast<int>(plan.pieces.size() / 3)).begin());
    std::ranges::copy(plan.patterns, call.make_table(tables.patterns, static_cast<int>(plan.patterns.size())).begin());
  }
}

namespace {

void flip_tables(NodeCall& call) {
  add_tap_columns(call, 1, [last = call.output_type().size().width - 1](int x, int /*tap*/) { return last - x; });
}

const bool added = add_tables("flip", flip_tables);

}  // namespace
}  // namespace skerry::halide
