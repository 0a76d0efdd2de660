#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "backends/opencv/canvas.hpp"
#include "backends/opencv/table.hpp"
#include "core/entries.hpp"
#include "core/fail.hpp"
#include "core/input_at.hpp"
#include "ops/text_template.hpp"
#include "ops/zones.hpp"

namespace skerry::opencv {
namespace {

/// Below this, a model says that it cannot see the point.
constexpr float lowest_point_score = 0.5F;

cv::Vec3b pen_color(const Canvas& canvas, const Params& params, std::int64_t index) {
  if (!params.has("color")) return canvas.palette(index);
  const std::vector<double>& rgb = params.numbers("color");
  return canvas.color(static_cast<int>(rgb[0]), static_cast<int>(rgb[1]), static_cast<int>(rgb[2]));
}

int pen_thickness(const Canvas& canvas, const Params& params, float subject_side = 1e6F) {
  if (params.has("thickness")) return params.integer("thickness");
  return static_cast<int>(std::clamp<float>(subject_side / 20, 1, canvas.default_thickness()));
}

void append(std::string& text, const std::string& word) { text += text.empty() || word.empty() ? word : " " + word; }

std::string caption_of(const ClassScore& prediction) {
  return fmt::format("{} {:.2f}",
                     prediction.label.empty() ? fmt::format("class {}", prediction.class_id) : prediction.label,
                     prediction.score);
}

/// The classes take the place of the region's own label and score.
std::string caption_of(const Region& region, const Data& classes, int text_height) {
  std::string text = region.id ? fmt::format("#{}", *region.id) : "";
  if (!classes.empty() && !classes.classes().empty()) {
    append(text, caption_of(classes.classes()[0]));
    return text;
  }
  // A detector of one kind of thing calls it class 0, which says nothing.
  const bool numbered = region.label.empty() && region.class_id.value_or(0) != 0;
  append(text, numbered ? fmt::format("class {}", *region.class_id) : region.label);
  const bool roomy = region.width() > 3.0F * static_cast<float>(text_height);
  if (region.score && roomy) append(text, fmt::format("{:.2f}", *region.score));
  return text;
}

/// Seventeen points with scores are taken for COCO's: nose, eyes, ears, shoulders, elbows, wrists, hips, knees and
/// ankles, the left one first.
std::vector<double> skeleton_for(const Region& region, const Params& params) {
  if (params.has("links")) return params.tensor("links").numbers();
  if (region.point_scores.size() != 17) return {};
  return {0, 1, 0, 2, 1, 3, 2, 4, 5, 6, 5, 7, 7, 9, 6, 8, 8, 10, 5, 11, 6, 12, 11, 12, 11, 13, 13, 15, 12, 14, 14, 16};
}

void draw_points(Canvas& canvas, const Region& region, const Params& params, const cv::Vec3b& color, int thickness) {
  const std::vector<Point>& points = region.points;
  if (points.empty()) return;
  const auto visible = [&](double i) {
    if (i < 0 || !std::isless(i, points.size())) return false;
    const auto index = static_cast<std::size_t>(i);
    return index >= region.point_scores.size() || region.point_scores[index] >= lowest_point_score;
  };
  const std::vector<double> links = skeleton_for(region, params);
  for (std::size_t k = 0; k < links.size(); k += 2)
    if (visible(links[k]) && visible(links[k + 1]))
      canvas.path(
          std::array{points[static_cast<std::size_t>(links[k])], points[static_cast<std::size_t>(links[k + 1])]}, false,
          color, thickness);

  // The closer the points lie, the smaller they are, so that a mesh does not hide its face.
  const float spacing = std::sqrt(region.width() * region.height() / static_cast<float>(points.size()));
  const float radius = std::clamp(spacing / 12, 0.6F, 1.0F + static_cast<float>(thickness));
  for (std::size_t i = 0; i < points.size(); ++i)
    if (visible(static_cast<double>(i))) canvas.dot(points[i], radius, color);
}

/// The left end of an outline's highest side.
Point top_left(std::span<const Point> corners) {
  return std::ranges::min(corners, {}, [](Point corner) { return corner.y + (0.3F * corner.x); });
}

struct Caption {
  std::string text;
  Point corner;
  cv::Vec3b background;
};

void draw(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  const Image& picture = call.inputs[0].image();
  const Box frame{0, 0, static_cast<float>(picture.width()), static_cast<float>(picture.height())};
  Canvas canvas(picture, call.outputs[0].image());
  const std::optional<std::size_t> text_port = operation.find("text");
  const Data text = text_port ? call.inputs[*text_port] : Data();

  // A lone result of `classify` belongs to a lone region, or else to the frame.
  const bool text_for_regions = operation.find("regions") && operation.inputs[1].kind() == Kind::region &&
                                !call.inputs[1].empty() && !text.empty() && text.is_list() == call.inputs[1].is_list();
  if (text_for_regions && entries_of(text).size() != entries_of(call.inputs[1]).size())
    fail("'text' has {} entries for {} regions; classify the first of 'regions'", entries_of(text).size(),
         entries_of(call.inputs[1]).size());

  std::vector<Caption> captions;
  for (std::size_t input = 1; input < text_port.value_or(call.inputs.size()); ++input) {
    const std::span<const Data> entries = entries_of(call.inputs[input]);
    const auto series = static_cast<std::int64_t>(input - 1);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].kind() == Kind::image)
        canvas.tint(entries[i].image(), Transform::onto(frame), pen_color(canvas, params, series));
      if (entries[i].kind() != Kind::region || !entries[i].region().valid()) continue;

