// COCO's 80 categories have ids from 1 to 90, with gaps. Models number them from 0 without the gaps (YOLO), by those
// ids (DETR), or by those ids less 1 (TensorFlow Lite's detectors).
#include "io/sinks/coco_categories.hpp"

#include <algorithm>
#include <array>

#include "io/paths.hpp"

namespace skerry::io {
namespace {

/// By id less 1, in lower case and without spaces. After a bar stands the name in Darknet's list.
constexpr auto names = std::to_array<std::string_view>({
    // clang-format off
    "person", "bicycle", "car", "motorcycle|motorbike", "airplane|aeroplane", "bus", "train", "truck", "boat",
    "trafficlight", "firehydrant", "", "stopsign", "parkingmeter", "bench", "bird", "cat", "dog", "horse", "sheep",
    "cow", "elephant", "bear", "zebra", "giraffe", "", "backpack", "umbrella", "", "", "handbag", "tie", "suitcase",
    "frisbee", "skis", "snowboard", "sportsball", "kite", "baseballbat", "baseballglove", "skateboard", "surfboard",
    "tennisracket", "bottle", "", "wineglass", "cup", "fork", "knife", "spoon", "bowl", "banana", "apple", "sandwich",
    "orange", "broccoli", "carrot", "hotdog", "pizza", "donut", "cake", "chair", "couch|sofa", "pottedplant", "bed", "",
    "diningtable", "", "", "toilet", "", "tv|tvmonitor", "laptop", "mouse", "remote", "keyboard", "cellphone",
    "microwave", "oven", "toaster", "sink", "refrigerator", "", "book", "clock", "vase", "scissors", "teddybear",
    "hairdrier", "toothbrush",
    // clang-format on
});
static_assert(names.size() == 90);

}

std::int64_t coco_category(const Region& region) {
  const std::int64_t class_id = region.class_id.value_or(0);
  std::string label = lower_case(region.label);
  std::erase_if(label, [](unsigned char c) { return c == ' ' || c == '_'; });
  const auto* const found = std::ranges::find_if(names, [&](std::string_view name) {
    return name.substr(0, name.find('|')) == label || name.substr(name.find('|') + 1) == label;
  });
  if (label.empty() || found == names.end()) return class_id + 1;
  const std::int64_t id = found - names.begin() + 1;
  const std::int64_t without_gaps = id - 1 - std::count(names.begin(), found, "");
  return class_id == without_gaps || class_id == id ? id : class_id + 1;
}

}
