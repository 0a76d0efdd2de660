#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace skerry::cli {

/// Writes to standard output, and throws if that fails.
void print(std::string_view text);
/// Writes a message to standard error, above the progress bar. Any thread may call it.
void tell(std::string_view message);

/// Spells out control characters but for line ends, since names from files must not steer the terminal.
std::string printable(std::string_view text);
/// "1 frame" or "2 frames".
std::string counted(std::int64_t count, std::string_view noun);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Tells messages of one kind, but no more than ten a minute. Any thread may use it.
class Throttle {
 public:
  /// `excuse` stands in for the messages that are left out.
  explicit Throttle(std::string excuse) : excuse_(std::move(excuse)) {}
  void tell(std::string_view message);

 private:
  std::string excuse_;
  std::mutex mutex_;
  Stopwatch minute_;
  std::int64_t count_ = 0;
};

/// Shown only where standard error is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  bool is_due() const;
  /// `total` is 0 where it is not known. `seconds` is the time that `done` took.
  void show(std::int64_t done, std::int64_t total, double seconds);

 private:
  bool visible_;
  Stopwatch since_shown_;
};

}
