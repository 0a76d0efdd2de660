// The results are the record of what is done: they have a line for each frame, in order, and a `.npy` a row for each.
//
//   results   a.jpg  b.jpg  c.jpg  d.jpg  e.j      a kill cut the last line
//   rows      a      b      c                      so d is not whole
//   kept      a      b                             c is done again, since its own pictures may be missing
//
// A frame is only ever dropped to be done again. If c.jpg has left the folder, its line and its row stay.
#include "job/resume.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <unordered_set>

#include "io/paths.hpp"
#include "io/sinks/earlier_rows.hpp"
#include "io/sinks/file_sink.hpp"
#include "io/sinks/output_file.hpp"
#include "io/sinks/result_json.hpp"
#include "io/sources/sources.hpp"
#include "io/sources/url.hpp"
#include "job/open_feed.hpp"

namespace skerry::job {
namespace {

using Json = nlohmann::json;

struct Line {
  std::string source;
  std::int64_t frame = 0;
  /// Whether the frame has outputs, and whether one of the source's files failed.
  bool good = false;
  bool unsaved = false;
  /// Where it ends in the file.
  std::int64_t end = 0;
  /// Whether it names a row of a `.npy` that leaves rows out.
  bool names_rows = false;
};

void read_earlier_lines(const std::string& results, const std::function<void(Line)>& use) {
  constexpr std::string_view outputs_key = R"(, "outputs": )";
  io::naming(results, [&] { io::check_not_in_use(results); });
  const std::string earlier = io::earlier_file(results);
  std::ifstream file(earlier, std::ios::binary);
  if (!file && !earlier.empty()) fail("cannot read {}, which the earlier run left; check its permissions", earlier);
  std::int64_t end = 0;
  std::string text;
  // A line that a kill cut short has no line feed.
  for (std::int64_t number = 1; std::getline(file, text) && !file.eof(); ++number) {
    // The outputs come last, and may be long.
    const std::size_t outputs = text.find(outputs_key);
    Json head = Json::parse(text.substr(0, outputs) + "}", nullptr, false);
    if (outputs == std::string::npos || !head.is_object() || !head["source"].is_string() ||
        !head["frame"].is_number_integer())
      refuse("{}: cannot resume it, since line {} is not as Skerry writes it; choose another name", results, number);
    end += std::ssize(text) + 1;
    use({head["source"], head["frame"], text[outputs + outputs_key.size()] == '{', head.contains("unsaved"), end,
         head.contains("rows")});
  }
}

Resume plan_live(const JobOptions& options) {
  Resume resume{.live = true};
  read_earlier_lines(options.results, [&](const Line& line) {
    ++resume.lines;
    resume.bytes = line.end;
    // An earlier release hid less of a URL.
    resume.next_frames[io::without_passwords(line.source)] = line.frame + 1;
  });
  return resume;
}

/// How many frames are whole in the results and in every `.npy`.
std::int64_t whole_frames(const std::vector<Line>& lines, const JobOptions& options) {
  std::int64_t whole = std::ssize(lines);
  for (const auto& [output, path] : options.saves) {
    if (io::is_pattern(path)) continue;
    if (io::extension_of(path) != ".npy")
      refuse("cannot resume: {} is no .npy; only those, and files for each picture, can go on",
             io::without_passwords(path));
    const std::int64_t rows = io::naming(path, [&] {
      io::check_not_in_use(path);
      return io::EarlierRows(path).count;
    });
    if (rows != std::ssize(lines) && io::is_finished(path) && io::is_finished(options.results))
      refuse("cannot resume: {} has {} rows and {} has {} lines, so they are of different runs; start afresh", path,
             rows, options.results, lines.size());
    whole = std::min(whole, rows);
  }
  return whole;
}

/// Drops the last good frame, the failed ones after it, and all from the first that was not saved, as far as their
/// pictures are still there.
void drop_doubtful(std::vector<Line>& lines, const std::unordered_set<std::string>& pictures) {
  auto doubtful = std::ranges::find_if(lines, &Line::unsaved) - lines.begin();
  const auto after_last_good = lines.rend() - std::find_if(lines.rbegin(), lines.rend(), std::mem_fn(&Line::good));
  doubtful = std::min(doubtful, std::max<std::ptrdiff_t>(after_last_good - 1, 0));
  while (std::ssize(lines) > doubtful && pictures.contains(lines.back().source)) lines.pop_back();
}

Resume plan_pictures(SourceSpec& spec, const JobOptions& options, const OpenOptions& open_options) {
  if (options.skip_empty)
    refuse("cannot resume {}: that takes a line for every picture; leave out --skip-empty, or `skip_empty`", spec.url);
  if (!options.summary.empty())
    refuse("cannot resume {}: the summary would lack the pictures that are done; leave it out, or start afresh",
           spec.url);
  std::vector<Line> lines;
  read_earlier_lines(options.results, [&](Line line) {
    // A number may be lower than its line's, where the pictures were given one by one.
    if (line.names_rows || line.frame > std::ssize(lines))
      refuse("cannot resume: {} leaves frames out, as if it was written with --skip-empty; start afresh",
             options.results);
    // Such a line tells of a file that could not be finished, and is no frame.
    if (line.good || !line.unsaved) lines.push_back(std::move(line));
  });
  const std::int64_t whole = whole_frames(lines, options);

  spec.source = io::open_filtered(spec.url, open_options, [&](std::vector<std::string>& pictures) {
    std::unordered_set<std::string> present;
    for (const std::string& name : pictures) present.insert(io::valid_utf8(name));
    if (std::ranges::count_if(lines, &Line::good) > 1 &&
        std::ranges::none_of(lines, [&](const Line& line) { return present.contains(line.source); }))
      refuse("cannot resume: {} is of other pictures than these; give the same input, or another name",
             options.results);
    for (const Line& line : std::span(lines).subspan(whole))
      if (line.good && !present.contains(line.source))
        refuse(
            "cannot resume: {} has a line for {}, which a .npy lacks and which is no longer there to be done again; "
            "put that picture back, or check the names of the .npy files",
            options.results, line.source);
    lines.resize(whole);
    drop_doubtful(lines, present);
    // A list may name a picture twice.
    std::unordered_map<std::string, int> done;
    for (const Line& line : lines) ++done[line.source];
    std::erase_if(pictures, [&](const std::string& name) {
      const auto found = done.find(io::valid_utf8(name));
      return found != done.end() && found->second-- > 0;
    });
  });
  spec.url.clear();

  Resume resume{.lines = std::ssize(lines), .bytes = lines.empty() ? 0 : lines.back().end};
  for (Line& line : lines)
    if (line.good && !line.unsaved) resume.saved.push_back(std::move(line.source));
  return resume;
}

}

std::int64_t Resume::first_frame(const std::string& source) const {
  if (!live) return lines;
  const auto found = next_frames.find(io::valid_utf8(source));
  return found == next_frames.end() ? 0 : found->second;
}

void refuse_to_resume(const std::string& source) {
  refuse("cannot resume {}: that takes live sources, or one input that is a folder or a list of pictures", source);
}

Resume plan_resume(std::vector<FeedSpec>& feeds, const JobOptions& options, io::Format format,
                   const std::function<OpenOptions(const OpenOptions&)>& completed) {
  if (options.results.empty() || options.results == "-" || io::may_block(options.results))
    refuse("resuming learns from the results which frames are done; add --results FILE, or set `results`");
  if (format != io::Format::jsonl)
    refuse(
        "cannot resume {}: only JSON Lines say which frames are done; write the results to a .jsonl. For a .csv that "
        "Skerry 0.1 wrote, which holds JSON Lines, add --results-format jsonl, or set `results_format`",
        options.results);
  const auto finite = std::ranges::find_if(feeds, [](const FeedSpec& feed) { return !expected_info(feed).live; });
  if (finite == feeds.end()) return plan_live(options);

  std::vector<SourceSpec>& sources = feeds.front().sources;
  const auto has_url = [](const SourceSpec& source) { return !source.url.empty(); };
  const auto pictures = std::ranges::find_if(sources, has_url);
  if (feeds.size() != 1 || std::ranges::count_if(sources, has_url) != 1) refuse_to_resume(expected_info(*finite).name);
  if (!io::is_picture_set(pictures->url)) {
    // One that cannot be opened has a better message.
    open(pictures->url);
    refuse_to_resume(pictures->url);
  }
  return plan_pictures(*pictures, options, completed(pictures->options));
}

}
