// The one way in which lines reach a broker or a webhook, here called a taker. Feeds add lines at the back, and the
// taker's thread sends them from the front. A line leaves only as delivered or as dropped, so the counts are exact.
//
//   front [ sent, and not yet answered | not sent ] back
//
// After a setback all count as not sent again. A taker is *stalled* once lines have waited for `patience` without an
// answer. Nothing waits for a stalled taker, but it is still tried, and its first answer ends that.
//
// If the first line fails again and again, the fault may be its own or the taker's. To tell, a later line goes ahead as
// a *probe*. If that fails too, it goes back to its place and nothing is lost. If it is taken, the first is to blame.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "platform/wakeup.hpp"
#include "skerry/job.hpp"

namespace skerry::io::publish {

using Clock = std::chrono::steady_clock;

/// How long a taker may take over one answer.
inline constexpr std::chrono::seconds answer_timeout{10};
/// It leaves time for another try after one that timed out.
inline constexpr std::chrono::seconds patience{15};

struct Message {
  /// What `{source}` stands for.
  std::string source;
  std::string body;
};

struct Line {
  /// It is the same on each try.
  std::int64_t number = 0;
  std::shared_ptr<const Message> message;
};

/// Why a taker cannot be given lines now.
struct Setback {
  /// With its cure.
  std::string cause;
  /// Whether time alone will not mend it, as with a wrong password. Such a taker is stalled at once.
  bool needs_user = false;
  /// Whether a connection was made, so that a line that was sent may be to blame.
  bool was_reached = false;
  std::chrono::seconds retry_after{0};
};

class Outbox {
 public:
  /// `note` is called without any lock, by whichever thread has news.
  Outbox(std::string name, std::function<void(const std::string&)> note);
  Outbox(const Outbox&) = delete;
  Outbox& operator=(const Outbox&) = delete;

  // For the job, on any thread.

  /// A `live` line never waits, and pushes out the oldest if there is no room. Any other waits for a taker that is not
  /// stalled, until `stopping` is set.
  void add(std::shared_ptr<const Message> message, bool live, const std::atomic<bool>& stopping);
  /// No more lines will come, so a pause between tries is cut short.
  void hurry();
  /// Whether the taker has been tried, and no line is left. It waits for that until `deadline`.
  bool wait_until_empty(Clock::time_point deadline);
  bool is_stalled() const;
  void drop_live_lines();
  /// Drops what is left, and tells the taker to end. The counts then stay as they are.
  void close();
  DeliveryStats stats() const;
  /// Why the latest line that was dropped was.
  std::string cause_of_loss() const;

  // For the taker's thread.

  /// The next line to send, unless there is none or too many await their answers.
  std::optional<Line> next();
  /// Waits for a new line, `close`, or one of `poll`'s events on `socket`, and returns those.
  short wait(std::chrono::milliseconds longest, int socket = -1, short events = 0) const;
  bool is_closed() const { return closed_; }
  void mark_connected();
  void mark_delivered(std::int64_t number);
  /// The taker will never take this line.
  void mark_refused(std::int64_t number, const std::string& cause);
  /// Takes back the lines that were sent, and pauses until the next try is due.
  void back_off(const Setback& setback);
  void note_once(const std::string& text);

 private:
  struct Entry {
    Line line;
    bool live = false;
    /// How often it has failed in all, and since a later line was delivered.
    int failures = 0;
    int own_failures = 0;
  };
  using Place = std::deque<Entry>::iterator;
  using Lock = std::unique_lock<std::mutex>;

  // The caller holds the mutex for all of these, and those that take it let go of it.
  bool stalled() const;
  std::string cause_of_backlog() const;
  bool file_must_wait(std::size_t weight) const;
  bool make_room(std::size_t weight);
  Place remove(const Place& place);
  Place drop(const Place& place, const std::string& cause);
  std::optional<Place> take_answer(std::int64_t number);
  bool has_probe() const;
  bool start_probe();
  void withdraw_probe();
  void recover(Lock lock);

  const std::string name_;
  const std::function<void(const std::string&)> note_;
  /// No condition variable, so that the taker can wait for its socket too.
  const Wakeup wakeup_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> entries_;
  std::ptrdiff_t sent_ = 0;
  std::size_t bytes_ = 0;
  /// Of the entries that are not live.
  std::size_t file_lines_ = 0;
  std::size_t file_bytes_ = 0;
  std::int64_t added_ = 0;
  std::int64_t delivered_ = 0;
  /// The highest number among those.
  std::int64_t newest_delivered_ = -1;
  std::string problem_;
  std::string cause_of_loss_;

  /// The last answer, or when the first line came to an empty queue.
  Clock::time_point quiet_since_;
  /// The longest pause that the taker has asked for since then.
  std::chrono::seconds excused_{0};
  bool needs_user_ = false;
  Clock::duration pause_{};
  Clock::time_point last_try_;
  bool tried_ = false;
  bool was_ever_reached_ = false;
  bool hurried_ = false;
  std::atomic<bool> closed_ = false;

  bool loss_was_noted_ = false;
  Clock::time_point next_loss_note_;
  std::set<std::string> noted_;
};

}