      const Region& region = entries[i].region();
      const cv::Vec3b color = pen_color(canvas, params, region.id.value_or(region.class_id.value_or(0) + series));
      const int thickness = pen_thickness(canvas, params, std::min(region.width(), region.height()));
      if (region.mask) canvas.tint(*region.mask, region.map, color);
      if (params.flag("boxes")) canvas.outline(region, color, thickness);
      draw_points(canvas, region, params, color, thickness);
      if (pixels_under(region.box(), {picture.width(), picture.height()}).empty()) continue;
      const Data classes = text_for_regions && input == 1 ? entries_of(text)[i] : Data();
      captions.push_back({caption_of(region, classes, canvas.text_height()), top_left(region.corners()), color});
    }
  }
  if (!params.flag("labels")) return;
  // Last and from the worst up, so that no line crosses a caption, and the best is on top.
  std::ranges::reverse(captions);
  for (const Caption& caption : captions) canvas.caption(caption.text, caption.corner, caption.background);
  if (!text_for_regions && text.kind() == Kind::classes) {
    float bottom = 0;
    for (const ClassScore& prediction : text.classes()) {
      bottom += 1.8F * static_cast<float>(canvas.text_height());
      if (bottom <= frame.y2) canvas.caption(caption_of(prediction), {0, bottom}, pen_color(canvas, params, 0));
    }
  }
  call.note = canvas.note();
}

void draw_lines(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  Canvas canvas(call.inputs[0].image(), call.outputs[0].image());
  const cv::Vec3b color = pen_color(canvas, params, 2);
  const int thickness = pen_thickness(canvas, params);
  for (const Data& entry : entries_of(call.inputs[1])) {
    if (entry.kind() == Kind::region)
      canvas.path(entry.region().points, params.flag("closed"),
                  pen_color(canvas, params, entry.region().id.value_or(2)), thickness);
    if (entry.kind() != Kind::tensor) continue;

    const std::vector<Point> points = points_of(entry.tensor());
    const Shape& shape = entry.tensor().shape();
    const bool segments = shape[shape.size() - 1] == 4;
    const std::size_t length = segments ? 2 : shape.size() > 1 ? shape[shape.size() - 2] : 1;
    for (std::size_t first = 0; first < points.size(); first += length)
      canvas.path(std::span(points).subspan(first, length), params.flag("closed") && length > 2, color, thickness);
  }
}

