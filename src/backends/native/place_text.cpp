// Greedy CTC decoding: takes each time step's best class, collapses repeats, and drops blanks.
#include <cmath>

#include "backends/native/boxes.hpp"
#include "backends/native/floats.hpp"
#include "core/kernel_table.hpp"
#include "ops/readouts.hpp"

namespace skerry {
namespace {

void place_text(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  const ModelData& model = *params.model("model");
  const std::vector<std::string>& dictionary = model.options.labels;
  const Tensor tensor = as_floats(call.inputs[0].tensor());
  const TextAxes axes = text_axes(tensor.shape(), model);
  const std::int64_t blank = params.text("blank") == "first" ? 0 : axes.classes - 1;
  // A dictionary with a line for every class has one for the blank too.
  const std::int64_t first_character = blank == 0 && axes.classes > std::ssize(dictionary) ? 1 : 0;

  std::string text;
  double scores = 0;
  int characters = 0;
  std::int64_t previous = blank;
  for (std::int64_t step = 0; step < axes.steps; ++step) {
    const float* row = tensor.values<float>().data() + (step * axes.step_stride);
    const auto score = [&](std::int64_t k) { return row[k * axes.class_stride]; };
    std::int64_t best = 0;
    for (std::int64_t k = 1; k < axes.classes; ++k)
      if (score(k) > score(best)) best = k;
    if (std::exchange(previous, best) == best || best == blank) continue;
    // PaddleOCR's networks have a class for the space, after those of their dictionary.
    text += best - first_character < std::ssize(dictionary) ? dictionary[best - first_character] : " ";
    double softmax_sum = 0;
    if (params.flag("softmax"))
      for (std::int64_t k = 0; k < axes.classes; ++k) softmax_sum += std::exp(score(k) - score(best));
    scores += params.flag("softmax") ? 1 / softmax_sum : score(best);
    ++characters;
  }

  Region region = operation.find("region") ? call.inputs[2].region() : Region::of(box_of(call.inputs[1].image()));
  region.label = std::move(text);
  region.score = characters > 0 ? scores / characters : 0;
  call.outputs[0] = std::move(region);
}

const bool added = add_kernel("native", {"place_text", place_text});

}
}
