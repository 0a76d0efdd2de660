// Each op that gives earlier values reads and writes one `History`, and they differ only in the order:
//
//   hold       write, then read the newest          window     write, then read them all
//   previous   read the newest, then write          a cycle    read in one node, and write in another
#include <deque>

#include "backends/native/boxes.hpp"
#include "backends/native/state.hpp"
#include "core/entries.hpp"
#include "core/fail.hpp"
#include "core/input_at.hpp"
#include "core/kernel_table.hpp"
#include "core/type_rules.hpp"
#include "skerry/state.hpp"

namespace skerry {
namespace {

/// The last few values of a step, oldest first.
class History {
 public:
  const std::deque<Data>& values() const { return values_; }

  /// Skipped if there is none, or if it is from a frame of another format or size.
  Data newest(const Type& type) const {
    return !values_.empty() && is_of_type(values_.back(), type) ? values_.back() : Data();
  }

  void write(const Data& value, std::size_t length = 1) {
    if (length > 1 && newest(value.type()).empty()) values_.clear();
    values_.push_back(value);
    if (values_.size() > length) values_.pop_front();
  }

 private:
  std::deque<Data> values_;
};

/// An `initial` as data of this type, whose sizes are known if it is a number.
Data first_value(const Data& initial, const Type& type) {
  if (initial.empty() || is_of_type(initial, type)) return initial;
  if (initial.kind() != Kind::tensor || initial.tensor().elements() != 1)
    fail("'initial' is {}, and the value {}; resize it to that", to_string(initial.type()), to_string(type));
  Data filled = allocate_output(type);
  if (filled.empty()) return filled;
  const Tensor target = filled.kind() == Kind::image ? filled.image().tensor() : filled.tensor();
  Tensor::of(target.dtype(), target.shape(), initial.tensor().numbers()).copy_to(target);
  return filled;
}

/// Histories can hold pictures, so few are kept for tracks that have gone.
template <class T>
struct FewTracks : PerTrack<T> {
  FewTracks() : PerTrack<T>(64) {}
};

/// A track's newest value, with the tick of that time and the track's box.
struct HeldValue {
  History history;
  std::optional<std::int64_t> tick;
  std::optional<Box> box;
};

/// The one of `regions` that entry number `index` of `values` was computed on.
const Data& track_of(std::span<const Data> values, std::size_t index, std::span<const Data> regions, Call& call) {
  const Data& value = values[index];
  if (value.kind() == Kind::region && !value.region().id && value.region().parent) {
    const auto parent = static_cast<std::size_t>(*value.region().parent);
    if (parent >= regions.size())
      fail("a region was found in number {} of {}; give the tracks that were searched as 'regions'", parent,
           regions.size());
    if (!regions[parent].empty() && iou_of(value.region().box(), regions[parent].region().box()) == 0)
      call.note =
          "a region lies outside the track that its `parent` names; as 'regions', give those that were searched";
    return regions[parent];
  }
  if (values.size() != regions.size())
    fail("'in' has {} entries for {} tracks; give the tracks that it was computed on as 'regions'", values.size(),
         regions.size());
  return regions[index];
}

void hold_by_track(Call& call) {
  auto& by_track = state_of<FewTracks<HeldValue>>(call);
  const std::span<const Data> values = entries_of(call.inputs[0]);
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (unusable(values[index]) || call.inputs[1].empty()) continue;
    // A region with an id, as to_points gives, says itself whose it is.
    const bool identified = values[index].kind() == Kind::region && values[index].region().id;
    const Data& track = identified ? values[index] : track_of(values, index, entries_of(call.inputs[1]), call);
    if (unusable(track)) continue;
    HeldValue& held = by_track.of(track.region(), call);
    if (held.tick == call.tick) continue;
    held.history.write(values[index]);
    held.tick = call.tick;
    held.box.reset();
  }

