// `skerry::open`: chooses the kind of source for a path or a URL.
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>

#include "core/fail.hpp"
#include "io/live/dropping_source.hpp"
#include "io/live/remote_only.hpp"
#include "io/npy.hpp"
#include "io/paths.hpp"
#include "io/sources/frame_selector.hpp"
#include "io/sources/hardware_decoder.hpp"
#include "io/sources/picture_source.hpp"
#include "io/sources/sources.hpp"
#include "io/sources/url.hpp"

namespace skerry {
namespace io {
namespace {

class ArraySource : public Source {
 public:
  explicit ArraySource(std::string path) : path_(std::move(path)), data_(as_picture_if_one(read_npy(path_))) {}

  SourceInfo info() const override { return {.name = path_, .single = true, .frames = 1, .path = path_}; }
  std::optional<Frame> read() override {
    if (data_.empty()) return std::nullopt;
    return Frame{.data = std::exchange(data_, {})};
  }

 private:
  static Data as_picture_if_one(const Tensor& array) {
    const Shape& shape = array.shape();
    if (!is_picture_array(array.dtype(), shape)) return array;
    const bool gray = shape.size() == 2;
    const Size size{static_cast<int>(shape[1]), static_cast<int>(shape[0])};
    return Image::view(PixelFormat::of(gray ? Color::gray : Color::bgr), size, array.data(), 0, array.owner());
  }

  std::string path_;
  Data data_;
};

class FirstFrames : public DroppingSource {
 public:
  FirstFrames(std::shared_ptr<Source> source, std::int64_t count) : source_(std::move(source)), count_(count) {}

  SourceInfo info() const override {
    SourceInfo info = source_->info();
    info.frames = info.live ? count_ : std::min(info.frames, count_);
    return info;
  }
  std::optional<Frame> read() override { return given_++ < count_ ? source_->read() : std::nullopt; }
  void cancel() override { source_->cancel(); }
  void set_demand(const Demand& demand) override { source_->set_demand(demand); }
  std::int64_t dropped_at_end() const override { return io::dropped_at_end(*source_); }

 private:
  std::shared_ptr<Source> source_;
  std::int64_t count_;
  std::int64_t given_ = 0;
};

std::shared_ptr<Source> open_url(const std::string& url, const OpenOptions& options) {
  static const std::vector<std::string> schemes{"rtsp",  "rtsps", "http", "https", "rtmp",
                                                "rtmps", "srt",   "udp",  "rtp",   "tcp"};
  const std::string scheme = scheme_of(url);
  if (std::ranges::count(schemes, scheme) == 0)
    fail("{}: URLs of the kind '{}' cannot be read; {}", without_passwords(url), scheme, suggestion(scheme, schemes));
  const std::string address = scheme + url.substr(scheme.size());
  return live_source({.kind = Location::Kind::url, .address = address, .remote_only = options.remote_only}, options);
}

std::shared_ptr<Source> open_all(const std::string& input, const OpenOptions& options, const PictureFilter& filter) {
  constexpr unsigned v4l2_major = 81;
  if (options.remote_only) {
    check_remote(input);
    return open_url(input, options);
  }
  if (input == "-") return file_source(input, options);
  struct stat status{};
  if (stat(input.c_str(), &status) != 0) {
    const int cause = errno;
    if (!scheme_of(input).empty()) return open_url(input, options);
    fail("{}: cannot open it: {}", without_passwords(input), std::strerror(cause));
  }
  if (is_picture_set(input)) {
    if (options.start > 0 || std::isfinite(options.end) || options.rate > 0)
      refuse(
          "{}: pictures have no times, so `start`, `end` and `rate` cannot choose among them; list those that you "
          "want in a .txt",
          input);
    return folder_source(input, options, filter);
  }
  if (S_ISCHR(status.st_mode) && major(status.st_rdev) == v4l2_major)
    return live_source({Location::Kind::camera, input}, options);
  if (extension_of(input) == ".sdp") return live_source({Location::Kind::sdp, input}, options);
  if (extension_of(input) == ".npy") return naming(input, [&] { return std::make_shared<ArraySource>(input); });
  const std::shared_ptr<Source> picture = S_ISREG(status.st_mode) ? picture_source(input, options, false) : nullptr;
  return picture ? picture : file_source(input, options);
}

}

std::shared_ptr<Source> open_filtered(const std::string& input, const OpenOptions& options,
                                      const PictureFilter& filter) {
  if (options.threads < 0 || options.frames < 0) refuse("open: `threads` and `frames` cannot be negative");
  if (!(options.timeout > 0)) refuse("open: `timeout` must be more than 0 seconds");
  check_selection(options);
  // A camera opens later, and would try for ever.
  if (!options.decoder.empty()) HardwareDecoder{options.decoder};
  std::shared_ptr<Source> source = open_all(input, options, filter);
  if (options.realtime && !is_picture_set(input)) source = realtime_source(source);
  return options.frames > 0 ? std::make_shared<FirstFrames>(source, options.frames) : source;
}

}

std::shared_ptr<Source> open(const std::string& input, const OpenOptions& options) {
  return io::open_filtered(input, options, {});
}

}
