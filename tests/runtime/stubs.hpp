#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "skerry/backend.hpp"
#include "skerry/pipeline.hpp"

namespace skerry::test {

/// Far longer than anything should take, so that a hang fails the test and a slow machine does not.
inline constexpr auto ages = std::chrono::seconds(30);

/// A step of a new op with this kernel, which has the type of its first input.
Value custom(const std::vector<Value>& inputs, std::function<void(Call&)> kernel, bool stateful = false);

/// A 1x1 tensor, and back.
Data number(double value);
double number_in(const Data& data);

/// Gives the numbers 0 to `count` - 1.
std::shared_ptr<Source> counting(int count);
/// A source whose `read` is this function of the frame's index. It ignores `cancel`.
std::shared_ptr<Source> scripted(std::function<std::optional<Frame>(int)> read, SourceInfo info = {.name = "scripted"});

/// The first output of each result as a number: -1 for an error, and -2 if it was skipped.
std::vector<double> drain(Stream& stream);
std::vector<double> drain(Stream&& stream);
std::vector<double> up_to(int count);

/// A number that threads can wait on.
class Counter {
 public:
  int add(int amount = 1);
  int value();
  /// False if it took `ages`.
  bool reaches(int least);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int value_ = 0;
};

}
