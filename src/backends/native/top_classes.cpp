// The kernel of `classify`: top-k of a classifier's scores, with an optional softmax.
#include <algorithm>
#include <cmath>

#include "backends/native/floats.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "ops/model_ports.hpp"

namespace skerry {
namespace {

/// Empty if the scores can be probabilities.
std::string advice(const Classes& classes, DType dtype) {
  const auto odd = std::ranges::find_if_not(classes, is_probability, &ClassScore::score);
  if (odd == classes.end()) return "";
  const bool levels = dtype == DType::u8 || dtype == DType::i8;
  return fmt::format("a score is {:.4g}, but probabilities lie from 0 to 1; {}", odd->score,
                     levels ? "the model gives quantised levels: add `dequantize: true`"
                            : "the model seems to give logits: add `softmax: true`, or use `infer` to get them as they "
                              "are");
}

void top_classes(const Operation& operation, Call& call) {
  const Tensor tensor = as_floats(call.inputs[0].tensor());
  const std::span<const float> scores = tensor.values<float>();
  std::vector<int> order;
  order.reserve(scores.size());
  for (int i = 0; i < std::ssize(scores); ++i)
    if (std::isfinite(scores[i])) order.push_back(i);

  const auto top = std::min<std::ptrdiff_t>(operation.params.integer("top"), std::ssize(order));
  std::ranges::partial_sort(order, order.begin() + top, {}, [&](int i) { return std::pair(-scores[i], i); });

  const bool softmax = operation.params.flag("softmax");
  const auto exponential = [&](int i) { return std::exp(scores[i] - scores[order[0]]); };
  double total = 0;
  if (softmax)
    for (const int i : order) total += exponential(i);

  Classes classes;
  for (const int i : std::span(order).first(top))
    classes.push_back({i, softmax ? static_cast<float>(exponential(i) / total) : scores[i],
                       label_of(*operation.params.model("model"), i)});
  call.note = advice(classes, call.inputs[0].tensor().dtype());
  call.outputs[0] = std::move(classes);
}

const bool added = add_kernel("native", {"top_classes", top_classes});

}
}
