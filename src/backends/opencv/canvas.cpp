#include "backends/opencv/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "backends/opencv/table.hpp"
#include "backends/opencv/text/text_line.hpp"
#include "core/pixel_conventions.hpp"

namespace skerry::opencv {
namespace {

/// OpenCV takes places between pixels as integers with this many binary places.
constexpr int shift = 4;
constexpr std::size_t longest_caption = 80;
constexpr float tint_opacity = 0.45F;

bool finite(Point point) { return std::isfinite(point.x) && std::isfinite(point.y); }

cv::Point2l fixed_point(Point point) {
  const auto scaled = [](double place) { return std::llround(std::clamp(place - 0.5, -1e7, 1e7) * (1 << shift)); };
  return {scaled(point.x), scaled(point.y)};
}

void mix(cv::Vec3b& pixel, const cv::Vec3b& color, float weight) {
  for (int c = 0; c < 3; ++c) pixel[c] = cv::saturate_cast<uchar>(pixel[c] + (weight * (color[c] - pixel[c])));
}

/// One line of text on a filled box.
class Label {
 public:
  /// It leaves any advice in `note`.
  Label(const std::string& text, int height, std::size_t most_characters, std::string& note)
      : line_(text, TextSize::of_height(height), most_characters), padding_(std::max(2, height / 3)) {
    // Marks above and below the letters first move the baseline, and then make the box taller.
    const cv::Range rows = line_.rows();
    height_ = std::max(height + (2 * padding_), rows.size() + 2);
    baseline_ =
        std::clamp(padding_ + height - TextSize::of_height(height).stroke, 1 - rows.start, height_ - 1 - rows.end);
    if (note.empty()) note = line_.note();
  }

  cv::Size size() const { return {line_.width() + (2 * padding_), height_}; }

  void paint(cv::Mat& pixels, bool rgb, cv::Point origin, const cv::Vec3b& background) const {
    cv::rectangle(pixels, cv::Rect(origin, size()), background, cv::FILLED);
    const bool light = background[0] + (4 * background[1]) + background[2] > 6 * 120;
    line_.paint(pixels, origin + cv::Point(padding_, baseline_), light ? 16 : 255, rgb);
  }

