// Times everything but machine-code generation, on graphs of several shapes whose ops are pinned to two backends.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <skerry/pipeline.hpp>

namespace sk = skerry;

namespace {

struct GraphShape {
  const char* name;
  /// How many ops in a row are on one backend.
  int run;
  /// Which earlier value op number `index` reads, besides the one before it.
  std::size_t (*other)(std::size_t index, std::size_t count, std::size_t random);
};

const std::vector<GraphShape> shapes{
    {"a chain, alternating at every op", 1, [](std::size_t index, std::size_t, std::size_t) { return index; }},
    {"a chain, alternating every 5 ops", 5, [](std::size_t index, std::size_t, std::size_t) { return index; }},
    {"random edges up to 50 ops back", 3,
     [](std::size_t index, std::size_t, std::size_t random) {
       return index - (random % std::min<std::size_t>(index + 1, 50));
     }},
    {"random edges of any length", 3,
     [](std::size_t index, std::size_t, std::size_t random) { return random % (index + 1); }},
    {"nested skips, as in a U-Net", 1,
     [](std::size_t index, std::size_t count, std::size_t) { return std::min(index, count - index + 1); }},
    {"every op reads the first", 1,
     [](std::size_t index, std::size_t, std::size_t) { return std::min<std::size_t>(index, 1); }},
};

sk::Graph graph_of(const GraphShape& shape, std::size_t count) {
  std::mt19937 random(count);
  std::vector<sk::Value> values{sk::input("frame")};
  for (std::size_t index = 0; index < count; ++index) {
    const sk::Value value = sk::step("add", {values.back(), values[shape.other(index, count, random())]});
    values.push_back(value.on(index / shape.run % 2 == 0 ? "halide" : "opencv"));
  }
  return {{values.front()}, {values.back()}};
}

/// The median of three. `explain` plans without compiling, and its text is counted too.
double planning_seconds(const sk::Graph& graph) {
  std::vector<double> seconds;
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    sk::compile(graph).explain(std::vector{sk::Type::image(sk::PixelFormat::of(sk::Color::gray))});
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  return seconds[1];
}

}

int main() {
  fmt::print("| Graph | 1,000 ops | 10,000 | 100,000 |\n|---|---|---|---|\n");
  for (const GraphShape& shape : shapes) {
    fmt::print("| {} |", shape.name);
    for (const std::size_t count : {1'000, 10'000, 100'000})
      fmt::print(" {:.3f} s |", planning_seconds(graph_of(shape, count)));
    fmt::print("\n");
  }
}
