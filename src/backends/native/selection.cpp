// The kernels of ops/selection.cpp.
#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/native/suppression.hpp"
#include "core/entries.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/limits.hpp"
#include "core/pixel_aspect.hpp"

namespace skerry {
namespace {

/// The numbers of a tensor, or the one of each entry of a list. An empty entry has none.
std::vector<std::optional<double>> numbers_at(const Data& at) {
  if (!at.is_list()) {
    check_length(at.tensor().elements());
    const std::vector<double> numbers = at.tensor().numbers();
    return {numbers.begin(), numbers.end()};
  }
  std::vector<std::optional<double>> numbers;
  for (const Data& entry : at.list()) {
    if (!entry.empty() && entry.tensor().elements() != 1)
      fail("each entry of 'at' must be one number, not {}", to_string(entry.tensor().shape()));
    numbers.push_back(entry.empty() ? std::nullopt : std::optional(entry.tensor().numbers()[0]));
  }
  return numbers;
}

Data entry_at(const List& list, std::optional<double> index) {
  if (!index) return {};
  if (*index != std::floor(*index)) fail("the index {} is no whole number; give 'at' booleans or integers", *index);
  const auto length = static_cast<double>(list.size());
  const double place = *index < 0 ? *index + length : *index;
  return place >= 0 && place < length ? list[static_cast<std::size_t>(place)] : Data();
}

void take(const Operation& operation, Call& call) {
  call.outputs[0] = {};
  if (call.inputs[0].empty() || call.inputs[1].empty()) return;
  const List& list = call.inputs[0].list();
  const std::vector<std::optional<double>> at = numbers_at(call.inputs[1]);
  List kept;
  if (operation.inputs[1].dtype() == DType::boolean) {
    if (at.size() != list.size())
      fail("the list has {} entries, and 'at' {} booleans; give one for each entry", list.size(), at.size());
    for (std::size_t i = 0; i < at.size(); ++i)
      if (at[i].value_or(0) != 0) kept.push_back(list[i]);
  } else {
    for (const std::optional<double> index : at) kept.push_back(entry_at(list, index));
  }
  call.outputs[0] = operation.output.is_list() ? Data(std::move(kept)) : kept[0];
}

Box turned_upright(const Region& region) {
  const auto [x, y] = region.center();
  const auto [width, height] = sides_on_screen(region, region.pixel_aspect);
  const auto across = static_cast<float>(width / region.pixel_aspect) / 2;
  const auto down = static_cast<float>(height) / 2;
  return {x - across, y - down, x + across, y + down};
}

void nms(const Operation& operation, Call& call) {
  if (std::ranges::all_of(call.inputs, &Data::empty)) return;
  List regions;
  for (const Data& input : call.inputs)
    for (const Data& entry : entries_of(input))
      if (!unusable(entry) && !std::isnan(entry.region().score.value_or(0))) regions.push_back(entry);
  check_length(regions.size());
  std::ranges::stable_sort(regions, std::greater(), [](const Data& entry) {
    return entry.region().score.value_or(std::numeric_limits<float>::infinity());
  });

  const Params& params = operation.params;
  std::vector<NmsBox> boxes;
  std::vector<Quad> quads;
  const bool upright = params.flag("upright");
  bool rotated = false;
  for (const Data& entry : regions) {
    const Region& region = entry.region();
    boxes.push_back(
        {upright ? turned_upright(region) : region.box(), params.flag("agnostic") ? 0 : region.class_id.value_or(-1)});
    quads.push_back(region.corners());
    rotated |= !upright && !region.map.axis_aligned();
  }
  const auto iou = static_cast<float>(params.number("iou"));
  const std::size_t limit = params.has("limit") ? params.integer("limit") : regions.size();
  List kept;
  for (const auto& cluster : rotated ? suppress_quads(boxes, quads, iou, limit) : suppress(boxes, iou, limit, false))
    kept.push_back(regions[cluster[0]]);
  call.outputs[0] = std::move(kept);
}

const bool added = add_kernel("native", {"take", take}) && add_kernel("native", {"nms", nms});

}
}
