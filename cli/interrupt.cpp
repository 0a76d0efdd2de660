#include "interrupt.hpp"

#include <semaphore.h>

#include <csignal>
#include <ctime>

namespace skerry::cli {
namespace {

// A handler may touch little but a semaphore, so a thread does the stopping.
sem_t woken;
std::atomic<int> received = 0;
std::atomic<std::int64_t> received_at_ms = 0;

void on_signal(int number) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now_ms = (time.tv_sec * 1000) + (time.tv_nsec / 1'000'000);
  if (std::int64_t first = 0; received_at_ms.compare_exchange_strong(first, now_ms)) {
    received = number;
    sem_post(&woken);
  } else if (now_ms - first >= 1000) {
    // Not sooner, since `timeout` and some shells send one signal twice.
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

}

Interrupt::Interrupt() {
  sem_init(&woken, 0, 0);
  listener_ = std::thread([this] { listen(); });
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  // Under `nohup`, a lost terminal must change nothing.
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
}

Interrupt::~Interrupt() {
  closing_ = true;
  sem_post(&woken);
  listener_.join();
}

void Interrupt::listen() {
  while (received == 0 && !closing_) sem_wait(&woken);
  const std::scoped_lock lock(mutex_);
  signal_ = received.load();
  if (stream_ != nullptr) stream_->stop();
}

void Interrupt::watch(Stream* stream) {
  const std::scoped_lock lock(mutex_);
  stream_ = stream;
  if (stream_ != nullptr && signal_ != 0) stream_->stop();
}

}
