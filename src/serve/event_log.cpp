#include "serve/event_log.hpp"

#include <algorithm>
#include <ranges>

#include "core/utc.hpp"
#include "io/sinks/entries.hpp"
#include "io/sinks/result_json.hpp"
#include "runtime/deferred_images.hpp"

namespace skerry::serve {
namespace {

constexpr std::size_t most_events = 50;
constexpr std::size_t most_bytes = std::size_t{64} << 20;
constexpr int picture_width = 480;

bool has(const Data& entry, std::string_view field) {
  const Data* value = io::field_of(entry, field);
  return value != nullptr && !value->empty();
}

/// By its shape, as the totals go, so that a user's own op can give events too.
bool is_event(const Data& entry) {
  return has(entry, "event") || has(entry, "direction") || (has(entry, "start") && has(entry, "end"));
}

Data image_in(const Data& entry) {
  for (const auto& [name, field] : entry.record())
    if (field.kind() == Kind::image) return field;
  return {};
}

}

void EventLog::Entry::forget_picture() {
  image = {};
  frame.reset();
  jpeg = {};
  bytes = 0;
  event.has_picture = false;
}

void EventLog::add(const std::string& source, const Result& result, bool shown) {
  std::vector<Entry> found;
  std::shared_ptr<const Result> frame;
  std::optional<std::size_t> last_with_frame;
  for (std::size_t place = 0; place < result.outputs().size(); ++place) {
    if (result.type(place).kind() != Kind::record || std::ranges::count(omit_, result.names()[place]) > 0) continue;
    for (const Data& data : entries_of(result.outputs()[place])) {
      if (!is_event(data)) continue;
      const double utc = result.utc > 0 ? result.utc : utc_now();
      Entry& entry = found.emplace_back(
          Entry{{0, source, result.frame, result.time, utc, result.names()[place], io::json_of(data)}});
      if (!shown) continue;
      entry.image = image_in(data);
      entry.bytes = bytes_in(entry.image);
      // What has ended is no longer on this frame.
      if (entry.image.empty() && !has(data, "end") && has_pixels(result)) {
        if (!frame) frame = std::make_shared<Result>(result);
        entry.frame = frame;
        if (const Region* region = io::region_of(data)) entry.region = *region;
        last_with_frame = found.size() - 1;
      }
      entry.event.has_picture = entry.frame || !entry.image.empty();
    }
  }
  if (found.empty()) return;
  if (last_with_frame) found[*last_with_frame].bytes = result.deferred->bytes();

  const std::scoped_lock lock(mutex_);
  for (Entry& entry : found) {
    entry.event.number = ++last_number_;
    entries_.push_back(std::move(entry));
    if (entries_.size() > most_events) entries_.pop_front();
  }
  std::size_t bytes = 0;
  for (Entry& entry : std::views::reverse(entries_)) {
    bytes += entry.bytes;
    if (bytes > most_bytes && entry.jpeg.empty()) entry.forget_picture();
  }
}

std::vector<Event> EventLog::events() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Event> events;
  for (const Entry& entry : std::views::reverse(entries_)) events.push_back(entry.event);
  return events;
}

/// The caller holds the mutex.
EventLog::Entry* EventLog::find(std::int64_t number) {
  if (number < 1 || number > last_number_ || last_number_ - number >= std::ssize(entries_)) return nullptr;
  return &entries_[entries_.size() - 1 - (last_number_ - number)];
}

std::optional<std::string> EventLog::jpeg(std::int64_t number, View& view) {
  std::unique_lock lock(mutex_);
  const Entry* found = find(number);
  if (found == nullptr || !found->event.has_picture) return std::nullopt;
  if (!found->jpeg.empty()) return found->jpeg;
  const Entry entry = *found;
  lock.unlock();
  Data picture = entry.frame ? view.draw(*entry.frame) : entry.image;
  if (picture.empty()) return std::nullopt;
  if (entry.region) picture = surroundings(picture, frame_size(*entry.frame), *entry.region);
  std::string jpeg = view.jpeg(picture, picture_width);
  lock.lock();
  if (Entry* kept = find(number); kept != nullptr && kept->event.has_picture) {
    // Its `bytes` stay, for the others that share its frame.
    kept->image = {};
    kept->frame.reset();
    kept->jpeg = jpeg;
  }
  return jpeg;
}

void EventLog::forget_pictures() {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_) entry.forget_picture();
}

}
