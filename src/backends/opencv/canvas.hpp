#pragma once

#include <opencv2/core.hpp>
#include <span>
#include <string>

#include "skerry/region.hpp"

namespace skerry::opencv {

/// The whole pixels of a picture that a box touches. It is empty for a box that is outside or not finite.
cv::Rect pixels_under(const Box& box, cv::Size picture);

/// Paints on an 8-bit picture of three channels. Coordinates are Skerry's, and may be far outside or not finite.
class Canvas {
 public:
  /// Starts `target` as an 8-bit copy of `source`.
  Canvas(const Image& source, const Image& target);

  /// In the picture's order of channels.
  cv::Vec3b color(int red, int green, int blue) const;
  /// One of a series of colours that are easy to tell apart.
  cv::Vec3b palette(std::int64_t index) const;
  /// A line's thickness and a capital's height that suit the picture's size.
  int default_thickness() const;
  int text_height() const;

  void path(std::span<const Point> points, bool closed, const cv::Vec3b& color, int thickness);
  void outline(const Region& region, const cv::Vec3b& color, int thickness);
  void dot(Point centre, float radius, const cv::Vec3b& color);
  /// Tints by a gray mask that `map` stretches from the unit square.
  void tint(const Image& mask, const Transform& map, const cv::Vec3b& color);
  /// Text on a filled box whose bottom left corner is at `corner`, moved as far as it must be to stay in the picture.
  void caption(const std::string& text, Point corner, const cv::Vec3b& background);
  /// Larger text on a filled box that touches `tip`, and lies beyond it as seen from `tail`.
  void badge(const std::string& text, Point tip, Point tail, const cv::Vec3b& background);
  /// Lines of text on filled boxes. `at` is their top left corner in `within` or, where negative, the other from its
  /// far side.
  void paragraph(const std::string& text, Point at, const Box& within, int height, const cv::Vec3b& background);
  /// Advice, if some text could not be shown.
  const std::string& note() const { return note_; }

 private:
  cv::Mat pixels_;
  bool rgb_;
  std::string note_;
};

}
