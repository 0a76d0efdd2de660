// Publishes to a broker with libmosquitto, on the caller's thread. Each connection has a client of its own, so the
// library never holds more than the few lines that await their answers, and the outbox alone sends any again.
#include <fcntl.h>
#include <mqtt_protocol.h>
#include <netdb.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <csignal>
#include <cstring>
#include <map>
#include <utility>

#include "io/http_request.hpp"
#include "io/hub/environment.hpp"
#include "io/publish/mosquitto.hpp"
#include "io/publish/mqtt_address.hpp"
#include "io/publish/taker.hpp"
#include "platform/authorities.hpp"

namespace skerry::io::publish {
namespace {

using namespace std::chrono_literals;

/// A broker sends the last will after one and a half times this, in seconds, if the machine vanishes.
constexpr int keep_alive = 15;
constexpr int at_least_once = 1;
constexpr std::string_view online = "online";
constexpr std::string_view offline = "offline";
constexpr const char* reach_cure = "check that the broker runs, and the URL's scheme, host and port";

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

/// The library's texts are sentences.
std::string clause(std::string text) {
  if (text.ends_with('.')) text.pop_back();
  return text;
}

using Client = std::unique_ptr<mosquitto, void (*)(mosquitto*)>;

Client new_client(const std::string& id, void* owner) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  [[maybe_unused]] static const int initialised = MOSQUITTO(lib_init)();
  // The library has the whole process ignore SIGPIPE, but the handlers are the application's.
  struct sigaction before{};
  sigaction(SIGPIPE, nullptr, &before);
  Client client(MOSQUITTO(new)(id.c_str(), true, owner), MOSQUITTO(destroy));
  sigaction(SIGPIPE, &before, nullptr);
  if (!client) throw std::bad_alloc();
  return client;
}

/// One connection, from its start to its loss or to the outbox's end.
class Connection {
 public:
  Connection(const MqttAddress& address, const std::string& id, int version, Outbox& outbox)
      : address_(address), version_(version), outbox_(outbox), client_(new_client(id, this)) {
    MOSQUITTO(int_option)(client_.get(), MOSQ_OPT_PROTOCOL_VERSION, version);
    MOSQUITTO(int_option)(client_.get(), MOSQ_OPT_TCP_NODELAY, 1);
    MOSQUITTO(connect_callback_set)(client_.get(), on_connect);
    MOSQUITTO(publish_v5_callback_set)(client_.get(), on_answer);
    if (address.tls) MOSQUITTO(log_callback_set)(client_.get(), on_log);
  }

  std::optional<Setback> run() {
    if (std::optional<Setback> setback = connect()) return setback;
    outbox_.mark_connected();
    publish_state(online);
    while (!outbox_.is_closed()) {
      send_lines();
      if (std::optional<Setback> setback = exchange(1s)) return setback;
    }
    // Without the broker's answer it just hangs up, which leaves the same to the last will.
    publish_state(offline);
    const Clock::time_point deadline = Clock::now() + 1s;
    while (!awaited_.empty() && Clock::now() < deadline && !exchange(50ms)) {
    }
    if (awaited_.empty()) MOSQUITTO(disconnect)(client_.get());
    return std::nullopt;
  }

  /// A broker should say so, but some hang up, answer in their own version, or say nothing.
  bool may_want_older_version() const {
    return reply_ ? *reply_ == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION || *reply_ == CONNACK_REFUSED_PROTOCOL_VERSION
                  : was_reached_ && tls_error_.empty();
  }
  bool timed_out() const { return timed_out_; }

 private:
  /// In place of a line's number.
  static constexpr std::int64_t state_message = -1;

  static void on_connect(mosquitto* /*client*/, void* self, int reply) {
    static_cast<Connection*>(self)->reply_ = reply;
  }
  static void on_answer(mosquitto* /*client*/, void* self, int id, int reason, const mosquitto_property* /*more*/) {
    static_cast<Connection*>(self)->answers_.emplace_back(id, reason);
  }
  static void on_log(mosquitto* /*client*/, void* self, int level, const char* text) {
    std::string& first = static_cast<Connection*>(self)->tls_error_;
    if (level == MOSQ_LOG_ERR && first.empty()) first = clause(text);
  }

  int set_up_tls() {
    std::string file = hub::authorities_file();
    const std::string folder = hub::variable("SSL_CERT_DIR");
    if (file.empty() && folder.empty()) {
      const int code = MOSQUITTO(int_option)(client_.get(), MOSQ_OPT_TLS_USE_OS_CERTS, 1);
      file = system_authorities_file();
      if (file.empty()) return code;
    }
    return MOSQUITTO(tls_set)(client_.get(), or_null(file), or_null(folder), nullptr, nullptr, nullptr);
  }

