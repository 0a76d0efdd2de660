// Every HTTP request of a source goes through here, so that it is verified, tried again and resumed, and so that a
// failure is known. Left to itself, FFmpeg verifies only the first request, and passes over a lost segment in silence.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "io/ffmpeg/interrupt.hpp"
#include "io/ffmpeg/location.hpp"
#include "io/live/byte_source.hpp"

namespace skerry::io {

using Options = std::map<std::string, std::string>;

/// The value of an option of one of FFmpeg's objects or of those beneath it, or nothing.
std::string option_of(void* object, const char* name);

struct HttpRequest {
  std::string url;
  /// For FFmpeg's protocol, such as `offset` and `end_offset`.
  Options options;
};

class HttpSession;

/// The body of one reply. If it breaks off short of its stated size, it is asked for again and goes on from there.
class HttpBody : public ByteSource {
 public:
  using Inner = std::unique_ptr<AVIOContext, Releaser<avio_closep>>;

  HttpBody(HttpSession& session, HttpRequest request, Inner inner);

  /// Before it is read: its first `count` bytes, or all if it has fewer.
  std::string_view peek(std::size_t count);
  /// The same for all of a playlist or a manifest. It fails for one without end.
  std::string_view peek_all();
  /// Where redirects led.
  std::string location() const { return option_of(inner_.get(), "location"); }
  std::string content_type() const { return option_of(inner_.get(), "mime_type"); }
  int read(std::uint8_t* buffer, int size) override;
  std::int64_t seek(std::int64_t offset, int whence) override;
  /// Of the next byte from the server.
  std::int64_t position() const { return position_; }

  /// Sees each piece that comes from the server.
  std::function<void(std::int64_t offset, std::string_view bytes)> on_bytes;

 private:
  int receive(std::uint8_t* buffer, int size);
  bool is_cut(int status) const;
  int reopen();

  HttpSession& session_;
  HttpRequest request_;
  Inner inner_;
  /// Of the whole file, and of the part that was asked for. Negative if the server states none.
  std::int64_t file_size_;
  std::int64_t size_;
  std::int64_t position_ = 0;
  bool beyond_end_ = false;
  /// What has been peeked at, and not yet read.
  std::string ahead_;
};

/// The requests of one connection, which share their options and cookies.
class HttpSession {
 public:
  /// A request that fails is tried again for up to the location's `retry_seconds`.
  HttpSession(const Options& options, std::shared_ptr<const Interrupt> interrupt, const Location& location);

  /// The user's own URL, which is tried once. It removes the options that it takes.
  std::unique_ptr<HttpBody> open(const std::string& url, Options& options);
  /// What a playlist names. Null if that fails; an `optional` one may be missing.
  std::unique_ptr<HttpBody> fetch(HttpRequest request, bool optional = false);
  /// Has a reader such as HLS's make its requests through this session. `inspect` may peek at each reply.
  void serve(AVFormatContext& context, std::function<void(HttpBody&)> inspect);

  bool interrupted() const { return interrupt_->due(); }
  /// False if it was interrupted.
  bool pause(double seconds) const;
  void add_failure(const std::string& url, const std::string& cause);
  /// Why parts of the media could not be fetched, since the last call.
  std::vector<std::string> take_failures();
  /// Whether the last request failed for good.
  bool is_failing() const { return failing_; }

 private:
  friend HttpBody;

  struct Failure {
    std::string url;
    std::string message;
  };

  bool must_stop();
  int connect(const std::string& url, Options& options, HttpBody::Inner& inner);
  /// Repeats `attempt` while it gives an error, and gives its last status.
  int retry(const std::string& url, const std::function<int()>& attempt);

  Options shared_options_;
  std::shared_ptr<const Interrupt> interrupt_;
  double retry_seconds_;
  bool remote_only_;
  std::function<void(HttpBody&)> inspect_;
  std::vector<Failure> failures_;
  bool failing_ = false;
  /// Whether anything but playlists has been asked for.
  bool has_begun_ = false;

  /// A source that began with verified TLS stays with it.
  bool tls_only_ = false;
  bool left_tls_ = false;
  const Dictionary* connecting_with_ = nullptr;
};

}
