#pragma once

#include <chrono>
#include <new>
#include <thread>

namespace skerry {

/// Runs bookkeeping that other frames wait for, and that therefore cannot be given up as a frame's work can. If the few
/// bytes that it needs are not to be had, it waits for other frames to free theirs. A failed try must change nothing.
template <class Bookkeeping>
decltype(auto) insist(const Bookkeeping& bookkeeping) {
  for (int tries_left = 1000; tries_left > 0; --tries_left) {
    try {
      return bookkeeping();
    } catch (const std::bad_alloc&) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
  return bookkeeping();
}

}