  const Data& tracks = call.inputs.back();
  List entries;
  for (const Data& track : entries_of(tracks)) {
    Data& entry = entries.emplace_back();
    if (unusable(track)) continue;
    HeldValue& held = by_track.of(track.region(), call);
    entry = held.history.newest(call.types.back().entry());
    if (entry.kind() != Kind::region) continue;
    const Box now = track.region().box();
    if (!held.box) held.box = now;
    Region region = held.tick == call.tick ? entry.region() : moved(entry.region(), *held.box, now);
    region.parent = static_cast<int>(entries.size() - 1);
    entry = std::move(region);
  }
  call.outputs[0] = tracks.is_list() ? Data(std::move(entries)) : entries[0];
}

void run_hold(const Operation& /*operation*/, Call& call) {
  if (call.inputs.size() > 1) return hold_by_track(call);
  auto& history = state_of<History>(call);
  if (!call.inputs[0].empty()) history.write(call.inputs[0]);
  call.outputs[0] = history.newest(call.types.back());
}

void run_previous(const Operation& /*operation*/, Call& call) {
  const Data& now = call.inputs[0];
  call.outputs[0] = {};
  if (now.empty()) return;
  auto& history = state_of<History>(call);
  call.outputs[0] = history.newest(call.types.back());
  if (call.outputs[0].empty()) {
    call.outputs[0] = first_value(call.inputs.back(), call.types.back());
    if (now.kind() == Kind::tensor && !history.values().empty())
      call.note =
          "its tensor's shape has changed, so it starts again, as on a first frame; for the last frame's rows, however "
          "many they are, give it a list, as `split_batch` or `to_regions` makes";
  }
  history.write(now);
}

struct Feedback {
  History history;
  Size frame_size;
  /// The last frame had no picture to show the size that a number at `initial` is to fill.
  bool unfilled = false;
};

void run_state_read(const Operation& operation, Call& call) {
  auto& [history, frame_size, unfilled] = state_of<Feedback>(call);
  if (const Data frame = input_at(operation, call, "frame"); !frame.empty() && frame.image().size() != frame_size) {
    frame_size = frame.image().size();
    history = {};
  }
  const Type& type = call.types.back();
  call.outputs[0] = history.newest(type);
  const bool was_skipped = !history.values().empty() && history.values().back().empty();
  const bool first = call.outputs[0].empty() && (!was_skipped || unfilled);
  const Data like = input_at(operation, call, "like");
  unfilled = first && like.empty() && operation.find("like");
  if (!first) return;
  call.outputs[0] = first_value(input_at(operation, call, "initial"),
                                like.empty() ? type : Type::image(type.format(), like.image().size()));
}

void run_state_write(const Operation& /*operation*/, Call& call) {
  state_of<Feedback>(call).history.write(call.inputs[0]);
  call.outputs[0] = call.inputs[0];
}

/// Writes the value unless it is skipped. Gives the window, if it is full of values of the type `entry`.
Data slide(History& history, const Data& value, const Type& entry, std::size_t length) {
  if (!value.empty()) history.write(value, length);
  if (history.values().size() < length || history.newest(entry).empty()) return {};
  const auto tensor_of = [](const Data& data) {
    return data.kind() == Kind::image ? data.image().tensor() : data.tensor();
  };
  const Tensor first = tensor_of(history.values().front());
  Shape shape{static_cast<std::int64_t>(length)};
  for (const std::int64_t axis : first.shape()) shape.push_back(axis);
  const Tensor stacked(first.dtype(), shape);
  for (std::int64_t index = 0; const Data& each : history.values())
    tensor_of(each).copy_to(stacked.slice(index++, 1).reshaped(first.shape()));
  return stacked;
}

void run_window(const Operation& operation, Call& call) {
  const auto length = static_cast<std::size_t>(operation.params.integer("size"));
  const Data& values = call.inputs[0];
  const Type entry = call.types[0].entry();
  if (call.inputs.size() == 1) {
    call.outputs[0] = slide(state_of<History>(call), values, entry, length);
    return;
  }
  const auto of_track = [&](const Data& track, const Data& value) {
    return track.empty() ? Data()
                         : slide(state_of<FewTracks<History>>(call).of(track.region(), call), value, entry, length);
  };
  const Data& tracks = call.inputs[1];
  if (!tracks.is_list()) {
    call.outputs[0] = of_track(tracks, values);
    return;
  }
  if (!values.empty() && values.list().size() != tracks.list().size())
    fail("'in' has {} entries and 'tracks' {}; compute 'in' on those tracks", values.list().size(),
         tracks.list().size());
  List windows;
  for (const Data& track : tracks.list())
    windows.push_back(of_track(track, values.empty() ? Data() : values.list()[windows.size()]));
  call.outputs[0] = std::move(windows);
}

void run_upcoming(const Operation& /*operation*/, Call& call) {
  call.outputs[0] = call.ahead.empty() ? call.inputs[0] : call.ahead.back().inputs[0];
}

// A stream does not run the kernel of `latest` when there is a slow branch behind it. It serves where there is none.
[[maybe_unused]] const bool added =
    add_kernel("native", {"hold", run_hold}) && add_kernel("native", {"latest", run_hold}) &&
    add_kernel("native", {"previous", run_previous}) && add_kernel("native", {"state_read", run_state_read}) &&
    add_kernel("native", {"state_write", run_state_write}) && add_kernel("native", {"window", run_window}) &&
    add_kernel("native", {"upcoming", run_upcoming});

}
}
