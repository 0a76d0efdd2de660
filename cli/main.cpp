// Calls the command, and turns its exception into an exit status.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "arguments.hpp"
#include "console.hpp"
#include "secrets.hpp"

namespace skerry::cli {
namespace {

int dispatch(int argc, char** argv) {
  const std::optional<Arguments> parsed = parse_arguments(argc, argv);
  if (!parsed) return 0;
  const Arguments& arguments = *parsed;
  const std::string& command = arguments.command;
  for (const std::string& plugin : arguments.plugins) load_plugin(plugin);
  if (command == "run") return run(arguments.pipeline, arguments.run);
  if (command == "serve") return serve(arguments.pipeline, arguments.run, arguments.server);
  if (command == "explain") return explain(arguments.pipeline, arguments.explain);
  if (command == "bench") return bench(arguments.pipeline, arguments.bench);
  if (command == "build") return build(arguments.pipeline, arguments.build);
  if (command == "compare") return compare(arguments.pipeline, arguments.compare);
  if (command == "quantize") return quantize(arguments.pipeline, arguments.quantize);
  if (command == "inspect") return inspect(arguments.model, arguments.picture);
  if (command == "recipes") return recipes(arguments.recipe);
  if (command == "devices") return devices();
  if (command == "ops") return ops(arguments.ops);
  throw UsageError(
      fmt::format("{}start with a command: run, explain, bench, build, serve, compare, quantize, inspect, recipes, "
                  "devices or ops; see `skerry --help`",
                  argc > 1 ? fmt::format("'{}' is no command; ", argv[1]) : ""));
}

/// Or else an output's file would get the number of a closed standard stream, and the messages with it.
void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
}

}
}

int main(int argc, char** argv) {
  namespace cli = skerry::cli;
  cli::occupy_standard_streams();
  // A closed pipe and a file past its size limit become errors of the write, which can be reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return cli::dispatch(argc, argv);
  } catch (const skerry::UsageError& error) {
    cli::tell(cli::without_secrets(error.what(), {argv, argv + argc}));
    return cli::wrong_usage;
  } catch (const std::bad_alloc&) {
    cli::tell("out of memory; use smaller inputs, fewer sources or fewer threads");
  } catch (const std::exception& error) {
    cli::tell(cli::without_secrets(error.what(), {argv, argv + argc}));
  }
  return cli::run_failed;
}
