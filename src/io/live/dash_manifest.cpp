#include "io/live/dash_manifest.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>
#include <pugixml.hpp>

#include "core/fail.hpp"

namespace skerry::io {
namespace {

using Element = pugi::xml_node;

constexpr std::size_t most_segments = 2'000'000;
/// Keeps sums and products of a manifest's numbers within 64 bits.
constexpr double largest_count = 1e15;
/// Manifests state their length to a tenth of a second.
constexpr double rounding = 0.1;

/// FFmpeg takes a password with a bare @ in it, and curl does not.
std::string with_login_escaped(std::string url) {
  const auto login_end = [&] { return url.rfind('@', url.find_first_of("/?", url.find("://") + 3)); };
  while (login_end() != std::string::npos && url.find('@') < login_end()) url.replace(url.find('@'), 1, "%40");
  return url;
}

std::string resolved(const std::string& base, const std::string& reference) {
  if (reference.empty()) return base;
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(allocated(curl_url()), curl_url_cleanup);
  char* text = nullptr;
  if (curl_url_set(url.get(), CURLUPART_URL, base.c_str(), CURLU_ALLOW_SPACE) != CURLUE_OK ||
      curl_url_set(url.get(), CURLUPART_URL, reference.c_str(), CURLU_ALLOW_SPACE) != CURLUE_OK ||
      curl_url_get(url.get(), CURLUPART_URL, &text, 0) != CURLUE_OK)
    fail("its DASH manifest has a URL that is not valid");
  const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
  if (!std::string_view(text).starts_with("http")) fail("its DASH manifest has a URL that is not HTTP");
  return text;
}

/// As in "PT1M30.5S".
double duration_in(pugi::xml_attribute attribute) {
  const std::string_view text = attribute.value();
  const char* const end = text.data() + text.size();
  const std::map<char, double> units{{'D', 86400}, {'H', 3600}, {'M', 60}, {'S', 1}};
  double seconds = 0;
  for (const char* next = text.data(); next < end; ++next) {
    double count = 0;
    next = std::from_chars(next, end, count).ptr;
    if (next < end && units.contains(*next)) seconds += count * units.at(*next);
  }
  constexpr double century = 3.2e9;
  return seconds > 0 ? std::min(seconds, century) : 0;
}

/// As in "2026-03-01T09:30:00.250Z", in seconds since 1970.
double date_in(pugi::xml_attribute attribute) {
  std::tm date{};
  const char* rest = strptime(attribute.value(), "%Y-%m-%dT%H:%M:%S", &date);
  if (rest == nullptr) return 0;
  double fraction = 0;
  if (*rest == '.') rest = std::from_chars(rest, rest + std::string_view(rest).size(), fraction).ptr;
  std::tm zone{};
  strptime(rest, "%z", &zone);
  return static_cast<double>(timegm(&date) - zone.tm_gmtoff) + fraction;
}

/// Puts `value` for $NAME$, and for forms such as $NAME%05d$.
std::string filled(std::string text, const std::string& name, const std::string& value) {
  constexpr std::size_t widest = 32;
  for (std::size_t at = text.find('$' + name); at != std::string::npos; at = text.find('$' + name, at + value.size())) {
    const std::size_t format = at + name.size() + 1;
    const std::size_t end = text.find('$', format);
    if (end == std::string::npos) break;
    const std::size_t width = text[format] == '%' ? std::strtoul(&text[format + 1], nullptr, 10) : 0;
    text.replace(at, end + 1 - at, fmt::format("{:0>{}}", value, std::min(width, widest)));
  }
  return text;
}

/// `range` is as in "100-199", or empty.
HttpRequest request_of(const std::string& base, const std::string& reference, const char* range) {
  HttpRequest request{resolved(base, reference)};
  char* dash = nullptr;
  const std::uint64_t first = std::strtoull(range, &dash, 10);
  if (*dash == '-') request.options["offset"] = std::to_string(first);
  if (*dash == '-' && dash[1] != '\0')
    request.options["end_offset"] = std::to_string(std::strtoull(dash + 1, nullptr, 10) + 1);
  return request;
}

Element best_video(Element period) {
  Element best;
  for (const Element set : period.children("AdaptationSet")) {
    const std::string_view property = set.child("EssentialProperty").attribute("schemeIdUri").value();
    if (property.ends_with("trickmode")) continue;
    for (const Element each : set.children("Representation")) {
      const auto says_video = [](Element element, const char* name) {
        return std::string_view(element.attribute(name).value()).starts_with("video");
      };
      if (!says_video(set, "contentType") && !says_video(set, "mimeType") && !says_video(each, "mimeType")) continue;
      if (best.empty() || each.attribute("bandwidth").as_llong() > best.attribute("bandwidth").as_llong()) best = each;
    }
  }
  if (best.empty()) fail("it has no video track");
  return best;
}

/// A representation's SegmentTemplate or SegmentList, with what it inherits from its adaptation set and its period.
class Addressing {
 public:
  explicit Addressing(Element representation) {
    for (Element level = representation; !level.empty(); level = level.parent())
      for (const char* name : {"SegmentTemplate", "SegmentList"})
        if (!level.child(name).empty()) levels_.push_back(level.child(name));
  }

