#include "io/publish/mqtt_address.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "io/publish/mosquitto.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sources/url.hpp"

namespace skerry::io::publish {
namespace {

constexpr auto none = std::string::npos;

std::string percent_encoded(char byte) { return fmt::format("%{:02X}", static_cast<unsigned char>(byte)); }

/// MQTT takes UTF-8 without control characters and non-characters.
bool is_mqtt_text(std::string_view text) {
  return text.empty() || MOSQUITTO(validate_utf8)(text.data(), static_cast<int>(text.size())) == MOSQ_ERR_SUCCESS;
}

std::string as_level(std::string_view name) {
  std::string level;
  while (!name.empty()) {
    const std::string_view letter = name.substr(0, std::max(1, std::countl_one(static_cast<unsigned char>(name[0]))));
    const bool stays = letter.find_first_of("/+#$%") == none && is_mqtt_text(letter);
    level += stays ? std::string(letter) : percent_encoded(name[0]);
    name.remove_prefix(stays ? letter.size() : 1);
  }
  return level;
}

/// A connection has one last will, so all sources share the levels before theirs.
std::string state_topic_of(const std::string& topic) {
  const std::size_t field = topic.find(source_field);
  if (field == none) return topic + "/status";
  const std::size_t slash = topic.rfind('/', field);
  return (slash == none ? "skerry" : topic.substr(0, slash)) + "/status";
}

/// Empty if there is none.
std::string_view fault_of_topic(const std::string& topic) {
  constexpr std::size_t longest = 65000;
  if (topic.empty()) return "it has no topic; add one, as in mqtt://HOST/skerry/{source}";
  if (topic.find_first_of("+#") != none) return "+ and # are for subscribing; take them out of the topic";
  if (filled(topic, {{source_field, ""}}).find_first_of("{}") != none)
    return "a topic has no field but {source}; take the other braces out";
  if (topic.size() > longest || !is_mqtt_text(topic))
    return "the topic is too long, is not UTF-8, or has a control character; choose another";
  return "";
}

}

MqttAddress::MqttAddress(const std::string& url) {
  const std::string scheme = scheme_of(url);
  tls = scheme == "mqtts";
  // Until it is clear where the login ends, any part may be the password.
  name = scheme + "://***";
  const auto check = [&](bool holds, std::string_view fault) {
    if (!holds) refuse("{}: {}", name, fault);
  };

  std::string rest = url.substr(scheme.size() + 3);
  if (const std::size_t at = rest.rfind('@'); at != none) {
    const std::string login = rest.substr(0, at);
    check(login.find('/') == none,
          "it is unclear where the login ends; write %2F for a / in it, and %40 for an @ after it");
    const std::size_t colon = login.find(':');
    user = percent_decoded(login.substr(0, colon));
    if (colon != none) password = percent_decoded(login.substr(colon + 1));
    check(!user.empty() && is_mqtt_text(user) && password.value_or("").find('\0') == none,
          "its user is missing, or its login is no text; write USER:PASSWORD@ before the host");
    rest.erase(0, at + 1);
  }
  check(rest.find('?') == none, "it takes no options; take them out, or write %3F for a ? in the topic");

  const std::size_t slash = std::min(rest.find('/'), rest.size());
  host = rest.substr(0, slash);
  port = tls ? 8883 : 1883;
  if (const std::size_t colon = host.rfind(':'); colon != none && !host.ends_with(']')) {
    std::uint16_t number = 0;
    const char* const end = host.data() + host.size();
    check(std::from_chars(host.data() + colon + 1, end, number).ptr == end && number > 0,
          "its port is no number from 1 to 65535; write mqtt://[USER:PASSWORD@]HOST[:PORT]/TOPIC");
    port = number;
    host.erase(colon);
  }
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']');
  if (is_ipv6) host = percent_decoded(host.substr(1, host.size() - 2));
  check(!host.empty() && is_mqtt_text(host) && host.find_first_of(is_ipv6 ? " []#" : " []#:") == none,
        "it has no proper host; write mqtt://HOST/TOPIC, with an IPv6 address in brackets");

  name = fmt::format("{}://{}", scheme, rest);
  topic = percent_decoded(rest.substr(std::min(slash + 1, rest.size())));
  const std::string_view fault = fault_of_topic(topic);
  check(fault.empty(), fault);
  state_topic = state_topic_of(topic);
}

std::string MqttAddress::topic_for(const std::string& source) const {
  std::string usual = filled(topic, {{source_field, as_level(source)}});
  if (usual != state_topic || source.empty()) return usual;
  return filled(topic, {{source_field, percent_encoded(source[0]) + as_level(source.substr(1))}});
}

}
