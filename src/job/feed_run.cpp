#include "job/feed_run.hpp"

#include <algorithm>

#include "api/pipeline_impl.hpp"
#include "core/fail.hpp"
#include "core/node.hpp"
#include "io/frame_tags.hpp"
#include "io/sources/frame_selector.hpp"
#include "io/sources/sources.hpp"
#include "job/watcher.hpp"
#include "runtime/stream_control.hpp"

namespace skerry::job {

FeedRun::FeedRun(Context& context, FeedSpec spec, int number, bool added_later)
    : context_(context),
      spec_(std::move(spec)),
      number_(number),
      info_(expected_info(spec_)),
      giver_(context.handoff),
      sinks_(context, {.feed = number, .named = !spec_.name.empty(), .added_later = added_later}, cancelled_) {
  if (context.options.watcher) replace(context.pipeline.whole(), spec_);
}

void FeedRun::run() {
  std::exception_ptr error;
  try {
    if (!cancelled_) open();
    if (!cancelled_) start_stream();
  } catch (...) {
    error = std::current_exception();
  }
  in_source_ = false;
  if (!begin()) return;
  if (context_.resume) first_frame_ = context_.resume->first_frame(info_.name);
  if (error) {
    // Pictures are resumed by their lines, among which the source's own has no place.
    if (context_.resume && !context_.resume->live) std::rethrow_exception(error);
    fail_source(error);
  } else {
    pull_all();
  }
  sinks_.finish(info_);
  if (JobWatcher* watcher = context_.options.watcher.get()) watcher->see_end_of_feed(number_);
}

void FeedRun::open() {
  in_source_ = true;
  std::unique_lock turn(context_.opening, std::defer_lock);
  if (can_wait(spec_)) turn.lock();
  if (cancelled_) return;
  const auto completed = [&](OpenOptions options) {
    options.on_loss = [statistics = context_.statistics, number = number_, own = options.on_loss](const auto& cause) {
      statistics->set_lost(number, cause);
      if (own) own(cause);
    };
    return context_.completed(options);
  };
  OpenFeed feed(spec_, completed, sinks_.packet_tap());
  const bool may_be_live = info_.live;
  info_ = feed.info();
  SourceInfo expected = info_;
  expected.live = may_be_live;
  context_.statistics->describe_feed(number_, expected);
  const std::scoped_lock lock(mutex_);
  feed_ = std::move(feed);
}

void FeedRun::start_stream() {
  const StreamOptions options = stream_options();
  if (context_.options.watcher) {
    const std::scoped_lock lock(mutex_);
    if (!cancelled_) stream_ = latest_pipeline_->stream({feed_->sources_for(latest_spec_)}, options);
    return;
  }
  Stream stream = choose_pipeline().stream({feed_->sources()}, options);
  const std::scoped_lock lock(mutex_);
  stream_ = std::move(stream);
}

void FeedRun::replace(const Pipeline& pipeline, const FeedSpec& spec) {
  const std::scoped_lock lock(mutex_);
  latest_pipeline_ = pipeline;
  latest_spec_ = spec;
  if (stream_) StreamControl::replace(*stream_, runtime_of(pipeline), feed_->sources_for(spec));
}

std::optional<std::vector<Type>> FeedRun::types_for(const FeedSpec& next) {
  const std::scoped_lock lock(mutex_);
  if (!feed_) return std::nullopt;
  std::vector<Type> types = feed_->types_for(next);
  for (std::size_t input = 0; input < types.size(); ++input)
    if (const SourceSpec& each = next.sources[input]; (each.source || !each.url.empty()) && !types[input].known())
      return std::nullopt;
  return types;
}

/// A video that does not fit the pipeline is that source's error, and a picture's is that frame's, in any order.
Pipeline FeedRun::choose_pipeline() {
  PrunedPipeline& pipeline = context_.pipeline;
  if (context_.options.pull) return pipeline.whole();
  const bool pictures = io::is_picture_set(info_.path);
  const bool one_of_many = info_.single && context_.feed_count > 1;
  if (const std::optional<Pipeline> settled = pipeline.settled(); settled && (pictures || one_of_many)) return *settled;
  // Without a good frame, the stream has only errors to give.
  if (!feed_->peek() || cancelled_) return pipeline.settled().value_or(pipeline.whole());
  in_source_ = false;
  if (cancelled_) return pipeline.whole();
  const std::vector<Type> types = feed_->types();
  Pipeline chosen = pictures      ? pipeline.prepare_for_pictures(types)
                    : one_of_many ? pipeline.prepare_for_format(types)
                                  : pipeline.prepare_for_all(types);
  context_.statistics->mark_ready();
  return chosen;
}

StreamOptions FeedRun::stream_options() {
  StreamOptions options = context_.stream_options();
  options.observer = [count = options.observer, &context = context_, name = info_.name,
                      number = number_](const Activity& activity) {
    Activity numbered = activity;
    numbered.feed = number;
    count(numbered);
    context.sinks->trace(activity, name);
  };
  if (Dump* dump = context_.sinks->dump()) {
    const auto is_limited = [](const SourceSpec& source) { return source.options.frames > 0; };
    const auto is_partial = [](const SourceSpec& source) { return io::FrameSelector(source.options).is_partial(); };
    const Dump::FeedOptions feed{number_, context_.feed_count > 1, std::ranges::any_of(spec_.sources, is_limited),
                                 std::ranges::any_of(spec_.sources, is_partial)};
    options.model_observer = [dump, feed](const ModelActivity& run) { dump->add(run, feed); };
  }
  if (context_.options.model_observer) {
    options.model_observer = [dump = options.model_observer, own = context_.options.model_observer,
                              feed = number_](ModelActivity run) {
      if (dump) dump(run);
      run.feed = feed;
      own(run);
    };
  }
  return options;
}

/// False if it was cancelled.
bool FeedRun::begin() {
  const std::scoped_lock lock(mutex_);
  begun_ = !cancelled_;
  return begun_;
}

void FeedRun::pull_all() {
  const JobOptions& options = context_.options;
  bool gave_any = false;
  while (options.pull || options.watcher || !sinks_.all_failed()) {
    if (options.pull && (info_.live || options.in_flight > 0)) giver_.await_demand();
    std::optional<Result> result = stream_->pull();
    if (!result) break;
    gave_any = true;
    if (!result->error && !std::exchange(has_good_frame_, true)) {
      info_ = feed_->info();
      context_.statistics->describe_feed(number_, info_);
      context_.statistics->set_input_types(number_, feed_->types());
      if (context_.resume && context_.resume->live && !info_.live) refuse_to_resume(info_.name);
    }
    if (result->tags && result->tags->fields != AV_FIELD_PROGRESSIVE)
      context_.reporter->note_once(info_.name +
                                   ": it is interlaced, so moving things have combed edges; add --deinterlace tagged, "
                                   "or set `deinterlace`");
    const bool last = result->error && feed_->failed_at(result->frame);
    if (!last) context_.started = true;
    if (!deliver(std::move(*result), last ? Failure::Scope::source : Failure::Scope::frame)) break;
  }
  stream_->stop();
  sinks_.add_dropped_at_end(feed_->dropped_at_end());
  if (!gave_any && !cancelled_ && !options.pull && !context_.resume && !sinks_.all_failed())
    fail_source(
        std::make_exception_ptr(Error(info_.name + ": it has no frames; check that it is the input that you meant")));
}

void FeedRun::fail_source(const std::exception_ptr& error) {
  const Graph graph = context_.pipeline.whole().graph();
  Result result(std::make_shared<Signature>(Signature{output_names(graph), graph.outputs}), {});
  result.source = info_.name;
  result.error = within("", {.source = info_.name}, error);
  deliver(std::move(result), Failure::Scope::source);
}

/// False if the feed was cancelled before anybody pulled it.
bool FeedRun::deliver(Result result, Failure::Scope scope) {
  result.feed = number_;
  result.frame += first_frame_;
  if (context_.options.pull) {
    // The taker need not copy outputs that no sink shares.
    const bool shared =
        result.error || context_.sinks->any() || !context_.options.saves.empty() || !context_.options.clips.empty();
    if (!shared) return giver_.give(std::move(result));
    if (!giver_.give(result)) return false;
  } else {
    context_.statistics->add_result(result);
  }
  const bool ends_source = scope == Failure::Scope::source;
  if (ends_source) context_.statistics->set_failed(number_, result.error_message());
  if (result.error) context_.reporter->report(failure_of(scope, result, result.error));
  if (JobWatcher* watcher = context_.options.watcher.get()) watcher->see(result, ends_source);
  // The sinks' queues would hold the frame, and not count it.
  result.deferred.reset();
  sinks_.write(result, info_, ends_source);
  return true;
}

bool FeedRun::cancel() {
  std::unique_lock lock(mutex_);
  cancelled_ = true;
  giver_.cancel();
  if (stream_) {
    stream_->stop();
  } else if (feed_) {
    feed_->cancel();
  }
  return !begun_;
}

void FeedRun::release() {
  std::unique_lock lock(mutex_);
  const std::optional<OpenFeed> feed = std::exchange(feed_, {});
  const std::optional<Stream> stream = std::exchange(stream_, {});
  lock.unlock();
  // No stream has told these that nobody reads them, and a thread may be waiting to push into one.
  for (const SourceSpec& each : spec_.sources)
    if (!stream && each.source) each.source->cancel();
  spec_ = {};
}

}
