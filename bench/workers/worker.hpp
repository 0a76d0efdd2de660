#pragma once

// A worker is a program that runs one library's side of a benchmark, as contest.py tells it to.

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace bench {

/// Rows without padding. The planes of YUV follow one another.
struct Picture {
  /// "gray", "bgr", "rgb", "bgra", "hsv", "i420" or "nv12", or "boxes": rows of x1, y1, x2, y2.
  std::string color;
  /// "u8", "u16", "i16" or "f32".
  std::string dtype;
  int width = 0;
  int height = 0;
  std::size_t bytes = 0;
  std::shared_ptr<std::byte> data;
};

struct Job {
  /// The name of a chain or an op in bench/kernels/cases.py.
  std::string name;
  std::vector<Picture> inputs;
  int threads = 1;
  /// Whether each call makes new outputs.
  bool allocating = false;
  /// The size of the result, for a plain copy to match.
  std::size_t output_bytes = 0;
  /// The JSON of a chain that is data, as chain.hpp reads it. The name then says which contestant is wanted.
  std::string chain;
};

/// All outputs, one after another.
struct Elements {
  std::string dtype;
  std::vector<std::byte> bytes;
};

/// One way to do a job.
struct Contestant {
  std::string name;
  /// Skerry's plan as JSON, or what a peer lacks.
  std::string note;
  /// Compiles. It is called once, before the others.
  std::function<void()> prepare = [] {};
  /// Empty if it cannot do the job.
  std::function<void()> call;
  std::function<Elements()> outputs;
};

struct Library {
  std::string description;
  /// The job outlives its contestants.
  std::function<std::vector<Contestant>(const Job&)> contestants;
  std::function<void(int)> set_threads = [](int /*threads*/) {};
};

/// Answers each line of JSON on standard input with one on standard output.
void serve(const Library& library);

}  // namespace bench
