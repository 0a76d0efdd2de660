#include "io/ffmpeg/ffmpeg.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "core/fail.hpp"
#include "io/ffmpeg/versions.hpp"
#include "platform/cpu_quota.hpp"
#include "platform/sole_user.hpp"

extern "C" {
#include <libavutil/cpu.h>
}

namespace skerry::io {
namespace {

thread_local std::string first_error;
thread_local std::string first_container_error;

void keep_first_error(void* sender, int level, const char* format, va_list arguments) {
  // Skerry never sets the level. So something that came later has, and expects FFmpeg's usual log.
  if (av_log_get_level() != AV_LOG_INFO) {
    va_list copy;
    va_copy(copy, arguments);
    av_log_default_callback(sender, level, format, copy);
    va_end(copy);
  }
  constexpr int level_bits = 0xff;  // The others are a colour.
  if ((level & level_bits) > AV_LOG_ERROR) return;
  std::array<char, 400> buffer{};
  std::vsnprintf(buffer.data(), buffer.size(), format, arguments);
  std::string line = buffer.data();
  line.erase(line.find_last_not_of(" .!\r\n") + 1);
  // A line may quote bytes of the file.
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  if (first_error.empty()) first_error = line;
  const bool from_container = sender != nullptr && *static_cast<const AVClass**>(sender) == avformat_get_class();
  if (from_container && first_container_error.empty()) first_container_error = line;
}

/// FFmpeg has one log callback for the process, and no way to ask which it is.
const bool log_is_taken = [] {
  // The copies that other wheels bundle, such as libavformat-1a2b.so, have logs of their own.
  if (!is_sole_user_of({"libavformat.so", "libavcodec.so", "libavutil.so", "libswscale.so", "libswresample.so"}))
    return false;
  av_log_set_callback(keep_first_error);
  return true;
}();

}

void free_byte_stream(AVIOContext** stream) {
  av_free((*stream)->buffer);
  avio_context_free(stream);
}

ByteStreamPtr byte_stream(void* owner, ReadCallback read, WriteCallback write, SeekCallback seek) {
  constexpr int size = 64 * 1024;
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(size)));
  return ByteStreamPtr(allocated(allocate_byte_stream({buffer, size}, owner, read, write, seek)));
}

void clear_log() {
  first_error.clear();
  first_container_error.clear();
}

const std::string& logged_error() { return first_error; }

const std::string& logged_container_error() { return first_container_error; }

std::string cause_of(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  if (first_error.empty()) return text.data();
  // A bare -1 would read "Operation not permitted".
  const bool adds_nothing = status == -1 || status == AVERROR_INVALIDDATA || status == AVERROR(EINVAL) ||
                            first_error.find(text.data()) != std::string::npos;
  return adds_nothing ? first_error : fmt::format("{} ({})", text.data(), first_error);
}

int check(int status, std::string_view what) {
  if (status < 0) fail("{}: {}", what, cause_of(status));
  return status;
}

Dictionary::Dictionary(const std::map<std::string, std::string>& entries) {
  for (const auto& [key, value] : entries) av_dict_set(&entries_, key.c_str(), value.c_str(), 0);
}

bool Dictionary::contains(const std::string& key) const {
  return av_dict_get(entries_, key.c_str(), nullptr, 0) != nullptr;
}

int codec_threads(int wanted) {
  // FFmpeg advises against more, and each thread holds frames.
  constexpr int most = 16;
  return std::min(wanted > 0 ? wanted : within_cpu_quota(av_cpu_count()), most);
}

}
