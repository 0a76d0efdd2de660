// A comparison as JSON and as text.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "skerry/compare.hpp"

namespace skerry {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Comparison::Side& side) {
  return {{"frames", side.frames}, {"processor_seconds", side.processor_seconds}, {"wall_seconds", side.wall_seconds}};
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string details_of(const OutputAgreement& output) {
  if (output.things + output.other_things == 0) return output.doubt.empty() ? output.measure : output.doubt;
  std::string text = fmt::format("{}: {} and {}", output.measure, output.things, output.other_things);
  const auto add = [&](const char* key, const char* format, double factor = 1) {
    if (const auto found = output.details.find(key); found != output.details.end())
      text += fmt::format(fmt::runtime(format), found->second * factor);
  };
  if (output.measure != "boxes") add("f1", ", F1 {:.3f}");
  if (output.measure == "boxes") add("iou", ", mean IoU {:.2f}");
  add("point_error", ", off by {:.2f}% of their region's size", 100);
  add("mask_dice", ", Dice {:.3f}");
  add("cosine", ", cosine {:.4f}");
  add("relabelled", ", {:.0f} with another class or text");
  add("tracks", ", in {:.0f}");
  add("other_tracks", " and {:.0f} tracks");
  add("skipped", "; {:.0f} on frames that one side skipped");
  add("where_both_ran", ", and {:.3f} on the rest");
  const auto rest = output.details.find("where_both_ran");
  if (output.measure == "pictures" && (rest == output.details.end() ? output.agreement : rest->second) < 1)
    text += "; a lost region hardly changes this figure, so make any regions an output too";
  return output.doubt.empty() ? text : text + "; too small a sample: " + output.doubt;
}

}

std::string Comparison::json() const {
  const auto doubted = [](const OutputAgreement& output) { return !output.doubt.empty(); };
  Json all{{"speedup", speedup()}, {"wall_speedup", wall_speedup()}, {"agreement", Json::object()}};
  all["too_small"] = !doubt.empty() || std::ranges::any_of(outputs, doubted);
  all["doubt"] = text_or_null(doubt);
  all["first"] = json_of(first);
  all["other"] = json_of(other);
  for (const OutputAgreement& output : outputs) {
    all["agreement"][output.name] = output.agreement;
    Json& own = all["outputs"][output.name];
    own = {{"agreement", output.agreement},
           {"measure", output.measure},
           {"things", output.things},
           {"other_things", output.other_things},
           {"doubt", text_or_null(output.doubt)}};
    for (const auto& [key, value] : output.details) own[key] = value;
  }
  all["errors"] = errors;
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string Comparison::text() const {
  std::string text = fmt::format("speed-up  {:.2f} in processor time ({:.3f} s and {:.3f} s), {:.2f} in wall time{}\n",
                                 speedup(), first.processor_seconds, other.processor_seconds, wall_speedup(),
                                 doubt.empty() ? "" : "; too small a sample: " + doubt);
  text += fmt::format("frames    {} and {}\nagreement\n", first.frames, other.frames);
  std::size_t width = 0;
  for (const OutputAgreement& output : outputs) width = std::max(width, output.name.size());
  for (const OutputAgreement& output : outputs) {
    std::string figure = output.measure == "nothing" ? "?" : fmt::format("{:.3f}", output.agreement);
    if (const auto margin = output.details.find("margin"); margin != output.details.end())
      figure += fmt::format(" +-{:.3f}", margin->second);
    text += fmt::format("  {:{}}  {:13}  {}\n", output.name, width, figure, details_of(output));
  }
  return text;
}

}
