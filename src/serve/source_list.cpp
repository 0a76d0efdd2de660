#include "serve/source_list.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "core/fail.hpp"
#include "io/pipeline_file/read.hpp"
#include "io/sinks/result_json.hpp"
#include "io/sources/url.hpp"
#include "job/open_feed.hpp"
#include "skerry/server.hpp"

namespace skerry {

FeedSpec feed_of(const SourceEntry& entry, OpenOptions options) {
  FeedSpec feed;
  feed.name = entry.name;
  for (const Data& constant : entry.constants) feed.sources.push_back({.constant = constant});
  options.start = entry.start.value_or(options.start);
  options.end = entry.end.value_or(options.end);
  options.rate = entry.rate.value_or(options.rate);
  options.keyframes = entry.keyframes.value_or(options.keyframes);
  feed.sources[entry.input] = {entry.url, std::move(options)};
  return feed;
}

}

namespace skerry::serve {
namespace {

constexpr std::size_t longest_name = 200;
constexpr std::size_t longest_json = std::size_t{64} << 10;

auto reading_of(const SourceSpec& spec) {
  const OpenOptions& o = spec.options;
  return std::tie(spec.url, spec.source, o.upright, o.frames, o.timeout, o.reconnect, o.ffmpeg, o.start, o.end, o.rate,
                  o.keyframes, o.shrink_jpegs, o.depth, o.alpha, o.tone_map, o.deinterlace, o.realtime, o.remote_only,
                  o.decoder);
}

auto readings_of(const FeedSpec& feed) {
  std::vector<decltype(reading_of(SourceSpec()))> readings;
  for (const SourceSpec& each : feed.sources)
    if (each.source || !each.url.empty()) readings.push_back(reading_of(each));
  return readings;
}

/// A parser's own message would quote the text, which may hold a password.
void check_json(const std::string& text) {
  if (text.size() > longest_json) refuse("a source's JSON has at most {} KiB", longest_json >> 10);
  const nlohmann::json json = nlohmann::json::parse(text, nullptr, false);
  if (!json.is_object() || !json.contains("url") || !json["url"].is_string())
    refuse(R"(the body is no JSON object with a URL; send {{"url": "rtsp://HOST/PATH"}})");
}

}

SourceList named(std::vector<FeedSpec> feeds) {
  SourceList sources;
  std::set<std::string> taken;
  for (FeedSpec& feed : feeds) {
    std::string wanted = io::valid_utf8(job::expected_info(feed).name);
    if (wanted.empty()) wanted = "source";
    std::string name = wanted;
    for (int number = 2; !taken.insert(name).second; ++number) name = fmt::format("{} ({})", wanted, number);
    sources.push_back({std::move(name), std::move(feed)});
  }
  return sources;
}

NamedSource read_source(const std::string& name, const std::string& json, const Graph& graph, OpenOptions options) {
  if (name.size() > longest_name || name != io::valid_utf8(name) || name.find('\0') != std::string::npos)
    refuse("a source's name is UTF-8 text of at most {} bytes", longest_name);
  check_json(json);
  // Written again, it has none of the escapes and tabs that JSON allows and YAML does not.
  const SourceEntry entry =
      pipeline_file::read_source(name, nlohmann::json::parse(json).dump(), PipelineFile::of(graph));
  options.remote_only = true;
  NamedSource source{.name = name, .spec = feed_of(entry, options), .json = json};
  // This refuses what is no camera's URL, and connects to nothing.
  open(entry.url, source.spec.sources[entry.input].options);
  return source;
}

const NamedSource* find_source(const SourceList& sources, const std::string& name) {
  const auto found = std::ranges::find(sources, name, &NamedSource::name);
  return found == sources.end() ? nullptr : &*found;
}

bool reads_the_same(const FeedSpec& a, const FeedSpec& b) {
  return a.name == b.name && readings_of(a) == readings_of(b);
}

std::string url_of(const FeedSpec& feed) {
  for (const SourceSpec& each : feed.sources)
    if (!each.url.empty()) return io::without_passwords(each.url);
  return {};
}

}
