#include "io/live/http.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "core/fail.hpp"
#include "io/ffmpeg/versions.hpp"
#include "io/live/certificates.hpp"
#include "io/live/remote_only.hpp"
#include "io/paths.hpp"
#include "io/sources/url.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace skerry::io {
namespace {

/// The user's options that hold for every request, and not only for the URL that they came with.
constexpr std::array<std::string_view, 16> shared_keys{
    "tls_verify", "ca_file",    "cafile",  "verifyhost", "cert_file", "key_file",           "headers",
    "user_agent", "http_proxy", "cookies", "referer",    "icy",       "protocol_whitelist", "protocol_blacklist",
    "rw_timeout", "auth_type"};

constexpr double first_pause = 0.1;
constexpr double longest_pause = 0.8;
constexpr std::size_t longest_playlist = 32 << 20;

// Failures that FFmpeg has no code for.
constexpr int changed = AVERROR_INPUT_CHANGED;
constexpr int no_media = AVERROR(ENODATA);
constexpr int no_variant = AVERROR(ENOENT);
constexpr int no_ranges = AVERROR(ESPIPE);
constexpr int not_tls = AVERROR(ENOKEY);
constexpr int not_web = AVERROR(EXDEV);

/// Some servers send those as if all were well.
bool is_error_page(HttpBody& reply) {
  const std::string start = lower_case(reply.peek(14));
  return start.empty() || start.starts_with("<html") || start == "<!doctype html";
}

std::string cause_of_failure(int status) {
  if (status == changed) return "it changed on the server while it was read";
  if (status == no_media) return "the reply is empty, or is a web page";
  if (status == no_variant) return cause_of(AVERROR_HTTP_NOT_FOUND);
  if (status == no_ranges) return "a range of its bytes is needed, and the server gives none";
  if (status == not_web) return "this source may link only to http:// and https://";
  if (status == not_tls)
    return "it leads to plain HTTP, which has no certificate; leave out `tls_verify` and `ca_file` to read it "
           "unverified";
  return status == AVERROR_EOF ? "the connection was lost" : cause_of(status);
}

bool is_worth_retrying(int status) {
  constexpr std::array lasting{changed,
                               no_variant,
                               no_ranges,
                               not_tls,
                               not_web,
                               AVERROR_EXIT,
                               AVERROR(EINVAL),
                               AVERROR_HTTP_BAD_REQUEST,
                               AVERROR_HTTP_UNAUTHORIZED,
                               AVERROR_HTTP_FORBIDDEN};
  return status < 0 && std::ranges::count(lasting, status) == 0;
}

bool is_playlist(const std::string& url) { return extension_of(url.substr(0, url.find('?'))).starts_with(".m3u"); }

std::int64_t number_in(const Options& options, const std::string& key, std::int64_t fallback) {
  const auto found = options.find(key);
  return found == options.end() ? fallback : std::strtoll(found->second.c_str(), nullptr, 10);
}

HttpBody* body_of(const AVIOContext& stream) { return static_cast<HttpBody*>(static_cast<ByteSource*>(stream.opaque)); }

Options options_of(const AVDictionary* dictionary) {
  Options options;
  const AVDictionaryEntry* entry = nullptr;
  while ((entry = av_dict_get(dictionary, "", entry, AV_DICT_IGNORE_SUFFIX)) != nullptr)
    options[entry->key] = entry->value;
  return options;
}

}

std::string option_of(void* object, const char* name) {
  std::uint8_t* value = nullptr;
  av_opt_get(object, name, AV_OPT_SEARCH_CHILDREN, &value);
  const std::unique_ptr<std::uint8_t, void (*)(void*)> owner(value, av_free);
  return value == nullptr ? "" : reinterpret_cast<const char*>(value);
}

HttpBody::HttpBody(HttpSession& session, HttpRequest request, Inner inner)
    : session_(session), request_(std::move(request)), inner_(std::move(inner)), file_size_(avio_size(inner_.get())) {
  size_ = std::min(file_size_, number_in(request_.options, "end_offset", file_size_)) -
          number_in(request_.options, "offset", 0);
  // FFmpeg's readers look beneath their stream for the reply's type, and for where redirects led.
  static const AVClass with_reply_beneath{
      .class_name = "HttpBody",
      .item_name = av_default_item_name,
      .version = LIBAVUTIL_VERSION_INT,
      .child_next = [](void* stream, void* previous) -> void* {
        return previous != nullptr ? nullptr : body_of(*static_cast<AVIOContext*>(stream))->inner_.get();
      }};
  stream()->av_class = &with_reply_beneath;
  stream()->seekable = inner_->seekable;
}

