#include "io/sinks/result_json.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <ctime>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "io/sinks/run_lengths.hpp"

namespace skerry::io {
namespace {

bool holds_images(const Data& data) {
  return data.is_list() ? std::ranges::any_of(data.list(), holds_images) : data.kind() == Kind::image;
}

/// Writes straight into the text: a tree of JSON values would take longer than the models do on a face mesh.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& text) : text_(text) {}

  void open_object() { text_ += '{'; }
  void close_object() { text_ += '}'; }
  void key(std::string_view name) {
    if (text_.back() != '{') text_ += ", ";
    write(name);
    text_ += ": ";
  }
  template <class T>
  void member(std::string_view name, const T& value) {
    key(name);
    write(value);
  }
  /// Images are left out.
  void field(std::string_view name, const Data& data) {
    if (!holds_images(data)) member(name, data);
  }

  void write(std::string_view text) {
    const auto needs_no_escape = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(text, needs_no_escape)) {
      text_.append(1, '"').append(text).append(1, '"');
    } else {
      text_ += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
  }
  void write(const std::string& text) { write(std::string_view(text)); }

  template <class T>
    requires std::is_arithmetic_v<T>
  void write(T number) {
    if constexpr (std::is_floating_point_v<T>) {
      if (!std::isfinite(number)) return write(nullptr);
    }
    std::array<char, 32> digits;
    char* end = std::to_chars(digits.begin(), digits.end(), number).ptr;
    text_.append(digits.data(), end - digits.data());
    if constexpr (std::is_floating_point_v<T>) {
      if (std::none_of(digits.begin(), end, [](char c) { return c == '.' || c == 'e'; })) text_ += ".0";
    }
  }
  void write(bool truth) { text_ += truth ? "true" : "false"; }
  void write(std::nullptr_t) { text_ += "null"; }
  void write(std::monostate /*nothing*/) { write(nullptr); }

  template <class Function>
  void write_array(std::size_t count, const Function& write_entry) {
    text_ += '[';
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) separate();
      write_entry(i);
    }
    text_ += ']';
  }
  template <class T>
  void write(const std::vector<T>& entries) {
    write_array(entries.size(), [&](std::size_t i) { write(entries[i]); });
  }

  void write(Point point) {
    write_array(2, [&](std::size_t i) { write(i == 0 ? point.x : point.y); });
  }

  void write(const Region& region) {
    const Box box = region.box();
    open_object();
    member("box", std::vector{box.x1, box.y1, box.x2, box.y2});
    if (!region.map.axis_aligned()) {
      const std::array<Point, 4> corners = region.corners();
      member("corners", std::vector(corners.begin(), corners.end()));
    }
    if (region.score) member("score", *region.score);
    if (region.class_id) member("class", *region.class_id);
    if (!region.label.empty()) member("label", region.label);
    if (region.id) member("id", *region.id);
    if (region.age) member("age", *region.age);
    if (region.predicted) member("predicted", true);
    if (region.parent) member("parent", *region.parent);
    if (!region.points.empty()) member("points", region.points);
    if (!region.point_depths.empty()) member("point_depths", region.point_depths);
    if (!region.point_scores.empty()) member("point_scores", region.point_scores);
    if (region.mask && region.valid()) member("mask", run_lengths(region, *region.mask));
    close_object();
  }

  void write(const RunLengths& mask) {
    open_object();
    member("size", std::vector{mask.size.height, mask.size.width});
    member("counts", mask.counts);
    close_object();
  }

  void write(const ClassScore& entry) {
    open_object();
    member("class", entry.class_id);
    member("score", entry.score);
    if (!entry.label.empty()) member("label", entry.label);
    close_object();
  }

  /// Writes the axes from `axis` on, and moves `next` past their elements.
  template <class Written, class Stored>
  void write_axes(const Shape& shape, std::size_t axis, const Stored*& next) {
    if (axis == shape.size()) return write(static_cast<Written>(*next++));
    write_array(shape[axis], [&](std::size_t /*index*/) { write_axes<Written>(shape, axis + 1, next); });
  }
  template <class Written, class Stored = Written>
  void write_elements(const Shape& shape, const void* elements) {
    const auto* next = static_cast<const Stored*>(elements);
    write_axes<Written>(shape, 0, next);
  }
  void write(const Tensor& tensor) {
    const Shape& shape = tensor.shape();
    // No elements take no memory, so a shape such as 2000000000x0 would otherwise fill it with brackets.
    double rows = 1;
    for (const std::int64_t length : shape) rows *= static_cast<double>(std::max<std::int64_t>(length, 1));
    if (tensor.elements() == 0 && rows > 1e7) return write_array(0, [](std::size_t) {});
    switch (tensor.dtype()) {
      case DType::f32:
        return write_elements<float>(shape, tensor.packed().data());
      case DType::i64:
        return write_elements<std::int64_t>(shape, tensor.packed().data());
      case DType::f64:
        return write_elements<double>(shape, tensor.packed().data());
      case DType::f16:
        return write_elements<float, double>(shape, tensor.numbers().data());
      case DType::boolean:
        return write_elements<bool, std::uint8_t>(shape, tensor.packed().data());
      default:
        return write_elements<std::int64_t, double>(shape, tensor.numbers().data());
    }
  }

  void write(const Object& object) {
    std::string json = object.json();
    std::ranges::replace_if(json, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    text_ += json;
  }

  void write(const Data& data) {
    if (data.is_list()) return write(data.list());
    switch (data.kind()) {
      case Kind::tensor:
        return write(data.tensor());
      case Kind::region:
        return write(data.region());
      case Kind::classes:
        return write(data.classes());
      case Kind::object:
        return write(data.object());
      case Kind::record:
        open_object();
        for (const auto& [name, value] : data.record()) field(name, value);
        return close_object();
      default:
        return write(nullptr);
    }
  }

 private:
  /// Appending a character is inlined, and appending a string takes two calls.
  void separate() {
    text_ += ',';
    text_ += ' ';
  }

  std::string& text_;
};

}

