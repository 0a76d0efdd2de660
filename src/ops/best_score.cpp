#include "ops/best_score.hpp"

#include <map>
#include <mutex>

#include "core/fail.hpp"

namespace skerry {
namespace {

struct BoxHistory {
  bool any_plausible = false;
  int doubted_frames = 0;
  /// Empty once it has been said.
  std::string unsaid;
};

struct History {
  bool any_found = false;
  /// Set once a run has found nothing.
  std::optional<float> threshold;
  std::optional<ClassScore> best;
  std::map<std::string, BoxHistory> boxes;
};

class Histories {
 public:
  /// Never destroyed: a stream may still run while the process exits.
  static Histories& instance() {
    static auto* const histories = new Histories;
    return *histories;
  }

  /// The caller holds `mutex`.
  History& of(const ModelData& model) {
    if (const auto found = by_network_.find(model.network); found != by_network_.end()) return found->second;
    std::erase_if(by_network_, [](const auto& entry) { return entry.first.expired(); });
    return by_network_[model.network];
  }

  std::mutex mutex;

 private:
  std::map<std::weak_ptr<const Network>, History, std::owner_less<>> by_network_;
};

}

void record_detection(const ModelData& model) {
  const std::scoped_lock lock(Histories::instance().mutex);
  Histories::instance().of(model).any_found = true;
}

std::string record_boxes(const ModelData& model, const std::string& use, const BoxDoubt& doubt) {
  const std::scoped_lock lock(Histories::instance().mutex);
  BoxHistory& history = Histories::instance().of(model).boxes[use];
  history.any_plausible |= doubt.text.empty();
  history.unsaid.clear();
  if (history.any_plausible) return "";
  if (history.doubted_frames + 1 >= doubt.frames) return doubt.text;
  ++history.doubted_frames;
  history.unsaid = doubt.text;
  return "";
}

void record_miss(const ModelData& model, float threshold, const std::optional<ClassScore>& best) {
  const std::scoped_lock lock(Histories::instance().mutex);
  History& history = Histories::instance().of(model);
  history.threshold = threshold;
  if (best && (!history.best || best->score > history.best->score)) history.best = best;
}

std::string closing_advice(const Model& model) {
  const std::scoped_lock lock(Histories::instance().mutex);
  const auto& [any_found, threshold, best, boxes] = Histories::instance().of(*model);
  for (const auto& [use, history] : boxes)
    if (!history.unsaid.empty()) return fmt::format("model '{}': {}", model->options.name, history.unsaid);
  if (any_found || !threshold) return "";
  const std::string start = fmt::format("model '{}' found nothing", model->options.name);
  if (!best) return start + ", and gave no candidate at all; check its 'input' keys and the decoder";
  const auto& [class_id, score, label] = *best;
  return fmt::format(
      "{}: its best score was {:.3g}, for {}, {}", start, score,
      label.empty() ? fmt::format("class {}", class_id) : "'" + label + "'",
      score < *threshold
          ? fmt::format("and 'score' is {}; lower that, or check the model's 'input' keys", *threshold)
          : "but that is not among 'classes', or its box has no area inside the frame; a decoder must give "
            "corners, not a centre and a size");
}

}
