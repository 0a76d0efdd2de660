#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "skerry/io.hpp"

namespace skerry::io {

/// Makes frames 0 to `count` - 1 on several threads, and gives them in order.
class ReadAhead {
 public:
  /// `make` must not throw.
  ReadAhead(std::size_t count, int threads, std::function<Frame(std::size_t)> make);

  /// Call it `count` times at most.
  Frame next();

 private:
  void work(const std::stop_token& stop);

  std::size_t count_;
  std::size_t window_;
  std::function<Frame(std::size_t)> make_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::size_t started_ = 0;
  /// The frames that are started and not yet given. A deque's entries stay in place while others come and go.
  std::deque<std::optional<Frame>> frames_;
  /// Last, so that they end first.
  std::vector<std::jthread> threads_;
};

}