std::string json_of(const Data& data) {
  std::string text;
  JsonWriter(text).write(data);
  return text;
}

std::string json_of(const Table::Cell& cell) {
  std::string text;
  std::visit([&](const auto& value) { JsonWriter(text).write(value); }, cell);
  return text;
}

std::string valid_utf8(const std::string& text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 128; })) return text;
  return nlohmann::json::parse(json_of(Table::Cell(text)));
}

std::string iso_8601(double utc) {
  const std::int64_t milliseconds = std::llround(utc * 1000);
  const std::time_t seconds = milliseconds / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", &parts);
  return fmt::format("{}.{:03}Z", text.data(), milliseconds % 1000);
}

std::string json_line(const Result& result, std::span<const std::string> omit, const Remarks& remarks) {
  const Unsaved& unsaved = remarks.unsaved;
  std::string text;
  JsonWriter json(text);
  json.open_object();
  json.member("source", result.source);
  json.member("frame", result.frame);
  json.member("time", result.time);
  if (result.utc > 0) json.member("utc", iso_8601(result.utc));
  if (result.gap > 0) json.member("gap", result.gap);
  if (result.dropped > 0) json.member("dropped", result.dropped);
  if (!unsaved.outputs.empty()) {
    json.member("error", unsaved.message);
    json.member("unsaved", unsaved.outputs);
  } else if (result.error) {
    json.member("error", result.error_message());
    const ErrorContext context = context_of(result.error);
    if (!context.step.empty()) json.member("step", context.step);
    if (!context.file.empty()) json.member("file", context.file);
    if (context.line > 0) json.member("line", context.line);
  }
  if (!remarks.rows.empty()) {
    json.key("rows");
    json.open_object();
    for (const auto& [output, row] : remarks.rows) json.member(output, row);
    json.close_object();
  }
  if (result.error) {
    json.member("outputs", nullptr);
  } else {
    json.key("outputs");
    json.open_object();
    for (std::size_t i = 0; i < result.outputs().size(); ++i)
      if (std::ranges::count(omit, result.names()[i]) == 0) json.field(result.names()[i], result.outputs()[i]);
    json.close_object();
  }
  json.close_object();
  text += '\n';
  return text;
}

}