  pugi::xml_attribute attribute(const char* name) const {
    const auto level = std::ranges::find_if(levels_, [&](Element each) { return !each.attribute(name).empty(); });
    return level == levels_.end() ? pugi::xml_attribute() : level->attribute(name);
  }
  Element child(const char* name) const {
    const auto level = std::ranges::find_if(levels_, [&](Element each) { return !each.child(name).empty(); });
    return level == levels_.end() ? Element() : level->child(name);
  }
  double timescale() const { return std::max(attribute("timescale").as_double(1), 1.0); }

 private:
  std::vector<Element> levels_;
};

std::int64_t count_of(double number) { return number > 0 ? std::llround(std::min(number, largest_count)) : 0; }

void add(DashTrack& track, const DashTrack::Segment& segment) {
  if (track.segments.size() == most_segments) fail("its DASH manifest has more than {} segments", most_segments);
  track.segments.push_back(segment);
}

/// `reach` is how many seconds of the period exist by now.
void add_timeline(DashTrack& track, const Addressing& addressing, double reach) {
  const double scale = addressing.timescale();
  const double end = addressing.attribute("presentationTimeOffset").as_double() + (reach * scale);
  std::int64_t time = 0;
  std::int64_t number = track.first_number;
  for (const Element run : addressing.child("SegmentTimeline").children("S")) {
    time = run.attribute("t").as_llong(time);
    const std::int64_t length = std::max<std::int64_t>(run.attribute("d").as_llong(), 1);
    std::int64_t count = std::int64_t{run.attribute("r").as_int()} + 1;
    if (count <= 0) {
      const double until = run.next_sibling("S").attribute("t").as_double(end);
      const double room = (until - static_cast<double>(time)) / static_cast<double>(length);
      count = count_of(track.live ? std::floor(room) : std::ceil(room));
    }
    for (; count > 0; --count) {
      add(track, {time, number++, time, static_cast<double>(length) / scale});
      if (__builtin_add_overflow(time, length, &time)) fail("its DASH manifest has times that are too large");
    }
  }
}

/// Segments of equal length, of which a live stream keeps the last `window` seconds.
void add_regular(DashTrack& track, const Addressing& addressing, double reach, double window) {
  const double length = addressing.attribute("duration").as_double();
  const double seconds = length / addressing.timescale();
  if (!(seconds > 0) || (!track.live && reach == 0))
    fail("its DASH manifest does not say how long it or its segments are");
  const std::int64_t end = count_of(track.live ? std::floor(reach / seconds) : std::ceil((reach + rounding) / seconds));
  const std::int64_t first = track.live ? std::max<std::int64_t>(end - count_of(std::ceil(window / seconds)), 0) : 0;
  for (std::int64_t index = first; index < end; ++index) {
    const std::int64_t number = track.first_number + index;
    const auto before = static_cast<double>(index);
    add(track,
        {number, number, count_of(before * length), seconds, !track.live && before * seconds > reach - rounding});
  }
}

void add_list(DashTrack& track, const Addressing& addressing) {
  const double seconds = addressing.attribute("duration").as_double() / addressing.timescale();
  for (const Element each : addressing.child("SegmentURL").parent().children("SegmentURL"))
    track.listed.push_back({each.attribute("media").value(), each.attribute("mediaRange").value()});
  // With no list either, the representation is one file.
  if (track.listed.empty()) track.listed.emplace_back();
  for (std::int64_t index = 0; index < std::ssize(track.listed); ++index)
    add(track, {.order = track.first_number + index, .number = track.first_number + index, .seconds = seconds});
}

}

bool DashTrack::recognizes(std::string_view start) {
  constexpr std::string_view byte_order_mark_and_spaces = "\xef\xbb\xbf \t\r\n";
  return start.find("<MPD") != std::string_view::npos &&
         start[start.find_first_not_of(byte_order_mark_and_spaces)] == '<';
}

DashTrack DashTrack::parse(std::string_view text, const std::string& url, double now) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata);
  if (!parsed) fail("its DASH manifest is not valid XML ({})", parsed.description());
  const Element manifest = document.child("MPD");
  DashTrack track{.live = std::string_view(manifest.attribute("type").value()) == "dynamic"};
  const double elapsed = now - date_in(manifest.attribute("availabilityStartTime"));

  Element period = manifest.child("Period");
  for (const Element each : manifest.children("Period"))
    if (track.live && duration_in(each.attribute("start")) <= elapsed) period = each;
  const double start = duration_in(period.attribute("start"));
  for (Element later = period.next_sibling("Period"); !later.empty(); later = later.next_sibling("Period"))
    ++track.later_periods;
  const double end = duration_in(track.later_periods > 0 ? period.next_sibling("Period").attribute("start")
                                                         : manifest.attribute("mediaPresentationDuration"));
  track.seconds = duration_in(period.attribute("duration"));
  if (track.seconds == 0) track.seconds = std::max(end - start, 0.0);

  const Element video = best_video(period);
  const std::string id = video.attribute("id").value();
  track.identity = fmt::format("{} {}", period.attribute("id").value(), id);
  track.base_url = with_login_escaped(url);
  for (const Element level : {manifest, period, video.parent(), video})
    track.base_url = resolved(track.base_url, level.child_value("BaseURL"));

  const Addressing addressing(video);
  const auto template_in = [&](const char* name) {
    return filled(filled(addressing.attribute(name).value(), "RepresentationID", id), "Bandwidth",
                  video.attribute("bandwidth").value());
  };
  if (const std::string name = template_in("initialization"); !name.empty()) {
    track.initialization = request_of(track.base_url, name, "");
  } else if (const Element first = addressing.child("Initialization"); !first.empty()) {
    track.initialization =
        request_of(track.base_url, first.attribute("sourceURL").value(), first.attribute("range").value());
  }
  track.media = template_in("media");
  track.first_number = count_of(addressing.attribute("startNumber").as_double(1));
  const double reach = track.live ? elapsed - start : track.seconds;
  if (track.media.empty()) {
    add_list(track, addressing);
  } else if (!addressing.child("SegmentTimeline").empty()) {
    add_timeline(track, addressing, reach);
  } else {
    constexpr double longest_window = 3600;
    const double window = duration_in(manifest.attribute("timeShiftBufferDepth"));
    add_regular(track, addressing, reach, window > 0 ? std::min(window, longest_window) : longest_window);
  }
  return track;
}

HttpRequest DashTrack::request_for(const Segment& segment) const {
  if (media.empty()) {
    const Listed& own = listed[segment.number - first_number];
    return request_of(base_url, own.reference, own.range.c_str());
  }
  const std::string name = filled(media, "Number", std::to_string(segment.number));
  return request_of(base_url, filled(name, "Time", std::to_string(segment.time)), "");
}

}
