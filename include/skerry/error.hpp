#pragma once

#include <memory>
#include <stdexcept>
#include <string>

/// Marks the namespace blocks whose symbols the library exports.
#define SKERRY_API [[gnu::visibility("default")]]

namespace SKERRY_API skerry {

/// What an error is about, so that no program need parse its message. What does not apply is empty, or 0.
struct ErrorContext {
  /// The name of the user's step.
  std::string step;
  /// The pipeline or sources file, and the line in it.
  std::string file;
  int line = 0;
  /// The source, named as in results.
  std::string source;
  /// The column in that line, from 1, for an error in an expression.
  int column = 0;
};

/// Something went wrong while reading, running or writing. The message names the thing, the cause and the cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Error(const std::string& message, ErrorContext context);

  const ErrorContext& context() const;

 private:
  /// Shared, since copying an exception must not throw.
  std::shared_ptr<const ErrorContext> context_;
};

/// The graph, the pipeline file or an option is wrong, so running it again cannot help.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace skerry
