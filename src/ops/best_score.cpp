#include "ops/best_score.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "core/fail.hpp"

namespace skerry {
namespace {

struct History {
  bool any_found = false;
  /// Set once a run has found nothing.
  std::optional<float> threshold;
  std::optional<ClassScore> best;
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

bool record_detection(const ModelData& model) {
  const std::scoped_lock lock(Histories::instance().mutex);
  return !std::exchange(Histories::instance().of(model).any_found, true);
}

void record_miss(const ModelData& model, float threshold, const std::optional<ClassScore>& best) {
  const std::scoped_lock lock(Histories::instance().mutex);
  History& history = Histories::instance().of(model);
  history.threshold = threshold;
  if (best && (!history.best || best->score > history.best->score)) history.best = best;
}

std::string why_nothing_found(const Model& model) {
  const std::scoped_lock lock(Histories::instance().mutex);
  const auto& [any_found, threshold, best] = Histories::instance().of(*model);
  if (any_found || !threshold) return "";
  const std::string start = fmt::format("model '{}' found nothing", model->options.name);
  if (!best) return start + ", and gave no candidate at all; check its 'input' keys and the decoder";
  const auto& [class_id, score, label] = *best;
  return fmt::format("{}: its best score was {:.3g}, for {}, {}", start, score,
                     label.empty() ? fmt::format("class {}", class_id) : "'" + label + "'",
                     score < *threshold
                         ? fmt::format("and 'score' is {}; lower that, or check the model's 'input' keys", *threshold)
                         : "but that is not among 'classes', or its box has no area inside the frame");
}

}
