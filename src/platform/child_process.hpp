#pragma once

#include <functional>
#include <string>
#include <vector>

namespace skerry {

struct ChildOptions {
  /// The files for its standard output and error. Without one, it shares this process's.
  std::string output;
  std::string errors;
  /// Called every few hundredths of a second. If it throws, the child is killed.
  std::function<void()> while_running;
};

/// At most one of these is not 0. A process that ignores SIGCHLD learns neither the status nor the signal.
struct ChildOutcome {
  /// The `errno` of a program that could not be started.
  int start_error = 0;
  int status = 0;
  int signal = 0;

  bool succeeded() const { return start_error == 0 && status == 0 && signal == 0; }
};

/// Runs a program, which is looked for on the PATH, to its end.
ChildOutcome run_child(std::vector<std::string> command, const ChildOptions& options = {});

}  // namespace skerry
