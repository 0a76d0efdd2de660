#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "skerry/files.hpp"
#include "skerry/stream.hpp"

namespace skerry::io {

/// What a job adds to the options of `save`.
struct RelayOptions : SaveOptions {
  /// Whether the source's name is the user's choice, and so stands whole for `{source}`.
  bool named = false;
  /// These two are called on any thread, even after the sink has gone, so they own what they use.
  std::function<void(const std::string&)> note;
  std::function<void()> on_left_out;
  /// Once it is set, no call waits for long. Only `write` and `finish` look at it.
  const std::atomic<bool>* cancelled = nullptr;
};

/// Pushes an output to an RTSP relay, from a thread of its own. A live frame never waits: it is left out if the relay
/// is down or behind. A recording waits for a relay that works, and for its first answer.
class RelaySink : public Sink {
 public:
  RelaySink(std::string output, const std::string& pattern, RelayOptions options);
  RelaySink(const RelaySink&) = delete;
  RelaySink& operator=(const RelaySink&) = delete;
  ~RelaySink() override;

  /// It throws only for a value that is no picture.
  void write(const Result& result) override;
  /// Throws if the relay took nothing of a recording.
  void finish() override;

  bool has_delivered() const;

 private:
  struct State;
  bool is_cancelled() const { return cancelled_ != nullptr && *cancelled_; }
  void end_thread();

  std::string output_;
  const std::atomic<bool>* cancelled_;
  std::shared_ptr<State> state_;
  std::thread thread_;
};

/// Whether a path for `save` is a relay's URL.
bool is_relay(const std::string& path);
/// Refuses one that can never work.
void check_relay(const std::string& output, const std::string& pattern);
/// The URL for a source, whose name is as for a file's `{source}`.
std::string relay_url(const std::string& pattern, const std::string& source);

}
