// COCO's 80 categories have ids from 1 to 90, with gaps. Models number them from 0 without the gaps (YOLO), by those
// ids (DETR), or by those ids less 1 (TensorFlow Lite's detectors).
#include "io/sinks/coco_categories.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "io/paths.hpp"
#include "skerry/model.hpp"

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

std::int64_t plus_one(int class_id) { return std::int64_t{class_id} + 1; }
std::int64_t as_it_is(int class_id) { return class_id; }
std::int64_t around_gaps(int class_id) {
  std::int64_t id = plus_one(class_id);
  for (std::int64_t other = 1; other <= std::min(id, std::ssize(names)); ++other)
    if (names[other - 1].empty()) ++id;
  return id;
}

bool is_name_of(std::int64_t id, const std::string& given) {
  if (id < 1 || id > std::ssize(names)) return false;
  std::string label = lower_case(given);
  std::erase_if(label, [](unsigned char c) { return c == ' ' || c == '_'; });
  const std::string_view name = names[id - 1];
  return name.substr(0, name.find('|')) == label || name.substr(name.find('|') + 1) == label;
}

/// Not every label need be COCO's, since lists differ in spelling and have fillers such as "N/A".
auto numbering_for(const std::map<int, std::string>& labels) {
  for (const auto id_of : {around_gaps, as_it_is}) {
    const auto fits = [&](const auto& label) { return is_name_of(id_of(label.first), label.second); };
    if (4 * std::ranges::count_if(labels, fits) > 3 * std::ssize(labels)) return id_of;
  }
  return plus_one;
}

/// The models that gave these regions their classes: the nearest on each way back, through `class` where a step sets
/// that, and otherwise through its first port.
std::vector<Model> models_behind(const Value& regions) {
  std::vector<Model> models;
  std::set<const Node*> visited;
  for (std::vector pending{&regions.node()}; !pending.empty();) {
    const Node& step = *pending.back();
    pending.pop_back();
    if (!visited.insert(&step).second || step.inputs.empty()) continue;
    const Operation& operation = step.operation;
    const std::size_t before = models.size();
    for (const auto& [name, param] : operation.params)
      if (const auto* model = std::get_if<Model>(&param.variant())) models.push_back(*model);
    if (models.size() > before) continue;
    const Port& port = port_of(operation, operation.find("class").value_or(0));
    for (std::size_t input = 0; input < step.inputs.size(); ++input)
      if (&port_of(operation, input) == &port) pending.push_back(&step.inputs[input].node());
  }
  return models;
}

}

CocoCategories::CocoCategories(const Result& result, std::size_t output) {
  for (const Model& model :
       output < result.values().size() ? models_behind(result.values()[output]) : std::vector<Model>()) {
    for (int class_id = 0; class_id < std::ssize(model->options.labels); ++class_id) {
      const std::string& label = model->options.labels[class_id];
      if (label.empty()) continue;
      if (const std::string& other = labels_.emplace(class_id, label).first->second; other != label)
        refuse(
            "'{}' and '{}' are both class {}, of different models, and would share a category_id; give them classes of "
            "their own with set_fields, or run each model on its own",
            other, label, class_id);
    }
  }
  has_all_labels_ = !labels_.empty();
  id_of_ = numbering_for(labels_);
}

std::vector<std::int64_t> CocoCategories::ids_of(std::span<const Region* const> regions) {
  if (!has_all_labels_) learn_labels(regions);
  std::vector<std::int64_t> ids;
  for (const Region* region : regions) {
    const int class_id = region->class_id.value_or(0);
    ids.push_back(given_.emplace(class_id, id_of_(class_id)).first->second);
  }
  return ids;
}

void CocoCategories::learn_labels(std::span<const Region* const> regions) {
  const std::size_t before = labels_.size();
  for (const Region* region : regions) {
    if (region->label.empty()) continue;
    const std::string& other = labels_.emplace(region->class_id.value_or(0), region->label).first->second;
    if (!region->class_id && other != region->label)
      refuse("'{}' has no class, and would share a category_id with '{}'; give each region its class", region->label,
             other);
  }
  if (labels_.size() == before) return;
  id_of_ = numbering_for(labels_);
  for (const auto& [class_id, id] : given_)
    if (id_of_(class_id) != id)
      refuse(
          "class {} was given the category_id {}, and the labels that came later call for {}; give the model its "
          "`labels`, or the regions none, which makes each id the class plus 1",
          class_id, id, id_of_(class_id));
}

}
