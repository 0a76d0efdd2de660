#include "job/recording.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "io/sinks/file_names.hpp"
#include "io/sinks/file_sink.hpp"
#include "io/sources/sources.hpp"
#include "io/sources/url.hpp"
#include "job/open_feed.hpp"

namespace skerry::job {
namespace {

namespace fs = std::filesystem;

bool holds_time(const std::string& path) { return io::scheme_of(path).empty() && io::has_field(path, io::time_field); }

std::vector<std::string> timed_patterns(const JobOptions& options) {
  std::vector<std::string> patterns;
  for (const SaveSpec& save : options.saves)
    if (holds_time(save.path)) patterns.push_back(save.path);
  if (holds_time(options.results)) patterns.push_back(options.results);
  return patterns;
}

/// Those but for files of one frame each.
std::vector<std::string> segment_patterns(const JobOptions& options) {
  std::vector<std::string> patterns = timed_patterns(options);
  std::erase_if(patterns,
                [&](const std::string& path) { return path != options.results && !io::is_segmented(path, {}); });
  return patterns;
}

/// Or else every segment would fail in turn.
void check_folder(const std::string& pattern) {
  std::error_code ignored;
  fs::path folder = fs::absolute(io::fixed_folder(pattern) + ".", ignored).parent_path();
  while (folder.has_relative_path() && !fs::exists(folder, ignored)) folder = folder.parent_path();
  if (access((folder / "").c_str(), W_OK | X_OK) != 0)
    fail("{}: cannot write in {}: {}; choose another folder", pattern, folder.native(), std::strerror(errno));
}

}

bool uses_time(const JobOptions& options) { return !timed_patterns(options).empty(); }

void check_recording(const JobOptions& options, const std::vector<FeedSpec>& feeds) {
  constexpr std::string_view cure =
      "put {time} in the name of a video, a .npy, a .csv or the results, as in --save 'OUTPUT=rec/{time}.mp4'";
  constexpr double shortest_segment = 0.001;
  if (options.segment != 0 && !(std::isfinite(options.segment) && options.segment >= shortest_segment))
    refuse("`segment` is {}; give each file's length in seconds, {} or more", options.segment, shortest_segment);
  if (options.max_disk < 0) refuse("`max_disk` is {}; give a number of bytes, or 0 for no bound", options.max_disk);
  const bool has_segments = !segment_patterns(options).empty();
  if (options.segment > 0 && !has_segments) refuse("--segment, or `segment`, has no file to start anew; {}", cure);
  if (options.max_disk > 0 && !has_segments && options.clips.empty())
    refuse("--max-disk, or `max_disk`, removes only segments and clips, and none are written; {}, and add --segment",
           cure);
  if (holds_time(options.results) && io::has_field(options.results, io::source_field))
    refuse("{}: all sources share the results, whose lines name them; take {{source}} out of the name",
           options.results);

  const auto is_pictures = [](const SourceSpec& source) { return io::is_picture_set(source.url); };
  const auto is_finite = [](const FeedSpec& feed) { return !expected_info(feed).live; };
  if (options.segment > 0 && feeds.size() == 1 && std::ranges::any_of(feeds[0].sources, is_pictures))
    refuse("{}: its pictures have no times to cut them by; leave out --segment, or `segment`",
           expected_info(feeds[0]).name);
  for (const std::string& pattern : timed_patterns(options)) {
    if (options.resume && std::ranges::any_of(feeds, is_finite))
      refuse("cannot resume {}: only a live run goes on in new files; take {{time}} out of the name", pattern);
    check_folder(pattern);
  }
  for (const ClipSpec& clip : options.clips) check_folder(clip.path);
}

void start_recording(const JobOptions& options, io::DiskBudget& disk) {
  for (const std::string& pattern : segment_patterns(options)) disk.cover(pattern);
  for (const ClipSpec& clip : options.clips) disk.cover(clip.path);
  disk.trim();
}

}
