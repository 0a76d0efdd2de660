#include "io/live/v4l2.hpp"

#include <algorithm>

#include "core/shared_library.hpp"

extern "C" {
#include <libavdevice/avdevice.h>
}

namespace skerry::io {

const AVInputFormat* v4l2_format() {
  static const AVInputFormat* const format = [] {
    static const SharedLibrary library(SKERRY_LIBAVDEVICE, "cameras need FFmpeg's libavdevice, so install it");
    SKERRY_FUNCTION_IN(library, avdevice_register_all)();
    return av_find_input_format("video4linux2");
  }();
  if (format == nullptr) fail("this FFmpeg was built without V4L2; install one that has it");
  return format;
}

void release_driver_buffer(AVPacket& packet) {
  const PacketPtr borrowed(allocated(av_packet_alloc()));
  av_packet_move_ref(borrowed.get(), &packet);
  if (av_new_packet(&packet, borrowed->size) < 0 || av_packet_copy_props(&packet, borrowed.get()) < 0)
    throw std::bad_alloc();
  std::copy_n(borrowed->data, borrowed->size, packet.data);
}

}
