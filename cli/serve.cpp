// `skerry serve`: starts a server, reloads it on SIGHUP, and stops it on the other signals.
#include <fmt/core.h>

#include <cstdlib>
#include <future>

#include "closing_line.hpp"
#include "interrupt.hpp"
#include "job_options.hpp"

namespace skerry::cli {
namespace {

using namespace std::chrono_literals;

std::string address_of(const std::string& host, int port) {
  const bool needs_brackets = host.find(':') != std::string::npos && !host.starts_with('[');
  return fmt::format("http://{}:{}/", needs_brackets ? "[" + host + "]" : host, port);
}

void reload(Server& server, const PipelineArguments& arguments) {
  try {
    server.reload([&] {
      const LoadedPipeline loaded(arguments);
      return Reload{loaded.pipeline, loaded.feeds, loaded.own_files()};
    });
    tell(
        fmt::format("reloaded {}{}", arguments.pipeline, arguments.sources.empty() ? "" : " and " + arguments.sources));
  } catch (const std::exception& error) {
    tell(fmt::format("cannot reload, so all goes on as it was: {}", error.what()));
  }
}

bool is_running(const std::future<void>& task) {
  return task.valid() && task.wait_for(0s) != std::future_status::ready;
}

}

int serve(const PipelineArguments& arguments, const RunOptions& run_options, ServerOptions server_options) {
  catch_reloads();
  const Stopwatch loading;
  std::optional<LoadedPipeline> loaded(arguments);
  FailureLog failures;
  JobOptions options = job_options(run_options, *loaded, failures);
  options.load_seconds = loading.seconds();
  server_options.open = loaded->arguments.open;
  if (const char* token = std::getenv("SKERRY_TOKEN")) server_options.token = token;

  catch_interrupts();
  Server server(loaded->pipeline, loaded->feeds, options, server_options);
  // A reload can then free its models.
  loaded.reset();
  tell("serving on " + address_of(server_options.host, server.port()));

  // A reload may compile for long, and a stop must not wait for that.
  std::future<void> reloading;
  while (!server.wait(200ms)) {
    if (interrupt_signal() != 0)
      server.stop();
    else if (!is_running(reloading) && take_reload_request())
      reloading = std::async(std::launch::async, [&] { reload(server, arguments); });
  }

  const JobStats stats = server.stats();
  tell(closing_line(stats));
  // The files are finished, and only a compile that has begun could be left to wait for.
  if (stats.frames == 0 || is_running(reloading)) std::_Exit(failures.status_of_outputs());
  return failures.status_of_outputs();
}

}
