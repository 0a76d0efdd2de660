#pragma once

#include <optional>
#include <vector>

#include "io/live/http.hpp"

namespace skerry::io {

/// What a DASH manifest (MPD) says of one video representation, in one period.
struct DashTrack {
  struct Segment {
    /// Grows from one segment to the next, and stays the same when a live manifest is renewed.
    std::int64_t order = 0;
    /// For the template's $Number$ and $Time$.
    std::int64_t number = 0;
    std::int64_t time = 0;
    double seconds = 0;
    /// Whether it exists only if the manifest's length was rounded down.
    bool optional = false;
  };

  struct Listed {
    std::string reference;
    std::string range;
  };

  /// Whether a text that begins so is a manifest.
  static bool recognizes(std::string_view start);
  /// Takes the best video of the first period; of a live manifest, that of the period at `now`, in seconds since 1970.
  static DashTrack parse(std::string_view text, const std::string& url, double now);

  HttpRequest request_for(const Segment& segment) const;

  bool live = false;
  /// The period's length, or 0.
  double seconds = 0;
  std::size_t later_periods = 0;
  /// Segments of two tracks can follow each other only if this is the same.
  std::string identity;
  std::optional<HttpRequest> initialization;
  std::vector<Segment> segments;

  std::string base_url;
  /// The segments are named by this template, or else listed from `first_number` on.
  std::string media;
  std::vector<Listed> listed;
  std::int64_t first_number = 1;
};

}
