#include "io/publish/taker.hpp"

#include <random>

#include "io/hub/environment.hpp"
#include "io/paths.hpp"
#include "io/sources/url.hpp"

namespace skerry::io::publish {
namespace {

bool is_broker(const std::string& scheme) { return scheme == "mqtt" || scheme == "mqtts"; }
bool is_webhook(const std::string& scheme) { return scheme == "http" || scheme == "https"; }

}

bool is_meant_as_url(const std::string& results) {
  // Python's `Path` makes one slash of two.
  const std::size_t end = results.find(":/");
  const std::string start = lower_case(results.substr(0, end));
  return !scheme_of(results).empty() || (end != std::string::npos && (is_broker(start) || is_webhook(start)));
}

std::unique_ptr<Taker> taker_for(const std::string& url, const std::string& webhook_secret) {
  const std::string scheme = scheme_of(url);
  if (is_broker(scheme)) return broker_at(url);
  if (is_webhook(scheme))
    return webhook_at(url, webhook_secret.empty() ? hub::variable("SKERRY_WEBHOOK_SECRET") : webhook_secret);
  refuse("the results cannot be sent to {}; begin the URL with mqtt://, mqtts://, http:// or https://",
         scheme.empty() ? "that address" : scheme + "://***");
}

std::string random_id() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}", device(), device());
}

}
