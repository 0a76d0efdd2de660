#include "serve/http/streams.hpp"

#include <fmt/core.h>

namespace skerry::serve::http {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto moment = 250ms;
/// Proxies cut a response that is silent for long.
constexpr auto longest_silence = 5s;

/// Or else nginx holds the pieces back.
Headers unbuffered() { return {{"X-Accel-Buffering", "no"}}; }

struct ResultsStream {
  std::optional<std::string> operator()() {
    if (ended) return std::nullopt;
    const LineBroadcast::Batch batch = listener->next(moment);
    ended = batch.ended;
    std::string text = batch.missed > 0 ? fmt::format("event: missed\ndata: {}\n\n", batch.missed) : "";
    for (const auto& line : batch.lines)
      if (source.empty() || line->source == source) text.append("data: ").append(line->text).append("\n");
    if (text.empty() && Clock::now() - last_sent >= longest_silence) text = ": keep-alive\n\n";
    if (!text.empty()) last_sent = Clock::now();
    return text;
  }

  std::shared_ptr<LineBroadcast::Listener> listener;
  std::string source;
  Clock::time_point last_sent = Clock::now();
  bool ended = false;
};

/// Each picture is followed at once by the boundary, since browsers wait for that before they show it.
struct PictureStream {
  std::optional<std::string> operator()() {
    if (ended) return std::nullopt;
    Snapshot next;
    try {
      next = service.snapshot(source, width, shown.serial, moment);
    } catch (const NotFound&) {
      next.ended = true;
    }
    ended = next.ended;
    if (next.jpeg) shown = next;
    std::string text;
    if (next.jpeg || (shown.jpeg && Clock::now() - last_sent >= longest_silence)) {
      text = fmt::format("\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n{}\r\n--skerry-picture",
                         shown.jpeg->size(), *shown.jpeg);
      last_sent = Clock::now();
    }
    return ended ? text + "--\r\n" : text;
  }

  Service& service;
  std::string source;
  int width = 0;
  Snapshot shown;
  Clock::time_point last_sent = Clock::now();
  bool ended = false;
};

}

Response results_stream(LineBroadcast& lines, const std::string& source) {
  return {.type = "text/event-stream",
          .body = ": listening\n\n",
          .headers = unbuffered(),
          .more = ResultsStream{std::make_shared<LineBroadcast::Listener>(lines), source}};
}

Response picture_stream(Service& service, const std::string& source, int width) {
  return {.type = "multipart/x-mixed-replace; boundary=skerry-picture",
          .body = "--skerry-picture",
          .headers = unbuffered(),
          .more = PictureStream{service, source, width}};
}

}
