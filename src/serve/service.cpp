// Each change, be it one source or a reload, makes the list of sources as it is to be, and `change_to` takes the job
// there. All that can be refused is checked before anything is touched.
#include "serve/service.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "io/pictures/loss_notes.hpp"
#include "io/sources/url.hpp"
#include "job/control.hpp"
#include "job/picture_check.hpp"
#include "serve/monitor.hpp"
#include "serve/sent_picture.hpp"
#include "serve/source_list.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::serve {
namespace {

/// Each costs threads and frames. Sources that are not added over HTTP have no limit.
constexpr std::size_t most_added_sources = 256;

/// What the server runs. It is never changed, only replaced.
struct Setup {
  Pipeline pipeline;
  SourceList sources;
};

[[noreturn]] void fail_unknown(const std::string& name) {
  throw NotFound(fmt::format("there is no source '{}'; /v1/sources lists them", io::without_passwords(name)));
}

void check_fit(const Setup& setup) {
  for (const NamedSource& source : setup.sources) job::check_takes_pictures(setup.pipeline, source.spec);
  // Without a source, it gets the pictures that are sent.
  if (setup.sources.empty()) job::check_takes_pictures(setup.pipeline, FeedSpec("picture"));
}

std::vector<std::string> constant_inputs(const Setup& setup) {
  std::vector<std::string> names;
  const std::vector<Value>& inputs = setup.pipeline.graph().inputs;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const auto gives_it = [&](const NamedSource& source) { return !source.spec.sources[index].constant.empty(); };
    if (std::ranges::any_of(setup.sources, gives_it)) names.push_back(inputs[index].name());
  }
  return names;
}

}

class Service::Impl {
 public:
  Impl(const Pipeline& pipeline, std::vector<FeedSpec> feeds, JobOptions job_options, ServerOptions given)
      : options(std::move(given)),
        omit(job_options.omit),
        monitor(std::make_shared<Monitor>(omit)),
        view(options.view, pipeline.threads(), [this](const Activity& activity) { stream.observer(activity); }),
        running(4 * pipeline.threads()),
        decoding(pipeline.threads()),
        job(start(pipeline, std::move(feeds), std::move(job_options))),
        stream(JobControl::stream_options(job)) {
    options.open.note = io::LossNotes().said_once(options.open.note);
  }

  std::shared_ptr<const Setup> setup() const {
    const std::scoped_lock lock(mutex_);
    return setup_;
  }

  /// The caller holds `changing`. If just one source is `touched`, the pipeline stays, and the other feeds are left
  /// alone: handing a feed its pipeline again costs it a frame, or the frames that it looks ahead to.
  void change_to(Setup next, const std::optional<std::string>& touched, std::vector<std::string> protect = {}) {
    const std::shared_ptr<const Setup> last = setup();
    if (!JobControl::is_open(job)) fail("the server is stopping, so nothing can be changed");
    JobControl::Change change{.pipeline = next.pipeline, .protect = std::move(protect)};
    for (const NamedSource& source : next.sources) {
      if (touched && source.name != *touched) continue;
      if (source.feed >= 0) {
        change.kept.emplace(source.feed, source.spec);
      } else {
        change.added.push_back(source.spec);
      }
    }
    JobControl::prepare(job, change);

    for (const NamedSource& source : last->sources) {
      if (std::ranges::count(next.sources, source.feed, &NamedSource::feed) > 0) continue;
      job.remove(source.feed);
      monitor->remove(source.feed);
    }
    monitor->show_only(next.pipeline);
    JobControl::apply(job, change);
    std::exception_ptr failure;
    for (NamedSource& source : next.sources) {
      try {
        if (source.feed < 0) source.feed = add(source);
      } catch (const Error&) {
        failure = std::current_exception();
      }
    }
    std::erase_if(next.sources, [](const NamedSource& source) { return source.feed < 0; });
    publish(std::move(next));
    if (failure) std::rethrow_exception(failure);
  }

  /// Gives it the feed of the source of its name, if that can go on. One that has failed is started afresh.
  void match(NamedSource& source, const SourceList& last) const {
    const NamedSource* old = find_source(last, source.name);
    const bool goes_on = old != nullptr && reads_the_same(old->spec, source.spec) &&
                         monitor->source(old->feed)->status({}, false).state != SourceStatus::State::failed;
    source.feed = goes_on ? old->feed : -1;
  }

  void reload(const Reload& loaded) {
    const std::shared_ptr<const Setup> last = setup();
    Setup next{loaded.pipeline, named(loaded.feeds)};
    for (const NamedSource& source : last->sources) {
      if (source.json.empty() || find_source(next.sources, source.name) != nullptr) continue;
      try {
        next.sources.push_back(read_source(source.name, source.json, next.pipeline.graph(), options.open));
      } catch (const UsageError& error) {
        refuse("the source '{}', which was added over HTTP, would not fit: {}; or delete it first", source.name,
               error.what());
      }
    }
    for (NamedSource& source : next.sources) match(source, last->sources);
    view.check(next.pipeline.graph());
    if (next.sources.empty()) check_fit(next);
    change_to(std::move(next), std::nullopt, loaded.protect);
  }

  /// `problem` is empty if it succeeded.
  void count_reload(const std::string& problem) {
    const std::scoped_lock lock(mutex_);
    ++(problem.empty() ? reloads_.reloads : reloads_.failed_reloads);
    reloads_.reload_problem = problem;
  }

