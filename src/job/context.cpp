#include "job/context.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/node.hpp"
#include "io/live/remote_only.hpp"
#include "io/paths.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/file_sink.hpp"
#include "io/sinks/output_file.hpp"
#include "io/sinks/relay_sink.hpp"
#include "io/sources/sources.hpp"
#include "io/sources/url.hpp"
#include "job/clip_options.hpp"
#include "job/open_feed.hpp"
#include "job/recording.hpp"

namespace skerry {
namespace job {
namespace {

void note_lost_state(const Graph& graph, Reporter& reporter) {
  if (std::ranges::any_of(in_order(graph.outputs),
                          [](const Value& step) { return step.node().operation.op->stateful; }))
    reporter.note(
        "resuming keeps no state, so track ids, counts and earlier values start again here; for the results of one "
        "unbroken run, start afresh");
}

void check_outputs(const JobOptions& options, const Graph& graph) {
  const std::vector<std::string> names = output_names(graph);
  const auto check_name = [&](const std::string& name) {
    if (std::ranges::count(names, name) == 0)
      refuse("the pipeline has no output '{}'; {}", name, suggestion(name, names));
  };
  for (const std::string& name : options.omit) check_name(name);
  for (const ClipSpec& clip : options.clips) {
    check_name(clip.events);
    if (!clip.picture.empty()) check_name(clip.picture);
  }
  for (const auto& [output, path] : options.saves) {
    check_name(output);
    io::check_save(output, path, options.quality);
  }
  if (const std::string extension = io::extension_of(options.summary);
      !extension.empty() && extension != ".json" && extension != ".csv")
    refuse("{}: the summary's name must end in .json or .csv, which says how to write it", options.summary);
  if (std::ranges::count(options.sinks, nullptr) > 0) refuse("one of the job's sinks is null; leave it out");
  if (options.in_flight < 0) refuse("in_flight is {}; give a positive number, or 0", options.in_flight);
}

void check_format_is_used(const JobOptions& options, io::Format format) {
  const bool marks_summary = format == io::Format::csv_bom && io::extension_of(options.summary) == ".csv";
  if (options.results_format.empty() || !options.results.empty() || marks_summary) return;
  if (options.publish.empty())
    refuse("the format '{}' is for the results, and none are written; add --results FILE, or set `results`",
           options.results_format);
  if (format != io::Format::jsonl)
    refuse("the format '{}' is for a file, and brokers and webhooks get JSON; add --results FILE, or leave it out",
           options.results_format);
}

bool is_needed(const Value& input, const Graph& graph) {
  return std::ranges::any_of(in_order(graph.outputs), [&](const Value& each) { return &each.node() == &input.node(); });
}

bool is_one_file(const std::string& path) { return !io::is_pattern(path) && !io::is_relay(path); }

void claim_paths(const JobOptions& options, io::FileGuard& guard) {
  for (const std::string& path : options.protect) guard.protect(path, "a file of the pipeline");
  for (const auto& [path, who] : {std::pair{options.results, "the results"},
                                  {options.summary, "the summary"},
                                  {options.stats, "the statistics"},
                                  {options.trace, "the trace"}})
    if (!path.empty()) guard.claim_for_data(path, who);
  for (const auto& [output, path] : options.saves)
    if (is_one_file(path)) guard.claim(path, io::saving(output));
  io::refuse_url(options.dump, "the dump");
  if (!options.results.empty() && !io::may_block(options.results))
    guard.check(options.results + ".failed", "the results");
}

/// The names that `{source}` gives are known before any feed is open, but for the pictures of a folder.
void check_source_names(const JobOptions& options, const std::vector<FeedSpec>& feeds, io::FileGuard& guard) {
  std::vector<SaveSpec> saves = options.saves;
  for (const ClipSpec& clip : options.clips) saves.push_back({clip.events, clip.path});
  for (const auto& [output, pattern] : saves) {
    if (pattern.find(io::source_field) == std::string::npos) continue;
    std::map<std::string, std::string> sources_by_path;
    for (const FeedSpec& feed : feeds) {
      const auto is_folder = [](const SourceSpec& each) { return io::is_picture_set(each.url); };
      const std::string source = expected_info(feed).name;
      if (source.empty() || std::ranges::any_of(feed.sources, is_folder)) continue;
      const std::string name = feed.name.empty() ? io::short_name(source, false) : io::whole_name(source);
      const std::string path =
          io::is_relay(pattern) ? io::relay_url(pattern, name) : io::filled(pattern, {{io::source_field, name}});
      if (const auto [other, fresh] = sources_by_path.emplace(path, source); !fresh)
        refuse(
            "{}: {} and {} would both be written to {}, and one would overwrite the other; rename one, or name them in "
            "a "
            "sources file",
            io::saving(output), other->second, source, io::without_passwords(path));
      if (is_one_file(path)) guard.check(path, io::saving(output));
    }
  }
}

/// The totals of a resumed live run start again, so they must not replace the earlier ones.
void number_summary(JobOptions& options, io::FileGuard& guard) {
  const std::string wanted = options.summary;
  const auto taken = [&](const std::string& path) { return path != "-" && io::is_file(path); };
  for (int number = 2; taken(options.summary); ++number) options.summary = io::numbered(wanted, number);
  if (options.summary != wanted) guard.claim(options.summary, "the summary");
}

/// A name that cannot be written is better found before the run.
void try_saves(const JobOptions& options) {
  for (const SaveSpec& save : options.saves)
    if (is_one_file(save.path) && !io::may_block(save.path))
      io::naming(fmt::format("{} to {}", io::saving(save.output), save.path),
                 [&] { const io::OutputFile trial(save.path); });
}

}

Context::Context(const Pipeline& whole, std::vector<FeedSpec>& feeds, JobOptions given)
    : options(with_urls_in_publish(std::move(given))),
      format(io::format_for(options.results, options.results_format)),
      codec_budget(whole.codec_threads()),
      reporter(std::make_shared<Reporter>(std::exchange(options.on_failure, {}), std::exchange(options.note, {}))),
      statistics(std::make_shared<Statistics>(whole.threads(), codec_budget, options.load_seconds)),
      pipeline(whole, options, *reporter),
      handoff(*statistics),
      opening(codec_budget),
      saving(codec_budget) {
  check_outputs(options, whole.graph());
  check_format_is_used(options, format);
  check_recording(options, feeds);
  check_clips(options, whole.graph(), *reporter);
  for (const FeedSpec& feed : feeds) admit(whole.graph(), feed, feeds.size());
  claim_paths(options, *guard);
  check_source_names(options, feeds, *guard);
  if (options.resume)
    resume = plan_resume(feeds, options, format, [&](const OpenOptions& open) { return completed(open); });
  if (resume) number_summary(options, *guard);
  try_saves(options);
  sinks.emplace(*this);
  start_recording(options, *disk);
  if (resume && resume->lines > 0) note_lost_state(whole.graph(), *reporter);
}

void Context::admit(const Graph& graph, const std::vector<std::string>& files) {
  check_outputs(options, graph);
  check_clips(options, graph, *reporter);
  for (const std::string& path : files) guard->protect(path, "a file of the pipeline");
}

void Context::admit(const Graph& graph, const FeedSpec& feed, std::size_t count) {
  const std::size_t inputs = graph.inputs.size();
  if (feed.sources.size() != inputs)
    refuse("the pipeline has {} inputs, and a feed has {} sources; give one for each", inputs, feed.sources.size());
  for (const SaveSpec& save : options.saves)
    if (count > 1 && save.path.find(io::source_field) == std::string::npos)
      refuse("{}: {} feeds would share this file; put {{source}} in its name", io::without_passwords(save.path), count);
  for (const ClipSpec& clip : options.clips)
    if (count > 1 && !io::has_field(clip.path, io::source_field))
      refuse("{}: {} feeds would share these names; put {{source}} in them", clip.path, count);
  if (count > 1 && format == io::Format::mot) io::refuse_second_sequence();
  if (resume && (!resume->live || !expected_info(feed).live)) refuse_to_resume(expected_info(feed).name);
  for (std::size_t index = 0; index < inputs; ++index) {
    const SourceSpec& each = feed.sources[index];
    const int given = int{!each.url.empty()} + int{each.source != nullptr} + int{!each.constant.empty()};
    if (given > 1) refuse("an input of a feed has more than one of `url`, `source` and `constant`; give it just one");
    if (given == 0 && is_needed(graph.inputs[index], graph))
      refuse("the input '{}' has no source; give it one", graph.inputs[index].name());
    // Taken for a path, "http://host/../../clips" would keep the job from writing there.
    if (each.options.remote_only && !each.url.empty()) {
      io::check_remote(each.url);
    } else {
      guard->protect_input(each.source ? each.source->info().path : each.url);
    }
  }
}

OpenOptions Context::completed(OpenOptions open) const {
  if (open.threads == 0) open.threads = codec_threads(open_sources);
  if (!open.note) open.note = [reporter = reporter](const std::string& text) { reporter->note(text); };
  open.note = loss_notes.said_once(open.note);
  return open;
}

StreamOptions Context::stream_options() const {
  StreamOptions stream{.in_flight = options.in_flight, .keep_all = options.keep_all};
  stream.observer = [statistics = statistics](const Activity& activity) { statistics->add_activity(activity); };
  if (reporter->hears_notes())
    stream.note = [reporter = reporter](const std::string& text) { reporter->note_once(text); };
  if (options.watcher) stream.eager_images = pipeline.saved();
  return stream;
}

int Context::codec_threads(std::size_t files) const {
  return std::max(1, static_cast<int>(codec_budget / std::max<std::size_t>(files, 1)));
}

void Context::report_sink_failure(const Failure& failure) {
  statistics->add_error(failure.frame.feed);
  reporter->report(failure);
}

void Context::count_unwritten(int feed, const std::string& sink) {
  statistics->add_unwritten(feed);
  reporter->note_once(sink + ": it is too slow for a live source, so frames are left out of it, and counted");
}

JobStats Context::stats() const {
  JobStats stats = statistics->snapshot();
  stats.pipeline = pipeline.settled().value_or(pipeline.whole()).stats();
  stats.stopped = stopped;
  stats.deliveries = sinks->publishers().stats();
  stats.resumed = resume ? resume->lines : 0;
  return stats;
}

}

void check_output_path(const std::string& path, const std::vector<std::string>& inputs) {
  io::FileGuard guard;
  for (const std::string& input : inputs) guard.protect_input(input);
  guard.claim_for_data(path, "the output");
}

}
