#pragma once

#include <optional>
#include <string>

namespace skerry::io::publish {

/// The parts of `mqtt[s]://[USER[:PASSWORD]@]HOST[:PORT]/TOPIC`, decoded.
struct MqttAddress {
  /// It refuses a URL that is malformed.
  explicit MqttAddress(const std::string& url);

  /// The name stays one level, and never gives the state's topic.
  std::string topic_for(const std::string& source) const;

  /// The URL without its login, since a token may stand for the user.
  std::string name;
  bool tls = false;
  std::string user;
  std::optional<std::string> password;
  std::string host;
  int port = 0;
  std::string topic;
  /// Where `online` and `offline` go.
  std::string state_topic;
};

}
