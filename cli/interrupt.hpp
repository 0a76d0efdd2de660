#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "skerry/stream.hpp"

namespace skerry::cli {

/// While it lives, Ctrl-C, SIGTERM and SIGHUP stop a stream instead of the process, so that the outputs can be
/// finished. The same signal a second or more later ends the process after all.
class Interrupt {
 public:
  Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

  /// The signal that came, or 0.
  int signal() const { return signal_; }

  /// Has the signal stop `stream` for as long as this lives.
  class Watch {
   public:
    Watch(Interrupt& interrupt, Stream& stream) : interrupt_(interrupt) { interrupt_.watch(&stream); }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() { interrupt_.watch(nullptr); }

   private:
    Interrupt& interrupt_;
  };

 private:
  void watch(Stream* stream);
  void listen();

  std::atomic<int> signal_ = 0;
  std::atomic<bool> closing_ = false;
  std::mutex mutex_;
  Stream* stream_ = nullptr;
  std::thread listener_;
};

}
