// The server behind a `skerry.Server`.
#include "skerry/server.hpp"

#include "running.hpp"

namespace skerry::python {
namespace {

using Clock = std::chrono::steady_clock;
using NamedFeeds = std::vector<std::pair<std::string, std::vector<SourceSpec>>>;

/// A camera's frames may all fail, for months.
constexpr auto between_frame_failures = std::chrono::seconds(10);

std::vector<FeedSpec> named_feeds(const NamedFeeds& given) {
  std::vector<FeedSpec> feeds;
  for (const auto& [name, sources] : given) {
    feeds.emplace_back().name = name;
    feeds.back().sources = sources;
  }
  return feeds;
}

class ServerHandle : public Running<Server> {
 public:
  ServerHandle(const Pipeline& pipeline, const NamedFeeds& feeds, JobOptions job, ServerOptions options) {
    job.note = add_note;
    job.on_failure = [failures = sink_failures_, quiet_until = Clock::time_point()](const Failure& failure) mutable {
      if (failure.scope == Failure::Scope::sink) return failures->add(failure.error);
      if (failure.scope == Failure::Scope::source) return add_note(failure.message);
      if (Clock::now() < quiet_until) return;
      quiet_until = Clock::now() + between_frame_failures;
      add_note(failure.message);
    };
    options.open.reconnect = Reconnect::always;
    start(pipeline, named_feeds(feeds), std::move(job), std::move(options));
    port = job_->port();
  }

  /// Whether it has ended. If it failed, stopping it tells why.
  bool wait(int patience) const {
    return !job_ || with_job([&](Server& server) {
      try {
        return server.wait(std::chrono::milliseconds(patience));
      } catch (const std::exception&) {
        return true;
      }
    });
  }

  void reload(const Pipeline& pipeline, const NamedFeeds& feeds, const std::vector<std::string>& protect) {
    if (!job_) throw UsageError("the server is closed, so nothing can be changed; start a new one");
    with_job([&](Server& server) { server.reload([&] { return Reload{pipeline, named_feeds(feeds), protect}; }); });
  }

  int port = 0;
};

}  // namespace

void bind_server(nb::module_& module) {
  bind_class<ServerOptions>(module, "ServerOptions")
      .def(nb::init<>())
      .def_rw("host", &ServerOptions::host)
      .def_rw("port", &ServerOptions::port)
      .def_rw("token", &ServerOptions::token)
      .def_rw("view", &ServerOptions::view)
      .def_rw("max_body", &ServerOptions::max_body)
      .def_rw("max_pixels", &ServerOptions::max_pixels)
      .def_rw("max_connections", &ServerOptions::max_connections)
      .def_rw("idle_timeout", &ServerOptions::idle_timeout);
  bind_class<ServerHandle, AnyRunning>(module, "Server")
      .def(nb::init<const Pipeline&, const NamedFeeds&, JobOptions, ServerOptions>())
      .def_ro("port", &ServerHandle::port)
      .def("wait", &ServerHandle::wait)
      .def("reload", &ServerHandle::reload);
}

}  // namespace skerry::python
