// Drawn clips of bright, textured squares on a dark floor, and a detector that finds exactly those.
#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <functional>
#include <vector>

#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {

inline constexpr Size film_size{160, 120};

/// The detector tells up to three things apart by their brightness, and gives that as the class.
struct Actor {
  int x = 0;
  int y = 0;
  int side = 24;
  int kind = 0;
  /// Not what the detector looks for.
  static constexpr int stranger = -1;
};

Image drawn(const std::vector<Actor>& actors, Size size = film_size);
std::vector<Data> filmed(int frames, const std::function<std::vector<Actor>(int frame)>& script);

/// Gives the frames `interval` seconds apart. An empty one fails.
std::shared_ptr<Source> playing(std::vector<Data> frames, bool live = false, double interval = 0.04);

struct Finder {
  /// `score` is asked for each thing that is found.
  explicit Finder(const std::function<float(const Box&)>& score = {});

  std::shared_ptr<std::atomic<int>> runs = std::make_shared<std::atomic<int>>();
  Model model;
};

}