 private:
  TextLine line_;
  int padding_;
  int height_;
  int baseline_;
};

/// The start nearest to `wanted` that keeps `length` within `side`.
int placed(double wanted, int length, int side) {
  return static_cast<int>(std::clamp<double>(std::round(wanted), 0, std::max(0, side - length)));
}

double scale_to_bytes(const Image& picture) {
  if (picture.format().dtype == DType::u16) return 1.0 / 257;
  return picture.format().dtype == DType::f32 && cv::countNonZero(as_mat(picture).reshape(1) > largest_fraction) == 0
             ? 255
             : 1;
}

}

cv::Rect pixels_under(const Box& box, cv::Size picture) {
  if (!finite({box.x1, box.y1}) || !finite({box.x2, box.y2})) return {};
  const auto within = [](double place, int side) { return static_cast<int>(std::clamp<double>(place, 0, side)); };
  return {cv::Point(within(std::floor(box.x1), picture.width), within(std::floor(box.y1), picture.height)),
          cv::Point(within(std::ceil(box.x2), picture.width), within(std::ceil(box.y2), picture.height))};
}

Canvas::Canvas(const Image& source, const Image& target)
    : pixels_(as_mat(target)), rgb_(target.format().color == Color::rgb) {
  as_mat(source).convertTo(pixels_, CV_8U, scale_to_bytes(source));
}

cv::Vec3b Canvas::color(int red, int green, int blue) const {
  return rgb_ ? cv::Vec3b(red, green, blue) : cv::Vec3b(blue, green, red);
}

cv::Vec3b Canvas::palette(std::int64_t index) const {
  constexpr std::array colors{0x22D37B, 0x38BDF8, 0xFFC21A, 0xFF5C7A, 0xA78BFA, 0xFF8A3D,
                              0x2DE2D0, 0xF472E6, 0xB5E835, 0x4F7DFF, 0xE5383B, 0xF5F0E1};
  const int rgb = colors[static_cast<std::uint64_t>(index) % colors.size()];
  return color(rgb >> 16, (rgb >> 8) & 255, rgb & 255);
}

int Canvas::default_thickness() const { return 1 + ((pixels_.cols + pixels_.rows) / 1001); }

int Canvas::text_height() const { return std::max(8, (pixels_.cols + pixels_.rows + 500) / 150); }

void Canvas::path(std::span<const Point> points, bool closed, const cv::Vec3b& color, int thickness) {
  // Lines are cut to the picture and a margin first, so that one from far away costs no more than any other.
  const std::int64_t margin = (thickness + 2) << shift;
  const cv::Point2l offset(margin, margin);
  const cv::Size2l area((pixels_.cols << shift) + (2 * margin), (pixels_.rows << shift) + (2 * margin));
  for (std::size_t i = closed ? 0 : 1; i < points.size(); ++i) {
    const Point previous = points[(i + points.size() - 1) % points.size()];
    if (!finite(previous) || !finite(points[i])) continue;
    cv::Point2l from = fixed_point(previous) + offset;
    cv::Point2l to = fixed_point(points[i]) + offset;
    if (cv::clipLine(area, from, to))
      cv::line(pixels_, from - offset, to - offset, color, thickness, cv::LINE_AA, shift);
  }
}

void Canvas::outline(const Region& region, const cv::Vec3b& color, int thickness) {
  if (!region.map.axis_aligned()) return path(region.corners(), true, color, thickness);
  // Whole pixels just inside the box: sharp, and still there when the box is clipped to the frame.
  const Box exact = region.box();
  const Box box{std::round(exact.x1), std::round(exact.y1), std::round(exact.x2), std::round(exact.y2)};
  const auto inset = static_cast<float>(thickness);
  for (const Box& side : {Box{box.x1, box.y1, box.x2, box.y1 + inset}, Box{box.x1, box.y2 - inset, box.x2, box.y2},
                          Box{box.x1, box.y1, box.x1 + inset, box.y2}, Box{box.x2 - inset, box.y1, box.x2, box.y2}})
    pixels_(pixels_under(side, pixels_.size())).setTo(color);
}

void Canvas::dot(Point centre, float radius, const cv::Vec3b& color) {
  // OpenCV's circles are lumpy at the radius of a pixel or two, which a mesh needs.
  const float reach = radius + 0.5F;
  const cv::Rect area =
      pixels_under({centre.x - reach, centre.y - reach, centre.x + reach, centre.y + reach}, pixels_.size());
  for (int y = area.y; y < area.br().y; ++y) {
    for (int x = area.x; x < area.br().x; ++x) {
      const auto distance = static_cast<float>(cv::norm(cv::Point2f(x + 0.5F - centre.x, y + 0.5F - centre.y)));
      mix(pixels_.at<cv::Vec3b>(y, x), color, std::clamp(reach - distance, 0.0F, 1.0F));
    }
  }
}

void Canvas::tint(const Image& mask, const Transform& map, const cv::Vec3b& color) {
  const cv::Rect area = pixels_under(Region{.map = map}.box(), pixels_.size());
  if (area.empty() || mask.format().channels != 1) return;
  const DType dtype = mask.format().dtype;
  cv::Mat weights;
  as_mat(mask).convertTo(weights, CV_8U, dtype == DType::u8 ? 1 : dtype == DType::u16 ? 1.0 / 257 : 255);

  // OpenCV counts from the centres of pixels, on both sides.
  const Transform from_area{{1, 0, area.x + 0.5, 0, 1, area.y + 0.5, 0, 0, 1}};
  const Transform to_mask{{1.0 * mask.width(), 0, -0.5, 0, 1.0 * mask.height(), -0.5, 0, 0, 1}};
  const Transform area_to_mask = to_mask * map.inverse() * from_area;
  cv::Mat stretched;
  cv::warpPerspective(weights, stretched, cv::Matx33d(area_to_mask.m.data()), area.size(),
                      cv::INTER_LINEAR | cv::WARP_INVERSE_MAP,
                      map.axis_aligned() ? cv::BORDER_REPLICATE : cv::BORDER_CONSTANT);
  for (int y = 0; y < area.height; ++y) {
    auto* row = pixels_.ptr<cv::Vec3b>(area.y + y) + area.x;
    for (int x = 0; x < area.width; ++x)
      if (const uchar weight = stretched.at<uchar>(y, x)) mix(row[x], color, weight * (tint_opacity / 255));
  }
}

void Canvas::caption(const std::string& text, Point corner, const cv::Vec3b& background) {
  if (text.empty() || !finite(corner)) return;
  const Label label(text, text_height(), longest_caption, note_);
  const cv::Size size = label.size();
  const cv::Point origin(placed(corner.x, size.width, pixels_.cols),
                         placed(corner.y - size.height, size.height, pixels_.rows));
  label.paint(pixels_, rgb_, origin, background);
}

void Canvas::badge(const std::string& text, Point tip, Point tail, const cv::Vec3b& background) {
  const double longer = std::max(std::abs(tip.x - tail.x), std::abs(tip.y - tail.y));
  if (!finite(tip) || !finite(tail) || !std::isnormal(longer)) return;
  const Label label(text, 3 * text_height() / 2, longest_caption, note_);
  const auto start = [&](double to, double from, int length, int side) {
    return placed(to + ((((to - from) / longer) - 1) * length / 2), length, side);
  };
  const cv::Size size = label.size();
  label.paint(pixels_, rgb_,
              {start(tip.x, tail.x, size.width, pixels_.cols), start(tip.y, tail.y, size.height, pixels_.rows)},
              background);
}

void Canvas::paragraph(const std::string& text, Point at, const Box& within, int height, const cv::Vec3b& background) {
  // No letter is narrower than a fifth of its height, so no more than these can show.
  const int most_letters = 1 + (5 * pixels_.cols / height);
  const int most_lines = 1 + (pixels_.rows / height);
  std::vector<std::pair<Label, bool>> lines;
  int total_height = 0;
  std::istringstream stream(text);
  for (std::string line; std::ssize(lines) < most_lines && std::getline(stream, line);) {
    lines.emplace_back(Label(line, height, most_letters, note_), line.empty());
    total_height += lines.back().first.size().height;
  }

  const auto start = [](double offset, double low, double high, int length, int side) {
    return placed(offset < 0 ? high + offset - length : low + offset, length, side);
  };
  int top = start(at.y, within.y1, within.y2, total_height, pixels_.rows);
  for (const auto& [label, blank] : lines) {
    const cv::Size size = label.size();
    if (!blank)
      label.paint(pixels_, rgb_, {start(at.x, within.x1, within.x2, size.width, pixels_.cols), top}, background);
    top += size.height;
  }
}

}