void draw_text(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  Canvas canvas(call.inputs[0].image(), call.outputs[0].image());
  const TextTemplate text(params.text("text"));
  const std::vector<double>& at = params.numbers("at");
  const std::span<const Data> values = call.inputs.subspan(1, text.fields());
  const auto write = [&](std::span<const Data> shown, const Box& within, int usual_height) {
    canvas.paragraph(text.filled(shown), {static_cast<float>(at[0]), static_cast<float>(at[1])}, within,
                     params.has("height") ? params.integer("height") : usual_height, pen_color(canvas, params, 0));
    call.note = canvas.note();
  };
  const Size size = call.inputs[0].image().size();
  if (!operation.find("regions"))
    return write(values, {0, 0, static_cast<float>(size.width), static_cast<float>(size.height)},
                 3 * canvas.text_height() / 2);

  const Data& regions = call.inputs.back();
  const std::span<const Data> entries = entries_of(regions);
  const auto has_one_each = [&](const Data& value) { return regions.is_list() && value.is_list(); };
  for (const Data& value : values)
    if (has_one_each(value) && value.list().size() != entries.size())
      fail("one of 'values' has {} entries for {} regions; compute it on those regions", value.list().size(),
           entries.size());
  // From the worst up, so that the best is on top.
  for (std::size_t i = entries.size(); i-- > 0;) {
    if (entries[i].empty() || pixels_under(entries[i].region().box(), {size.width, size.height}).empty()) continue;
    std::vector<Data> own;
    own.reserve(values.size());
    for (const Data& value : values) own.push_back(has_one_each(value) ? value.list()[i] : value);
    // Below the region, where it hides neither that nor the caption of `draw`.
    const Box box = entries[i].region().box();
    write(own, {box.x1, box.y2, box.x2, box.y2}, canvas.text_height());
  }
}

/// An arrow from the line's middle in the direction 1 or -1, with the count at its tip.
void draw_direction(Canvas& canvas, const Line& line, int direction, double count, const cv::Vec3b& color,
                    int thickness) {
  const double unit = direction * canvas.text_height() / line.length();
  const double dx = (line.to.x - line.from.x) * unit;
  const double dy = (line.to.y - line.from.y) * unit;
  // In units of the text's height: away from the line, and along it.
  const auto at = [&](double away, double along) {
    return Point{static_cast<float>(((line.from.x + line.to.x) / 2) - (away * dy) + (along * dx)),
                 static_cast<float>(((line.from.y + line.to.y) / 2) + (away * dx) + (along * dy))};
  };
  canvas.path(std::array{at(0, 0), at(2, 0)}, false, color, thickness);
  canvas.path(std::array{at(1.3, 0.6), at(2, 0), at(1.3, -0.6)}, false, color, thickness);
  canvas.badge(fmt::format("{:.0f}", count), at(2.4, 0), at(0, 0), color);
}

void draw_totals(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  Canvas canvas(call.inputs[0].image(), call.outputs[0].image());
  const int thickness = pen_thickness(canvas, params);
  const auto at = [&](std::string_view port) {
    const Data input = input_at(operation, call, port);
    return input.empty() ? std::nullopt : std::optional(input.tensor());
  };
  if (const std::optional<Tensor> numbers = at("zone")) {
    const Zone zone(*numbers);
    const cv::Vec3b color = pen_color(canvas, params, 6);
    canvas.path(zone.outline(), true, color, thickness);
    if (const std::optional<Tensor> inside = at("inside")) {
      const std::vector<double> totals = inside->numbers();
      // Regions without ids cannot be told apart.
      const std::string ever = totals[1] < totals[0] ? "" : fmt::format(", {:.0f} in all", totals[1]);
      canvas.caption(fmt::format("{:.0f} inside{}", totals[0], ever), top_left(zone.outline()), color);
    }
  }
  if (const std::optional<Tensor> numbers = at("lines")) {
    const std::vector<Line> lines = lines_of(*numbers);
    const cv::Vec3b color = pen_color(canvas, params, 2);
    for (const Line& line : lines) canvas.path(std::array{line.from, line.to}, false, color, thickness);
    const std::optional<Tensor> crossings = at("crossings");
    const std::vector<double> totals = crossings ? crossings->numbers() : std::vector<double>();
    for (std::size_t k = 0; k < totals.size(); ++k)
      draw_direction(canvas, lines[k / 2], k % 2 == 0 ? 1 : -1, totals[k], color, thickness);
  }
}

const bool added = add_kernel({"draw_totals", draw_totals}) && add_kernel({"draw", draw}) &&
                   add_kernel({"draw_lines", draw_lines}) && add_kernel({"draw_text", draw_text});

}
}
