#pragma once

#include <curl/curl.h>

#include <array>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace skerry::io {

/// A libcurl handle for HTTP and verified HTTPS. It may be performed again, and then keeps its connection.
class CurlRequest {
 public:
  explicit CurlRequest(const std::string& url);
  CurlRequest(const CurlRequest&) = delete;
  CurlRequest& operator=(const CurlRequest&) = delete;

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }
  void add_header(const std::string& line);
  void clear_headers();

  /// `on_response` is called after the headers of each response that is no error. Either gives false to stop. Without
  /// `on_body`, the request is a HEAD.
  void perform(const std::function<bool()>& on_response, std::function<bool(std::string_view)> on_body = {});

  CURLcode outcome() const { return outcome_; }
  /// 0 if no response came.
  long status() const { return info<long>(CURLINFO_RESPONSE_CODE); }
  /// Whether it came as far as sending the request.
  bool was_sent() const { return info<long>(CURLINFO_REQUEST_SIZE) > 0; }
  /// Whether it failed for the server's certificate, or for the file of authorities.
  bool is_untrusted() const {
    return outcome_ == CURLE_PEER_FAILED_VERIFICATION || outcome_ == CURLE_SSL_CACERT_BADFILE;
  }
  /// Of the latest response.
  std::string header(const char* name) const;
  /// In seconds.
  std::optional<std::uint64_t> retry_after() const;
  std::string cause() const;

 private:
  struct Receiver;

  template <class Value>
  Value info(CURLINFO which) const {
    Value value = 0;
    curl_easy_getinfo(curl_.get(), which, &value);
    return value;
  }

  std::array<char, CURL_ERROR_SIZE> cause_{};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_;
  std::exception_ptr thrown_;
  CURLcode outcome_ = CURLE_OK;
};

/// The cure for a server that is not trusted.
inline constexpr const char* trust_cure = "set SSL_CERT_FILE to a file with the certificate of the server's authority";

}
