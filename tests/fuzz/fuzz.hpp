#pragma once

#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace skerry::fuzz {

struct Target {
  std::string name;
  /// Good inputs to start from.
  std::function<std::vector<std::string>()> seeds;
  /// Throwing an `Error` is a right answer, and any other exception is a fault.
  std::function<void(std::string_view input)> run;
  /// If given, it makes every second change, which knows the form of the input as libFuzzer's own do not.
  std::function<void(std::string& input, std::minstd_rand& random)> mutate;
};

/// It returns a value so that a static initialiser can call it.
bool add_target(Target target);

/// The path of a file in memory, which holds these bytes until the next call.
std::string as_file(std::string_view bytes);

/// Takes one byte off the input, or gives 0 at its end.
unsigned take_byte(std::string_view& input);

}  // namespace skerry::fuzz
