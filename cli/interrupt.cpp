#include "interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace skerry::cli {
namespace {

std::atomic<int> received = 0;
std::atomic<std::int64_t> received_at_ms = 0;
std::atomic<bool> reload_requested = false;

void on_signal(int number) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now_ms = (time.tv_sec * 1000) + (time.tv_nsec / 1'000'000);
  if (std::int64_t first = 0; received_at_ms.compare_exchange_strong(first, now_ms)) {
    received = number;
  } else if (now_ms - first >= 1000) {
    // Not sooner, since `timeout` and some shells send one signal twice.
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

}

void catch_interrupts() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  // Under `nohup`, a lost terminal must change nothing. A server has its own use for the signal.
  struct sigaction before{};
  sigaction(SIGHUP, nullptr, &before);
  if (before.sa_handler == SIG_DFL) std::signal(SIGHUP, on_signal);
}

int interrupt_signal() { return received; }

void catch_reloads() {
  std::signal(SIGHUP, [](int) { reload_requested = true; });
}

bool take_reload_request() { return reload_requested.exchange(false); }

}
