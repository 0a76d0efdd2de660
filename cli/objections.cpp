#include "objections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace skerry::cli {
namespace {

std::string unless_within(const std::vector<double>& numbers, double low, double high, std::string_view wanted) {
  const auto odd = std::ranges::find_if_not(numbers, [&](double number) { return number >= low && number <= high; });
  return odd == numbers.end() ? "" : fmt::format("it gives {:.4g}, which is no {}", *odd, wanted);
}

/// The sum of the channels at each place.
std::vector<double> channel_sums(const std::vector<double>& numbers, const MapAxes& map) {
  std::vector<double> sums(numbers.size() / map.channels);
  for (std::size_t i = 0; i < numbers.size(); ++i)
    sums[map.channels_last ? i / map.channels : i % sums.size()] += numbers[i];
  return sums;
}

bool is_about_one(double sum) { return std::abs(sum - 1) < 0.05; }

/// Pearson's.
double correlation(std::vector<double> a, std::vector<double> b) {
  for (std::vector<double>* numbers : {&a, &b}) {
    const double mean = std::reduce(numbers->begin(), numbers->end()) / static_cast<double>(numbers->size());
    for (double& number : *numbers) number -= mean;
  }
  const auto dot = [](const auto& x, const auto& y) { return std::inner_product(x.begin(), x.end(), y.begin(), 0.0); };
  return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

}

std::optional<MapAxes> map_axes(const Shape& shape, Size input) {
  if (shape.size() < 2 || shape.size() > 4 || (shape.size() == 4 && shape[0] > 1)) return std::nullopt;
  const auto from_end = [&](std::size_t n) { return n <= shape.size() ? shape[shape.size() - n] : 1; };
  const auto fitted = [&](std::int64_t height, std::int64_t width, std::int64_t channels,
                          bool channels_last) -> std::optional<MapAxes> {
    // Engines leave the sides open where they follow those of the input through many layers.
    if (height == any_size && width == any_size && shape.size() == 4) return MapAxes{input, channels, channels_last};
    const double across = static_cast<double>(width) / input.width;
    const double down = static_cast<double>(height) / input.height;
    if (std::min(width, height) < 8 || across < 0.12 || std::abs((down / across) - 1) > 0.03) return std::nullopt;
    return MapAxes{{static_cast<int>(width), static_cast<int>(height)}, channels, channels_last};
  };
  std::optional<MapAxes> map = fitted(from_end(2), from_end(1), from_end(3), false);
  if (!map) map = fitted(from_end(3), from_end(2), from_end(1), true);
  return map && map->channels > 0 ? map : std::nullopt;
}

std::string unlike_probabilities(const Tensor& output) {
  std::vector<double> numbers = output.numbers();
  if (output.dtype() == DType::u8)
    for (double& number : numbers) number /= 256;
  if (std::string reason = unless_within(numbers, 0, 1.01, "probability"); !reason.empty()) return reason;
  std::int64_t classes = 1;
  for (const std::int64_t length : output.shape())
    if (length > 1) classes = length;
  const double sum = std::reduce(numbers.begin(), numbers.begin() + std::min(classes, std::ssize(numbers)));
  // Levels round the many small probabilities to 0.
  const bool whole = output.dtype() == DType::u8 ? sum > 0.3 && sum < 1.05 : is_about_one(sum);
  return whole ? "" : fmt::format("its numbers add up to {:.4g}, and probabilities to 1", sum);
}

std::string unlike_logits(const Tensor& output) {
  const std::vector<double> numbers = output.numbers();
  return std::ranges::any_of(numbers, [](double number) { return number < 0; }) ? "" : "it gives no negative logit";
}

bool lacks_objectness(const Tensor& rows) {
  const std::vector<double> numbers = rows.numbers();
  const std::int64_t columns = rows.shape()[rows.shape().size() - 1];
  if (columns < 6) return true;
  const std::int64_t count = std::ssize(numbers) / columns;
  std::int64_t unlike = 0;
  for (auto row = numbers.begin(); row != numbers.end(); row += columns) {
    const double best = *std::max_element(row + 5, row + columns);
    if (row[4] * best >= 0.25) return false;
    // Only YOLOX has offsets, which may be negative.
    if (std::max(row[4], best) > 0.02 || row[0] < 0) ++unlike;
  }
  return unlike <= 1 + (count / 10);
}

std::string unlike_yolov6(const Tensor& rows) {
  const std::vector<double> numbers = rows.numbers();
  for (std::size_t i = 4; i < numbers.size(); i += rows.shape()[rows.shape().size() - 1])
    if (numbers[i] != 1) return "its fifth column is not all ones";
  return "";
}

std::string unlike_fractions(const Tensor& output) { return unless_within(output.numbers(), -0.5, 1.5, "fraction"); }

std::string unlike_mask(const Tensor& output) { return unless_within(output.numbers(), 0, 1.01, "probability"); }

std::string unlike_classes(const Tensor& output, const MapAxes& map) {
  const std::vector<double> numbers = output.numbers();
  if (map.channels == 1) {
    // Floats of 0 and 1 alone are more likely a mask.
    const bool floats = to_string(output.dtype()).starts_with('f');
    return floats && unlike_mask(output).empty() ? "it gives no class numbers" : "";
  }
  if (std::ranges::all_of(channel_sums(numbers, map), is_about_one)) return "";
  const bool heat_maps = unless_within(numbers, -0.2, 1.2, "").empty();
  return heat_maps ? "it gives neither probabilities of classes nor logits, but perhaps heat maps" : "";
}

std::string unlike_picture(const Tensor& output, const MapAxes& map, const Image& picture) {
  const std::vector<double> sums = channel_sums(output.numbers(), map);
  std::vector<double> green;
  green.reserve(sums.size());
  for (std::int64_t y = 0; y < map.size.height; ++y) {
    const std::uint8_t* row = picture.row(static_cast<int>(y * picture.height() / map.size.height));
    for (std::int64_t x = 0; x < map.size.width; ++x) {
      const std::int64_t column = x * picture.width() / map.size.width;
      green.push_back(row[(3 * column) + 1]);
    }
  }
  return sums.size() == green.size() && correlation(sums, green) > 0.5 ? "" : "it does not resemble the picture";
}

}