std::string_view HttpBody::peek(std::size_t count) {
  std::array<std::uint8_t, 4096> buffer{};
  while (ahead_.size() < count) {
    const int received = receive(buffer.data(), static_cast<int>(std::min(count - ahead_.size(), buffer.size())));
    if (received < 0) break;
    ahead_.append(buffer.begin(), buffer.begin() + received);
  }
  return std::string_view(ahead_).substr(0, count);
}

std::string_view HttpBody::peek_all() {
  if (peek(longest_playlist).size() == longest_playlist)
    fail("its playlist is longer than {} MB", longest_playlist >> 20);
  return ahead_;
}

int HttpBody::read(std::uint8_t* buffer, int size) {
  if (ahead_.empty()) return receive(buffer, size);
  const std::size_t count = ahead_.copy(reinterpret_cast<char*>(buffer), size);
  ahead_.erase(0, count);
  return static_cast<int>(count);
}

int HttpBody::receive(std::uint8_t* buffer, int size) {
  if (beyond_end_) return AVERROR_EOF;
  const auto receive_some = [&] {
    // To seek, FFmpeg asks again by itself, and may then be sent elsewhere.
    if (session_.tls_only_ && location().starts_with("http:")) return not_tls;
    const int count = avio_read_partial(inner_.get(), buffer, size);
    if (count > 0 && on_bytes) on_bytes(position_, {reinterpret_cast<const char*>(buffer), std::size_t(count)});
    if (count > 0) position_ += count;
    return count == 0 ? AVERROR_EOF : count;
  };
  const int status = receive_some();
  // A reply that states no size ends when the server hangs up, which FFmpeg calls premature.
  if (status == AVERROR(EIO) && file_size_ < 0) return AVERROR_EOF;
  if (!is_cut(status)) return status;
  const int resumed = session_.retry(request_.url, [&] {
    const int opened = session_.retry_seconds_ > 0 ? reopen() : AVERROR_EOF;
    return opened < 0 ? opened : receive_some();
  });
  return resumed == AVERROR_EOF ? AVERROR(ECONNRESET) : resumed;
}

bool HttpBody::is_cut(int status) const {
  if (status >= 0 || status == AVERROR_EXIT) return false;
  // FFmpeg's decryption takes any failure for the end, and removes up to a block of padding.
  constexpr int aes_block = 16;
  if (request_.url.starts_with("crypto")) return position_ + aes_block < size_;
  return position_ < size_ && (status != AVERROR_EOF || inner_->error < 0);
}

int HttpBody::reopen() {
  Inner again;
  Options options = request_.options;
  if (const int status = session_.connect(request_.url, options, again); status < 0) return status;
  if (avio_size(again.get()) != file_size_) return changed;
  // A server that takes ranges is asked for the rest. From any other, FFmpeg reads up to there.
  again->direct = again->seekable;
  const std::int64_t reached = avio_seek(again.get(), position_, SEEK_SET);
  again->direct = 0;
  if (reached < 0) return static_cast<int>(reached);
  inner_ = std::move(again);
  return 0;
}

std::int64_t HttpBody::seek(std::int64_t offset, int whence) {
  if (whence == AVSEEK_SIZE && file_size_ >= 0) return file_size_;
  if (whence != SEEK_SET || inner_->seekable == 0) return AVERROR(ENOSYS);
  ahead_.clear();
  position_ = offset;
  // There FFmpeg would go on with what is left in its buffer.
  beyond_end_ = file_size_ >= 0 && offset >= file_size_;
  if (beyond_end_ || avio_seek(inner_.get(), offset, SEEK_SET) >= 0) return offset;
  const int status = session_.retry(request_.url, [&] { return reopen(); });
  return status < 0 ? status : offset;
}

HttpSession::HttpSession(const Options& options, std::shared_ptr<const Interrupt> interrupt, const Location& location)
    : shared_options_(options),
      interrupt_(std::move(interrupt)),
      retry_seconds_(location.retry_seconds),
      remote_only_(location.remote_only) {
  std::erase_if(shared_options_, [](const auto& entry) { return std::ranges::count(shared_keys, entry.first) == 0; });
}

int HttpSession::connect(const std::string& url, Options& options, HttpBody::Inner& inner) {
  // HTTP needs `tcp` and `tls`, which could also be told to listen, or to read a key.
  if (remote_only_ && !is_web_link(url)) return not_web;
  for (const auto& [key, value] : shared_options_) options[key] = value;
  Dictionary dictionary(options);
  const AVIOInterruptCB interrupt{[](void* self) -> int { return static_cast<HttpSession*>(self)->must_stop(); }, this};
  AVIOContext* opened = nullptr;
  clear_log();
  connecting_with_ = &dictionary;
  const int status = avio_open2(&opened, url.c_str(), AVIO_FLAG_READ, &interrupt, dictionary.get());
  connecting_with_ = nullptr;
  if (std::exchange(left_tls_, false) && status < 0) return not_tls;
  if (is_unexpected_offset(status) && number_in(options, "offset", 0) > 0) return no_ranges;
  if (status < 0) return status;
  inner.reset(opened);
  options = options_of(*dictionary.get());
  if (std::string cookies = option_of(opened, "cookies"); !cookies.empty())
    shared_options_["cookies"] = std::move(cookies);
  return 0;
}

