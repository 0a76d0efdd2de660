#include "serve/monitor.hpp"

#include "api/pipeline_impl.hpp"
#include "runtime/deferred_images.hpp"

namespace skerry::serve {

void Monitor::show_only(const Pipeline& pipeline) {
  const Runtime* runtime = &pipeline.impl().runtime;
  const std::scoped_lock lock(showing_, mutex_);
  if (std::exchange(shown_, runtime) == runtime) return;
  for (const auto& [feed, source] : sources_) source->forget_picture();
  events.forget_pictures();
}

void Monitor::add(int feed, std::string name) {
  const std::scoped_lock lock(mutex_);
  sources_[feed] = std::make_shared<SourceMonitor>(std::move(name));
}

void Monitor::remove(int feed) {
  std::unique_lock lock(mutex_);
  const auto removed = sources_.extract(feed);
  lock.unlock();
  if (removed) removed.mapped()->see_end();
}

std::shared_ptr<SourceMonitor> Monitor::source(int feed) const {
  const std::scoped_lock lock(mutex_);
  const auto found = sources_.find(feed);
  return found == sources_.end() ? nullptr : found->second;
}

std::shared_ptr<SourceMonitor> Monitor::source(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [feed, source] : sources_)
    if (source->name() == name) return source;
  return nullptr;
}

void Monitor::see(const Result& result, bool ends_source) {
  const std::shared_ptr<SourceMonitor> own = source(result.feed);
  if (!own) return;
  const std::shared_lock lock(showing_);
  const bool shown = result.deferred && &result.deferred->runtime() == shown_;
  own->see(result, ends_source, shown);
  if (!result.error) events.add(own->name(), result, shown);
}

void Monitor::see_line(const Result& result, const io::Remarks& remarks) {
  if (!lines.has_listeners()) return;
  const std::shared_ptr<SourceMonitor> own = source(result.feed);
  lines.send({own ? own->name() : result.source, io::json_line(result, omit_, remarks)});
}

void Monitor::see_end_of_feed(int feed) {
  if (const std::shared_ptr<SourceMonitor> own = source(feed)) own->see_end();
}

void Monitor::see_end_of_job() {
  lines.end();
  const std::scoped_lock lock(mutex_);
  for (const auto& [feed, source] : sources_) source->see_end();
}

}