  std::optional<Setback> connect() {
    if (address_.tls && set_up_tls() != MOSQ_ERR_SUCCESS)
      return Setback{fmt::format("the file of certificate authorities cannot be read; {}", trust_cure), true};
    const char* password = address_.password ? address_.password->c_str() : nullptr;
    int code = MOSQUITTO(username_pw_set)(client_.get(), or_null(address_.user), password);
    if (code == MOSQ_ERR_SUCCESS)
      code = MOSQUITTO(will_set)(client_.get(), address_.state_topic.c_str(), offline.size(), offline.data(),
                                 at_least_once, true);
    // The call that does not block would try only the first of a host's addresses.
    if (code == MOSQ_ERR_SUCCESS)
      code = MOSQUITTO(connect)(client_.get(), address_.host.c_str(), address_.port, keep_alive);
    if (code != MOSQ_ERR_SUCCESS) return setback_for(code);
    was_reached_ = true;
    fcntl(MOSQUITTO(socket)(client_.get()), F_SETFD, FD_CLOEXEC);
    quiet_since_ = Clock::now();
    while (reply_ != 0) {
      if (outbox_.is_closed()) return Setback{};
      if (std::optional<Setback> setback = exchange(1s)) return setback;
    }
    return std::nullopt;
  }

  int publish(const std::string& topic, std::string_view body, std::int64_t number) {
    constexpr std::size_t longest = MQTT_MAX_PAYLOAD;
    if (body.size() > longest) return MOSQ_ERR_PAYLOAD_SIZE;
    int id = 0;
    const int code = MOSQUITTO(publish)(client_.get(), &id, topic.c_str(), static_cast<int>(body.size()), body.data(),
                                        at_least_once, number == state_message);
    if (code != MOSQ_ERR_SUCCESS) return code;
    if (awaited_.empty()) quiet_since_ = Clock::now();
    awaited_[id] = number;
    return code;
  }

  void publish_state(std::string_view state) { publish(address_.state_topic, state, state_message); }

  void send_lines() {
    while (failure_ == MOSQ_ERR_SUCCESS) {
      const std::optional<Line> line = outbox_.next();
      if (!line) return;
      const int code = publish(address_.topic_for(line->message->source), line->message->body, line->number);
      if (code == MOSQ_ERR_PAYLOAD_SIZE || code == MOSQ_ERR_OVERSIZE_PACKET) {
        outbox_.mark_refused(line->number, "a line is too long for the broker; leave large outputs out with --omit");
      } else if (code == MOSQ_ERR_INVAL || code == MOSQ_ERR_MALFORMED_UTF8) {
        outbox_.mark_refused(line->number, "a source's name makes the topic too long; shorten it");
      } else {
        failure_ = code;
      }
    }
  }

  bool wants_to_write() const { return MOSQUITTO(want_write)(client_.get()); }

  /// Waits for the socket or for a new line, and then reads and writes what it can.
  std::optional<Setback> exchange(std::chrono::milliseconds longest) {
    if (failure_ != MOSQ_ERR_SUCCESS) return setback_for(failure_);
    const int socket = MOSQUITTO(socket)(client_.get());
    if (socket < 0) return setback_for(MOSQ_ERR_CONN_LOST);
    // Within the handshake of TLS, the library wants to write while it waits to read. So until the login is answered it
    // writes after each wait, and does not wait for room, which is always there.
    const int wanted = POLLIN | POLLRDHUP | (reply_ && wants_to_write() ? POLLOUT : 0);
    const short events = outbox_.wait(longest, socket, static_cast<short>(wanted));
    // Nor does it notice there that the broker has hung up.
    int unread = 0;
    const bool hung_up = (events & POLLRDHUP) != 0 && ioctl(socket, FIONREAD, &unread) == 0 && unread == 0;
    int code = MOSQ_ERR_SUCCESS;
    if ((events & ~POLLOUT) != 0) code = MOSQUITTO(loop_read)(client_.get(), 1);
    const bool may_write = reply_ ? (events & POLLOUT) != 0 : wants_to_write();
    if (code == MOSQ_ERR_SUCCESS && may_write) code = MOSQUITTO(loop_write)(client_.get(), 1);
    if (code == MOSQ_ERR_SUCCESS) code = hung_up ? MOSQ_ERR_CONN_LOST : MOSQUITTO(loop_misc)(client_.get());
    std::optional<Setback> setback;
    if (code != MOSQ_ERR_SUCCESS || reply_.value_or(0) != 0) setback = setback_for(code);
    take_answers();
    timed_out_ = !setback && (!reply_ || !awaited_.empty()) && Clock::now() > quiet_since_ + answer_timeout;
    if (timed_out_)
      return Setback{.cause = fmt::format("it has not answered for {} s; {}", answer_timeout.count(), reach_cure),
                     .was_reached = true};
    return setback;
  }

