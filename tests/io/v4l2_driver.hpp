#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "skerry/image.hpp"

namespace skerry::test {

/// A stand-in for a camera's kernel driver, which answers this process's V4L2 calls for as long as it exists. Its
/// device is a plain file, whose pages are its four buffers. It gives its frames in a cycle, as fast as they are asked
/// for. One whose size is wrong for the format is what a driver gives when USB has lost a part.
class V4l2Driver {
 public:
  V4l2Driver(std::string path, const char* fourcc, Size size, std::vector<std::string> frames);
  V4l2Driver(const V4l2Driver&) = delete;
  V4l2Driver& operator=(const V4l2Driver&) = delete;
  ~V4l2Driver();

  const std::string& path() const { return path_; }
  void set_plugged(bool plugged);
  /// Those that have been taken and not given back.
  int buffers_lent() const;
  /// 0, or else an `errno`.
  int answer(int descriptor, unsigned request, void* argument);

 private:
  int dequeue(int descriptor, void* argument);

  std::string path_;
  std::uint32_t fourcc_ = 0;
  Size size_;
  std::vector<std::string> frames_;
  mutable std::mutex mutex_;
  bool plugged_ = true;
  std::deque<unsigned> queued_;
  std::size_t sequence_ = 0;
};

}
