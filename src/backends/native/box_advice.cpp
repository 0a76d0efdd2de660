#include "backends/native/box_advice.hpp"

#include <algorithm>
#include <cmath>

#include "backends/native/floats.hpp"
#include "core/fail.hpp"
#include "ops/decoder.hpp"

namespace skerry {
namespace {

/// A close-up may well fill the frame, so that is said only after so many, or at the end of a run.
constexpr int close_up_frames = 100;

std::string decoder_of(const Params& params) { return params.has("decoder") ? params.text("decoder") : ""; }

/// `own_cure` is for a decoder that the user wrote.
std::string cure(const Params& params, std::string_view own_cure) {
  const std::string name = decoder_of(params);
  const auto decoder = std::ranges::find(builtin_decoders(), name, &Decoder::name);
  if (decoder == builtin_decoders().end()) return std::string(own_cure);
  const std::string other = decoder->lookalike.empty() ? "" : fmt::format("try `decoder: {}`, or ", decoder->lookalike);
  return fmt::format(
      "decoder '{}' probably misreads this model; {}see what `skerry inspect` proposes. In a decoder of "
      "your own, {}",
      name, other, own_cure);
}

}

void BoxAdvice::add(const Box& box, float score, float class_id) {
  if (std::abs(class_id - std::round(class_id)) > 0.2F) odd_class_ = class_id;
  if (!is_probability(score) && (!odd_score_ || score > *odd_score_)) odd_score_ = score;
  const float width = std::abs(box.width());
  const float height = std::abs(box.height());
  // Models pad their results with rows of zeros.
  if (!frame_ || score == 0 || std::isnan(width + height)) return;
  const auto columns = static_cast<float>(input_.width);
  const auto rows = static_cast<float>(input_.height);
  ++boxes_;

  // Fractions may exceed 1 a little. Offsets and logarithms, read as pixels, give small boxes at the origin.
  const float reach = std::max({std::abs(box.x1), std::abs(box.y1), std::abs(box.x2), std::abs(box.y2)});
  const float side = std::min(columns, rows);
  // A real box in the corner does not reach beyond it.
  const bool at_origin = reach <= std::min(8.0F, side / 16) && (reach <= 3 || std::min(box.x1, box.y1) < 0);
  if (std::max(width, height) <= std::min(1.5F, side / 16) || at_origin) ++specks_;

  const bool giant = width > 3 * columns || height > 3 * rows;
  const auto covers = [&](const Box& part) {
    return box.x1 <= part.x1 + 0.5F && box.y1 <= part.y1 + 0.5F && box.x2 >= part.x2 - 0.5F && box.y2 >= part.y2 - 0.5F;
  };
  if (giant) ++giants_;
  if (giant || covers(*frame_) || covers({0, 0, columns, rows})) ++filling_;
}

BoxDoubt BoxAdvice::doubt(const Params& params) const {
  if (specks_ == boxes_)
    return {fmt::format(
        "every box is under a pixel in size, or within a few pixels of the corner, as fractions are "
        "when they are read as pixels; {}",
        cure(params, fmt::format("multiply fractions by the input's size, {}x{}", input_.width, input_.height)))};
  if (filling_ < boxes_) return {};
  const std::string scale_once = cure(
      params, fmt::format("give pixels of the {}x{} input, and scale them only once", input_.width, input_.height));
  if (giants_ > 0) return {"every box fills the frame or is far larger; " + scale_once};
  return {"every box fills the frame; unless these are close-ups, " + scale_once, close_up_frames};
}

std::string BoxAdvice::text(const Params& params) const {
  if (odd_score_)
    return fmt::format("a score is {:.4g}, but scores lie from 0 to 1; {}", *odd_score_,
                       cure(params,
                            "the fifth column must be the score: apply a sigmoid to logits, and scale "
                            "quantised levels"));
  if (boxes_ > 0) {
    const std::string use = fmt::format("{} {}", decoder_of(params), params.number("score"));
    if (std::string said = record_boxes(*params.model("model"), use, doubt(params)); !said.empty()) return said;
  }
  if (odd_class_)
    return fmt::format("a class is {:.4g}, which is no whole number; {}", *odd_class_,
                       cure(params, "give the score in the fifth column, and the class in the sixth"));
  return "";
}

}
