#pragma once

#include <stdexcept>

/// Marks the namespace blocks whose symbols the library exports.
#define SKERRY_API [[gnu::visibility("default")]]

namespace SKERRY_API skerry {

/// Something went wrong while reading, running or writing. The message names the thing, the cause and the cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The graph, the pipeline file or an option is wrong, so running it again cannot help.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace skerry
