#include "io/http_request.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "io/hub/environment.hpp"
#include "platform/authorities.hpp"

namespace skerry::io {

struct CurlRequest::Receiver {
  CurlRequest& request;
  std::function<bool(std::string_view)> take;

  static std::size_t pass_on(const char* bytes, std::size_t /*one*/, std::size_t count, void* receiver) {
    auto& self = *static_cast<Receiver*>(receiver);
    try {
      return self.take({bytes, count}) ? count : 0;
    } catch (...) {
      self.request.thrown_ = std::current_exception();
      return 0;
    }
  }
};

CurlRequest::CurlRequest(const std::string& url) : curl_(curl_easy_init(), curl_easy_cleanup) {
  if (!curl_) throw std::bad_alloc();
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  set(CURLOPT_USERAGENT, "skerry");
  set(CURLOPT_ERRORBUFFER, cause_.data());
  const std::string file = hub::authorities_file();
  const std::string folder = hub::variable("SSL_CERT_DIR");
  if (const std::string trusted = file.empty() ? system_authorities_file() : file; !trusted.empty())
    set(CURLOPT_CAINFO, trusted.c_str());
  if (!file.empty() || !folder.empty()) set(CURLOPT_CAPATH, folder.empty() ? nullptr : folder.c_str());
}

void CurlRequest::add_header(const std::string& line) {
  headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  set(CURLOPT_HTTPHEADER, headers_.get());
}

void CurlRequest::clear_headers() {
  headers_.reset();
  set(CURLOPT_HTTPHEADER, headers_.get());
}

void CurlRequest::perform(const std::function<bool()>& on_response, std::function<bool(std::string_view)> on_body) {
  Receiver headers{*this, [&](std::string_view line) {
                     const bool is_end = line == "\r\n" || line == "\n";
                     return !is_end || status() < 200 || status() >= 400 || on_response();
                   }};
  Receiver body{*this, std::move(on_body)};
  set(CURLOPT_NOBODY, body.take ? 0L : 1L);
  set(CURLOPT_HEADERFUNCTION, Receiver::pass_on);
  set(CURLOPT_HEADERDATA, &headers);
  set(CURLOPT_WRITEFUNCTION, Receiver::pass_on);
  set(CURLOPT_WRITEDATA, &body);
  outcome_ = curl_easy_perform(curl_.get());
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
}

std::string CurlRequest::header(const char* name) const {
  curl_header* found = nullptr;
  return curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
}

std::optional<std::uint64_t> CurlRequest::retry_after() const {
  if (header("Retry-After").empty()) return std::nullopt;
  return std::max<curl_off_t>(0, info<curl_off_t>(CURLINFO_RETRY_AFTER));
}

std::string CurlRequest::cause() const {
  if (outcome_ == CURLE_OK || outcome_ == CURLE_HTTP_RETURNED_ERROR) return fmt::format("HTTP {}", status());
  // Not every failure fills the buffer.
  return cause_[0] != 0 ? cause_.data() : curl_easy_strerror(outcome_);
}

}