  void take_answers() {
    for (const auto& [id, reason] : std::exchange(answers_, {})) {
      const auto awaited = awaited_.extract(id);
      if (!awaited) continue;
      quiet_since_ = Clock::now();
      const bool is_state = awaited.mapped() == state_message;
      if (reason < MQTT_RC_UNSPECIFIED) {
        if (!is_state) outbox_.mark_delivered(awaited.mapped());
        continue;
      }
      const std::string cause =
          fmt::format("the broker refuses {} ({}); check its limits, and that this user may write there",
                      is_state ? "the state at " + address_.state_topic : "a line", MOSQUITTO(reason_string)(reason));
      if (is_state) {
        outbox_.note_once(cause);
      } else {
        outbox_.mark_refused(awaited.mapped(), cause);
      }
    }
  }

  Setback refusal(int reply) const {
    if (reply == CONNACK_REFUSED_BAD_USERNAME_PASSWORD || reply == CONNACK_REFUSED_NOT_AUTHORIZED ||
        reply == MQTT_RC_BAD_USERNAME_OR_PASSWORD || reply == MQTT_RC_NOT_AUTHORIZED)
      return {address_.user.empty() ? "the broker wants a login; write USER:PASSWORD@ before the host"
                                    : "the broker refuses the login; check the user and the password",
              true};
    const char* reason =
        version_ == MQTT_PROTOCOL_V5 ? MOSQUITTO(reason_string)(reply) : MOSQUITTO(connack_string)(reply);
    return {.cause = fmt::format("the broker refuses the connection ({}); see its log", clause(reason)),
            .was_reached = true};
  }

  Setback setback_for(int code) const {
    const int error = errno;
    if (reply_.value_or(0) != 0) return refusal(*reply_);
    if (!reply_ && !tls_error_.empty())
      return {fmt::format("TLS failed ({}); check the URL's host and port, or {}", tls_error_, trust_cure), true};
    std::string cause = clause(MOSQUITTO(strerror)(code));
    if (code == MOSQ_ERR_ERRNO) cause = std::strerror(error);
    if (code == MOSQ_ERR_EAI) cause = gai_strerror(error);
    return {.cause = fmt::format("{} ({}); {}", reply_ ? "it is lost" : "cannot connect", cause, reach_cure),
            .was_reached = was_reached_};
  }

  const MqttAddress& address_;
  const int version_;
  Outbox& outbox_;
  /// The broker's answer to the login, where 0 is yes.
  std::optional<int> reply_;
  std::string tls_error_;
  bool was_reached_ = false;
  bool timed_out_ = false;
  /// Of a publish that broke the connection.
  int failure_ = MOSQ_ERR_SUCCESS;
  /// The lines' numbers by their packets' ids, and the ids and reason codes that the callback has been given.
  std::map<int, std::int64_t> awaited_;
  std::vector<std::pair<int, int>> answers_;
  Clock::time_point quiet_since_;
  Client client_;
};

class Broker : public Taker {
 public:
  explicit Broker(const std::string& url) : address_(url) {}

  std::string name() const override { return address_.name; }

  /// Version 5 comes first, since only there can a broker say that it drops a line.
  std::optional<Setback> deliver(Outbox& outbox) override {
    if (!std::exchange(ignored_version_5_, false)) {
      Connection connection(address_, id_, MQTT_PROTOCOL_V5, outbox);
      std::optional<Setback> setback = connection.run();
      if (outbox.is_closed() || !connection.may_want_older_version()) return setback;
      // After so long a wait, the user is told before the next begins.
      ignored_version_5_ = connection.timed_out();
      if (ignored_version_5_) return setback;
    }
    return Connection(address_, id_, MQTT_PROTOCOL_V311, outbox).run();
  }

 private:
  MqttAddress address_;
  /// With the same id, a new connection ends the old one, whose last will then cannot come after `online`.
  std::string id_ = "skerry" + random_id();
  bool ignored_version_5_ = false;
};

}

std::unique_ptr<Taker> broker_at(const std::string& url) { return std::make_unique<Broker>(url); }

}
