#include "v4l2_driver.hpp"

#include <linux/videodev2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <fstream>

namespace skerry::test {
namespace {

constexpr unsigned buffer_count = 4;
constexpr unsigned buffer_size = 1 << 16;

std::atomic<V4l2Driver*> installed = nullptr;

}

V4l2Driver::V4l2Driver(std::string path, const char* fourcc, Size size, std::vector<std::string> frames)
    : path_(std::move(path)), size_(size), frames_(std::move(frames)) {
  std::memcpy(&fourcc_, fourcc, sizeof(fourcc_));
  std::ofstream(path_) << std::string(std::size_t{buffer_count} * buffer_size, '\0');
  installed = this;
}

V4l2Driver::~V4l2Driver() { installed = nullptr; }

void V4l2Driver::set_plugged(bool plugged) {
  const std::scoped_lock lock(mutex_);
  plugged_ = plugged;
}

int V4l2Driver::buffers_lent() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(buffer_count - queued_.size());
}

int V4l2Driver::answer(int descriptor, unsigned request, void* argument) {
  const std::scoped_lock lock(mutex_);
  if (!plugged_) return ENODEV;
  auto* const buffer = static_cast<v4l2_buffer*>(argument);
  switch (request) {
    case VIDIOC_QUERYCAP:
      *static_cast<v4l2_capability*>(argument) = {.capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
      return 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
      static_cast<v4l2_format*>(argument)->fmt.pix = {.width = static_cast<unsigned>(size_.width),
                                                      .height = static_cast<unsigned>(size_.height),
                                                      .pixelformat = fourcc_,
                                                      .field = V4L2_FIELD_NONE};
      return 0;
    case VIDIOC_G_PARM:
      static_cast<v4l2_streamparm*>(argument)->parm.capture.timeperframe = {1, 25};
      return 0;
    case VIDIOC_REQBUFS:
      static_cast<v4l2_requestbuffers*>(argument)->count = buffer_count;
      queued_.clear();
      sequence_ = 0;
      return 0;
    case VIDIOC_QUERYBUF:
      buffer->length = buffer_size;
      buffer->m.offset = buffer->index * buffer_size;
      return 0;
    case VIDIOC_QBUF:
      queued_.push_back(buffer->index);
      return 0;
    case VIDIOC_DQBUF:
      return dequeue(descriptor, argument);
    case VIDIOC_G_INPUT:
      *static_cast<int*>(argument) = 0;
      return 0;
    case VIDIOC_ENUMINPUT:
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
      return 0;
    default:
      return ENOTTY;
  }
}

int V4l2Driver::dequeue(int descriptor, void* argument) {
  if (queued_.empty()) return EAGAIN;
  auto& buffer = *static_cast<v4l2_buffer*>(argument);
  const std::string& frame = frames_[sequence_ % frames_.size()];
  buffer.index = queued_.front();
  queued_.pop_front();
  buffer.bytesused = frame.size();
  buffer.sequence = sequence_++;
  buffer.timestamp = {.tv_sec = buffer.sequence / 25, .tv_usec = buffer.sequence % 25 * 40'000L};
  return pwrite(descriptor, frame.data(), frame.size(), off_t{buffer.index} * buffer_size) < 0 ? EIO : 0;
}

}

/// Takes the place of the C library's, for FFmpeg too.
extern "C" [[gnu::visibility("default")]] int ioctl(int descriptor, unsigned long request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);
  skerry::test::V4l2Driver* const driver = skerry::test::installed;
  if (driver == nullptr || _IOC_TYPE(request) != 'V')
    return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
  errno = driver->answer(descriptor, static_cast<unsigned>(request), argument);
  return errno == 0 ? 0 : -1;
}
