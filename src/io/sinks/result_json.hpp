#pragma once

#include <string>
#include <vector>

#include "io/sinks/frame_clock.hpp"
#include "skerry/table.hpp"

namespace skerry::io {

/// The outputs that could not be saved since a source's previous line, and why.
struct Unsaved {
  std::vector<std::string> outputs;
  std::string message;
};

/// What a job adds to a frame's result.
struct Remarks {
  Unsaved unsaved;
  /// For each output whose `.npy` leaves rows out: the row that holds this frame's value.
  std::vector<std::pair<std::string, std::int64_t>> rows;
  /// Whether the frame is a picture of its own, alone or in a folder, and not one of a video.
  bool is_picture = false;
  /// For results with `{time}` in their name.
  Moment moment;
};

/// The result as one line of JSON, with its line feed, and without the outputs in `omit`.
std::string json_line(const Result& result, std::span<const std::string> omit, const Remarks& remarks = {});

/// A value as such a line has it.
std::string json_of(const Data& data);
std::string json_of(const Table::Cell& cell);

/// Bytes that are not UTF-8 become U+FFFD, as they do in such a line.
std::string valid_utf8(const std::string& text);
/// Seconds since 1970, as in "2026-03-01T09:30:00.250Z".
std::string iso_8601(double utc);

}