/// FFmpeg has no option against a redirect to plain HTTP. But it asks here before it sends anything, and by then a TLS
/// connection has taken `tls_verify` out of the options.
bool HttpSession::must_stop() {
  if (tls_only_ && connecting_with_ != nullptr && connecting_with_->contains("tls_verify")) left_tls_ = true;
  return left_tls_ || interrupt_->due();
}

int HttpSession::retry(const std::string& url, const std::function<int()>& attempt) {
  // After one request has used up the time, the next ones get a single try, so that a dead server is soon known.
  const double deadline = steady_seconds() + (failing_ ? 0 : retry_seconds_);
  int status = attempt();
  double wait = first_pause;
  while (is_worth_retrying(status) && steady_seconds() + wait < deadline) {
    status = pause(wait) ? attempt() : AVERROR_EXIT;
    wait = std::min(2 * wait, longest_pause);
  }
  if (status >= 0) {
    failing_ = false;
  } else if (!interrupt_->due()) {
    add_failure(url, cause_of_failure(status));
  }
  return status;
}

std::unique_ptr<HttpBody> HttpSession::open(const std::string& url, Options& options) {
  HttpRequest request{url, options};
  HttpBody::Inner inner;
  tls_only_ = asks_to_verify(options) && scheme_of(url) == "https";
  if (const int status = connect(url, options, inner); status < 0) fail("cannot open it: {}", cause_of_failure(status));
  std::erase_if(options, [&](const auto& entry) { return shared_options_.contains(entry.first); });
  return std::make_unique<HttpBody>(*this, std::move(request), std::move(inner));
}

std::unique_ptr<HttpBody> HttpSession::fetch(HttpRequest request, bool optional) {
  // Segments are read straight through, and one that is a range or is encrypted can only be resumed so.
  request.options["seekable"] = "0";
  std::unique_ptr<HttpBody> body;
  const auto attempt = [&] {
    Options options = request.options;
    HttpBody::Inner inner;
    if (const int status = connect(request.url, options, inner); status < 0) return status;
    auto reply = std::make_unique<HttpBody>(*this, request, std::move(inner));
    if (is_error_page(*reply)) return no_media;
    body = std::move(reply);
    return 0;
  };
  has_begun_ = has_begun_ || !is_playlist(request.url);
  retry(request.url, [&] {
    const int status = attempt();
    // The time to open would not last for several.
    if (status == AVERROR_HTTP_NOT_FOUND && !has_begun_) return no_variant;
    return optional && status != AVERROR_HTTP_SERVER_ERROR ? 0 : status;
  });
  return body;
}

void HttpSession::serve(AVFormatContext& context, std::function<void(HttpBody&)> inspect) {
  inspect_ = std::move(inspect);
  context.opaque = this;
  context.io_open = [](AVFormatContext* reader, AVIOContext** stream, const char* url, int, AVDictionary** options) {
    return ByteSource::as_callback([&] {
      HttpSession& session = *static_cast<HttpSession*>(reader->opaque);
      std::unique_ptr<HttpBody> body = session.fetch({url, options_of(options != nullptr ? *options : nullptr)});
      if (!body) return AVERROR(EIO);
      try {
        session.inspect_(*body);
      } catch (const Error& error) {
        session.add_failure(url, error.what());
        return AVERROR(EIO);
      }
      *stream = body.release()->stream();
      return 0;
    });
  };
  context.io_close2 = [](AVFormatContext*, AVIOContext* stream) {
    if (stream != nullptr) delete body_of(*stream);
    return 0;
  };
}

bool HttpSession::pause(double seconds) const {
  const double until = steady_seconds() + seconds;
  while (!interrupt_->due() && steady_seconds() < until) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return !interrupt_->due();
}

void HttpSession::add_failure(const std::string& url, const std::string& cause) {
  failing_ = true;
  failures_.push_back({url, fmt::format("cannot fetch {}: {}", without_passwords(url), cause)});
}

std::vector<std::string> HttpSession::take_failures() {
  std::vector<std::string> messages;
  // FFmpeg does without a variant whose playlist is missing.
  for (Failure& failure : std::exchange(failures_, {}))
    if (!is_playlist(failure.url) || failing_) messages.push_back(std::move(failure.message));
  return messages;
}

}
