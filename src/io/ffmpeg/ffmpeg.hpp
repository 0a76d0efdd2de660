// FFmpeg's C API in C++ terms: owning pointers, and errors from its codes and its log.

#pragma once

#include <map>
#include <memory>
#include <new>
#include <string>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
}

namespace skerry::io {

/// The frames per second that FFmpeg assumes where none are stated.
inline constexpr double default_rate = 25;

template <auto release>
struct Releaser {
  template <class T>
  void operator()(T* object) const {
    release(&object);
  }
};

using FramePtr = std::unique_ptr<AVFrame, Releaser<av_frame_free>>;
using PacketPtr = std::unique_ptr<AVPacket, Releaser<av_packet_free>>;
using CodecPtr = std::unique_ptr<AVCodecContext, Releaser<avcodec_free_context>>;

void free_byte_stream(AVIOContext** stream);
using ByteStreamPtr = std::unique_ptr<AVIOContext, Releaser<free_byte_stream>>;

using ReadCallback = int (*)(void*, std::uint8_t*, int);
using WriteCallback = int (*)(void*, const std::uint8_t*, int);
using SeekCallback = std::int64_t (*)(void*, std::int64_t, int);

/// FFmpeg's way to read or write through `owner`'s own functions. Those that do not apply are null.
ByteStreamPtr byte_stream(void* owner, ReadCallback read, WriteCallback write, SeekCallback seek);

/// For what FFmpeg's allocators return.
template <class T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

// Where the host program uses FFmpeg itself, the log is the host's and these see nothing of it. So decide by a code or
// a flag wherever there is one.

/// Forgets what FFmpeg has logged on this thread.
void clear_log();
/// The first error that FFmpeg has logged on this thread since `clear_log`, or nothing.
const std::string& logged_error();
/// The same, among those of containers. Unlike a codec's, they are never about harmless things.
const std::string& logged_container_error();
/// Why a call failed with `status`: the code's own text, and what the log adds to it.
std::string cause_of(int status);
/// Throws "WHAT: CAUSE" if `status` is negative.
int check(int status, std::string_view what);

/// Options for FFmpeg, which removes those that it takes.
class Dictionary {
 public:
  explicit Dictionary(const std::map<std::string, std::string>& entries);
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;
  ~Dictionary() { av_dict_free(&entries_); }

  AVDictionary** get() { return &entries_; }
  bool contains(const std::string& key) const;

 private:
  AVDictionary* entries_ = nullptr;
};

/// The threads for a codec, where 0 asks for one for each core.
int codec_threads(int wanted);

}
