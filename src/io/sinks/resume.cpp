// Reads what a run that was cut off has left. Each frame's line is written before its rows, and both in frame order.
#include "io/sinks/resume.hpp"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "io/npy.hpp"
#include "io/paths.hpp"
#include "io/sinks/output_file.hpp"
#include "skerry/files.hpp"

namespace skerry {
namespace io {
namespace {

/// A line that a kill cut short has no line feed.
bool read_whole_line(std::istream& file, std::string& line) { return std::getline(file, line) && !file.eof(); }

std::ifstream open_earlier(const std::string& path) {
  const std::string earlier = earlier_file(path);
  std::ifstream file(earlier, std::ios::binary);
  if (!file && !earlier.empty()) fail("cannot read {}, which the earlier run left; check its permissions", earlier);
  return file;
}

bool is_finished(const std::string& path) {
  std::error_code missing;
  return std::filesystem::equivalent(earlier_file(path), path, missing);
}

}

EarlierRows::EarlierRows(const std::string& path) {
  const std::string earlier = earlier_file(path);
  std::error_code missing;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(earlier, missing));
  offset = std::ssize(npy_header(DType::u8, {}));
  if (missing || (size < offset && !is_finished(path))) return;
  const NpyLayout layout = read_npy_layout(earlier);
  const Shape& shape = layout.type.shape();
  if (layout.offset != offset || shape.empty())
    refuse("cannot resume it, since no run of Skerry wrote it; choose another name");
  row = Type::tensor(layout.type.dtype(), Shape(std::span(shape.begin() + 1, shape.end())));
  count = row.bytes() > 0 ? (size - offset) / row.bytes() : 0;
}

std::int64_t EarlierRows::bytes_for(std::int64_t rows) const {
  if (rows < 0 || rows > count) refuse("cannot resume it after {} rows, since it has {}", rows, count);
  return rows == 0 ? 0 : offset + (rows * row.bytes());
}

std::int64_t bytes_of_lines(const std::string& path, std::int64_t lines) {
  std::ifstream file = open_earlier(path);
  std::int64_t bytes = 0;
  std::string line;
  for (std::int64_t count = 0; count < lines; ++count) {
    if (!read_whole_line(file, line)) refuse("cannot resume it after {} lines, since it has {}", lines, count);
    bytes += std::ssize(line) + 1;
  }
  return bytes;
}

}

std::vector<std::string> saved_sources(const std::string& results, const std::vector<std::string>& arrays) {
  std::vector<std::string> sources;
  std::vector<bool> good;
  std::ifstream file = io::open_earlier(results);
  for (std::string line; io::read_whole_line(file, line);) {
    // The outputs come last, and may be long.
    const auto head = nlohmann::json::parse(line.substr(0, line.find(R"(, "outputs": )")) + "}", nullptr, false);
    if (!head.contains("source") || !head["source"].is_string())
      refuse("{}: cannot resume it, since line {} is not as Skerry writes it; choose another name", results,
             sources.size() + 1);
    sources.push_back(head["source"]);
    good.push_back(!head.contains("error"));
  }
  std::int64_t whole = std::ssize(sources);
  for (const std::string& array : arrays) {
    const std::int64_t rows = io::naming(array, [&] { return io::EarlierRows(array).count; });
    if (rows != std::ssize(sources) && io::is_finished(array) && io::is_finished(results))
      refuse("cannot resume: {} has {} rows and {} has {} lines, so they are of different runs; start afresh", array,
             rows, results, sources.size());
    whole = std::min(whole, rows);
  }
  while (whole > 0 && !good[whole - 1]) --whole;
  sources.resize(std::max<std::int64_t>(whole - 1, 0));
  return sources;
}

}
