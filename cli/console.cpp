#include "console.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <mutex>

#include "interrupt.hpp"
#include "skerry/error.hpp"

namespace skerry::cli {
namespace {

std::mutex error_mutex;
bool bar_is_drawn = false;

/// Waits for standard error to have room. After a signal, one that nobody reads must not keep the program from ending.
bool can_write_error() {
  static bool given_up = false;
  pollfd error{.fd = STDERR_FILENO, .events = POLLOUT};
  while (poll(&error, 1, given_up ? 0 : 1000) <= 0) {
    if (given_up) return false;
    given_up = interrupt_signal() != 0 && poll(&error, 1, 1000) <= 0;
  }
  return true;
}

void write_error(std::string_view text, bool is_bar) {
  const std::scoped_lock lock(error_mutex);
  const std::string all = fmt::format("{}{}", bar_is_drawn ? "\r\033[K" : "", text);
  if (!all.empty() && can_write_error()) std::fwrite(all.data(), 1, all.size(), stderr);
  bar_is_drawn = is_bar;
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw Error(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
}

void tell(std::string_view message) { write_error(fmt::format("skerry: {}\n", printable(message)), false); }

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text)
    shown += (c >= 0 && c < ' ' && c != '\n') ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
  return shown;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void Throttle::tell(std::string_view message) {
  constexpr int most_a_minute = 10;
  const std::scoped_lock lock(mutex_);
  if (minute_.seconds() >= 60) {
    minute_ = {};
    count_ = 0;
  }
  if (++count_ <= most_a_minute) cli::tell(message);
  if (count_ == most_a_minute + 1) cli::tell(excuse_);
}

ProgressBar::ProgressBar(bool wanted) : visible_(wanted && isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() { write_error("", false); }

bool ProgressBar::is_due() const { return visible_ && since_shown_.seconds() >= 0.1; }

void ProgressBar::show(std::int64_t done, std::int64_t total, double seconds) {
  constexpr std::int64_t cells = 30;
  if (done == 0 || seconds <= 0) return;
  since_shown_ = {};
  const double rate = static_cast<double>(done) / seconds;
  std::string line = fmt::format("{}, {:.1f} fps", counted(done, "frame"), rate);
  if (total >= done) {
    const auto left = static_cast<std::int64_t>(static_cast<double>(total - done) / rate);
    line = fmt::format("[{:<{}}] {}/{} frames, {:.1f} fps, {}:{:02} left", std::string(done * cells / total, '#'),
                       cells, done, total, rate, left / 60, left % 60);
  }
  write_error(line.substr(0, terminal_width() - 1), true);
}

}
