// The picture that stands for a result: an image output, or else the frame with the results' regions drawn on it.
#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "job/waiting.hpp"
#include "skerry/pipeline.hpp"

namespace skerry::serve {

/// Any thread may use it.
class View {
 public:
  /// `name` is an output or an input, or empty. `observer` hears of the islands that draw.
  View(std::string name, int threads, std::function<void(const Activity&)> observer);

  /// Throws if the graph has nothing of that name.
  void check(const Graph& graph) const;
  /// Empty data if there is none on this frame: a picture that hides things is never replaced by the frame.
  Data draw(const Result& result);
  /// With square pixels, and at most `width` wide unless that is 0.
  std::string jpeg(const Data& picture, int width);

 private:
  Data frame_with_regions(const Result& result, std::size_t input);

  const std::string name_;
  const std::function<void(const Activity&)> observer_;
  /// Viewers get at most half of the threads, however many they are.
  job::Semaphore turns_;
  const Pipeline draw_regions_;
  const Pipeline draw_classes_;
};

/// The size of the result's frame, or 0 by 0.
Size frame_size(const Result& result);
/// Whether the frame was decoded. Only then can a view be drawn.
bool has_pixels(const Result& result);
/// The part of a picture round a region of its frame, with some room. It is the whole picture if their sizes differ.
Data surroundings(const Data& picture, Size frame, const Region& region);

}
