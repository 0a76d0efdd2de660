// A POST for each line, in order and on one connection.
#include "core/fail.hpp"
#include "io/http_request.hpp"
#include "io/publish/signature.hpp"
#include "io/publish/taker.hpp"
#include "io/sources/url.hpp"

namespace skerry::io::publish {
namespace {

using namespace std::chrono_literals;

/// Any part of a webhook's path may be its secret, so only the host and the port are shown.
std::string checked_name(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  if (!parsed) throw std::bad_alloc();
  const std::string scheme = scheme_of(url);
  CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  // libcurl would take the start of the path for the host.
  if (url[scheme.size() + 3] == '/') code = CURLUE_NO_HOST;
  if (url.find('\0') != std::string::npos) code = CURLUE_MALFORMED_INPUT;
  if (code != CURLUE_OK)
    refuse("the webhook {0}://*** is malformed ({1}); write {0}://HOST[:PORT]/PATH, with %20 for a space", scheme,
           curl_url_strerror(code));
  if (url.find("{source}") != std::string::npos)
    refuse("the webhook {}://*** holds {{source}}, which only an MQTT topic may; each line names its source", scheme);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, 0);
    const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
    return std::string(text != nullptr ? text : "");
  };
  const std::string port = part(CURLUPART_PORT);
  const bool has_more = part(CURLUPART_PATH) != "/" || !part(CURLUPART_QUERY).empty();
  return fmt::format("{}://{}{}{}{}", scheme, part(CURLUPART_HOST), port.empty() ? "" : ":", port,
                     has_more ? "/***" : "");
}

const char* cure_for(long status) {
  if (status < 400) return "redirects are not followed, so give the URL that it leads to";
  if (status == 401 || status == 403) return "check the URL's login or token, and SKERRY_WEBHOOK_SECRET";
  if (status == 404 || status == 405 || status == 410) return "check the URL's path";
  if (status == 501) return "give the URL of a server that takes POST";
  if (status == 413) return "leave large outputs out with --omit";
  if (status == 429) return "send fewer lines, as with --skip-empty";
  return "see the receiver's log";
}

bool may_pass(long status) { return status == 408 || status == 429 || (status >= 500 && status != 501); }

std::string cause_of(long status) { return fmt::format("it answers HTTP {}; {}", status, cure_for(status)); }

class Webhook : public Taker {
 public:
  Webhook(const std::string& url, const std::string& secret)
      : name_(checked_name(url)), key_(signing_key(secret)), request_(url) {
    request_.set(CURLOPT_TIMEOUT, static_cast<long>(answer_timeout.count()));
    request_.set(CURLOPT_NOPROGRESS, 0L);
    request_.set(CURLOPT_XFERINFOFUNCTION, give_up_if_closed);
  }

  std::string name() const override { return name_; }

  std::optional<Setback> deliver(Outbox& outbox) override {
    request_.set(CURLOPT_XFERINFODATA, &outbox);
    while (!outbox.is_closed()) {
      const std::optional<Line> line = outbox.next();
      if (!line) {
        outbox.wait(1h);
        continue;
      }
      post(*line);
      const long status = request_.status();
      if (status < 200) return without_answer();
      if (may_pass(status))
        return Setback{.cause = cause_of(status),
                       .was_reached = true,
                       .retry_after = std::chrono::seconds(request_.retry_after().value_or(status == 429 ? 1 : 0))};
      if (status < 300) {
        outbox.mark_delivered(line->number);
      } else {
        outbox.mark_refused(line->number, cause_of(status));
      }
    }
    return std::nullopt;
  }

 private:
  static int give_up_if_closed(void* outbox, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                               curl_off_t /*sent*/) {
    return static_cast<Outbox*>(outbox)->is_closed() ? 1 : 0;
  }

  void post(const Line& line) {
    const std::string& body = line.message->body;
    const std::string id = fmt::format("msg_{}_{}", job_id_, line.number);
    const std::time_t now = std::time(nullptr);
    request_.clear_headers();
    request_.add_header("Content-Type: application/json");
    // Many servers never answer `Expect: 100-continue`, which would cost a second for each long line.
    request_.add_header("Expect:");
    request_.add_header("webhook-id: " + id);
    request_.add_header(fmt::format("webhook-timestamp: {}", now));
    if (!key_.empty()) request_.add_header("webhook-signature: " + signature(key_, id, now, body));
    request_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    request_.set(CURLOPT_POSTFIELDS, body.data());
    // The status says it all. The answer is read only to keep the connection, which a long one is not worth.
    constexpr std::size_t longest_answer = 64 << 10;
    std::size_t answered = 0;
    request_.perform([] { return true; },
                     [&](std::string_view bytes) { return (answered += bytes.size()) <= longest_answer; });
  }

  Setback without_answer() const {
    const bool untrusted = request_.is_untrusted();
    const char* cure = untrusted ? trust_cure : "check that it runs, and the URL's scheme, host and port";
    return {.cause = fmt::format("{}; {}", request_.cause(), cure),
            .needs_user = untrusted,
            .was_reached = request_.was_sent()};
  }

  std::string name_;
  std::string key_;
  std::string job_id_ = random_id();
  CurlRequest request_;
};

}

std::unique_ptr<Taker> webhook_at(const std::string& url, const std::string& secret) {
  return std::make_unique<Webhook>(url, secret);
}

}