  Status status(bool details) const {
    std::unique_lock lock(mutex_);
    Status status = reloads_;
    const std::shared_ptr<const Setup> now = setup_;
    lock.unlock();
    status.working = JobControl::is_open(job);
    status.uptime = job::seconds_in(Clock::now() - started_);
    status.job = job.stats();
    for (const NamedSource& source : now->sources) {
      const std::shared_ptr<SourceMonitor> own = monitor->source(source.feed);
      if (!own) continue;
      status.sources.push_back(own->status(status.job.feeds[source.feed], details));
      status.sources.back().url = url_of(source.spec);
    }
    status.job.feeds = {};
    status.constants = constant_inputs(*now);
    if (details) status.events = monitor->events.events();
    return status;
  }

 private:
  Job start(const Pipeline& pipeline, std::vector<FeedSpec> feeds, JobOptions job_options) {
    if (job_options.pull) refuse("a server's job runs by itself; leave `pull` off, and give it a sink");
    Setup first{pipeline, named(feeds)};
    view.check(pipeline.graph());
    check_fit(first);
    for (NamedSource& source : first.sources) {
      source.feed = feed_count_++;
      monitor->add(source.feed, source.name);
    }
    monitor->show_only(pipeline);
    publish(std::move(first));
    job_options.keep_open = true;
    job_options.watcher = monitor;
    return {pipeline, std::move(feeds), std::move(job_options)};
  }

  int add(const NamedSource& source) {
    const int feed = feed_count_;
    monitor->add(feed, source.name);
    try {
      feed_count_ = job.add(source.spec) + 1;
    } catch (const Error&) {
      monitor->remove(feed);
      feed_count_ = static_cast<int>(job.stats().feeds.size());
      throw;
    }
    return feed;
  }

  void publish(Setup next) {
    auto setup = std::make_shared<const Setup>(std::move(next));
    const std::scoped_lock lock(mutex_);
    setup_.swap(setup);
  }

  const Clock::time_point started_ = Clock::now();
  /// Guards the next two, and is never held for long.
  mutable std::mutex mutex_;
  std::shared_ptr<const Setup> setup_;
  /// Only its members on reloads are used.
  Status reloads_;
  int feed_count_ = 0;

 public:
  ServerOptions options;
  const std::vector<std::string> omit;
  const std::shared_ptr<Monitor> monitor;
  View view;
  /// One change at a time. A reload holds it while it compiles.
  std::mutex changing;
  /// For the pictures that are sent: the first bounds their memory, and the second keeps to the thread budget.
  job::Semaphore running;
  job::Semaphore decoding;
  Job job;
  const StreamOptions stream;
};

Service::Service(const Pipeline& pipeline, std::vector<FeedSpec> feeds, JobOptions job, const ServerOptions& options)
    : impl_(std::make_unique<Impl>(pipeline, std::move(feeds), std::move(job), options)) {}

Service::~Service() = default;

Job& Service::job() { return impl_->job; }
Status Service::status(bool details) { return impl_->status(details); }
LineBroadcast& Service::lines() { return impl_->monitor->lines; }

void Service::reload(const std::function<Reload()>& load) {
  try {
    const Reload loaded = load();
    const std::scoped_lock lock(impl_->changing);
    impl_->reload(loaded);
  } catch (const std::exception& error) {
    impl_->count_reload(error.what());
    throw;
  }
  impl_->count_reload("");
}

bool Service::put_source(const std::string& name, const std::string& json) {
  const std::scoped_lock lock(impl_->changing);
  Setup next = *impl_->setup();
  NamedSource source = read_source(name, json, next.pipeline.graph(), impl_->options.open);
  impl_->match(source, next.sources);
  const auto old = std::ranges::find(next.sources, name, &NamedSource::name);
  const bool is_new = old == next.sources.end();
  const auto was_added = [](const NamedSource& each) { return !each.json.empty(); };
  if (is_new && std::cmp_greater_equal(std::ranges::count_if(next.sources, was_added), most_added_sources))
    refuse("at most {} sources can be added over HTTP; delete one, or use the sources file", most_added_sources);
  (is_new ? next.sources.emplace_back() : *old) = std::move(source);
  impl_->change_to(std::move(next), name);
  return is_new;
}

void Service::remove_source(const std::string& name) {
  const std::scoped_lock lock(impl_->changing);
  Setup next = *impl_->setup();
  if (std::erase_if(next.sources, [&](const NamedSource& source) { return source.name == name; }) == 0)
    fail_unknown(name);
  impl_->change_to(std::move(next), name);
}

Snapshot Service::snapshot(const std::string& name, int width, std::int64_t after, std::chrono::nanoseconds patience) {
  const std::shared_ptr<SourceMonitor> source = impl_->monitor->source(name);
  if (!source) fail_unknown(name);
  return source->snapshot(impl_->view, width, after, job::deadline_after(patience));
}

std::string Service::event_picture(std::int64_t number) {
  std::optional<std::string> jpeg = impl_->monitor->events.jpeg(number, impl_->view);
  if (!jpeg) throw NotFound(fmt::format("event {} has no picture, or is too old to have one", number));
  return std::move(*jpeg);
}

Answer Service::run(std::string file, const std::string& like, bool draw) {
  const std::shared_ptr<const Setup> setup = impl_->setup();
  const NamedSource* source = like.empty() ? setup->sources.data() : find_source(setup->sources, like);
  if (!like.empty() && source == nullptr) fail_unknown(like);
  const FeedSpec* constants = setup->sources.empty() ? nullptr : &source->spec;

  const std::scoped_lock turn(impl_->running);
  std::unique_lock decoding(impl_->decoding);
  Frame frame = decode_picture(std::move(file), impl_->options.open, impl_->options.max_pixels);
  decoding.unlock();
  const Result result = run_picture(setup->pipeline, std::move(frame), constants, impl_->stream);
  Answer answer{io::json_line(result, impl_->omit), result.error != nullptr};
  if (const Data picture = draw ? impl_->view.draw(result) : Data(); !picture.empty())
    answer.jpeg = impl_->view.jpeg(picture, 0);
  return answer;
}

}
