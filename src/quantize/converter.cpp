#include "quantize/converter.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <thread>

#include "core/fail.hpp"

namespace skerry::quantizing {
namespace {

constexpr std::string_view script =
#include "convert.inc"
    ;

constexpr const char* cure =
    "run `pip install 'skerry[quantize]'`, or `./dev quantize` in a checkout, or set SKERRY_PYTHON to a Python that "
    "has nncf and openvino";

std::string python_of(const QuantizeOptions& options) {
  if (!options.python.empty()) return options.python;
  const char* chosen = std::getenv("SKERRY_PYTHON");
  return chosen != nullptr && *chosen != '\0' ? chosen : "python3";
}

pid_t spawn(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("quantize needs Python, and cannot start '{}': {}; {}", words[0], std::strerror(error), cure);
  return child;
}

/// In a process that ignores SIGCHLD there is no status, and a missing file then shows a failure.
int wait_for(pid_t child, const QuantizeOptions& options) {
  using namespace std::chrono_literals;
  int status = 0;
  bool running = true;
  try {
    while (running) {
      std::this_thread::sleep_for(20ms);
      running = waitpid(child, &status, WNOHANG) == 0;
      if (options.progress) options.progress({});
    }
  } catch (...) {
    if (running && kill(child, SIGKILL) == 0) waitpid(child, nullptr, 0);
    throw;
  }
  return status;
}

}

Converter::Converter(const QuantizeOptions& options) : options_(options), python_(python_of(options)) {
  folder_.write("convert.py", script);
  // Importing them would take seconds.
  const std::string check = folder_.write(
      "check.py", "import importlib.util as u, sys\nsys.exit(not (u.find_spec('nncf') and u.find_spec('openvino')))\n");
  if (run_python({check})) fail("quantize needs NNCF, which '{}' lacks; {}", python_, cure);
}

std::optional<std::string> Converter::convert(const std::string& source, const std::string& samples,
                                              const std::string& target, int attempt) const {
  return run_python({folder_ / "convert.py", source, samples, target, std::to_string(attempt)});
}

std::optional<std::string> Converter::run_python(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), python_);
  const int status = wait_for(spawn(std::move(arguments), folder_ / "log"), options_);
  if (status == 0) return std::nullopt;
  if (WIFSIGNALED(status)) return fmt::format("it was ended by signal {}", WTERMSIG(status));
  std::string last = "it gave no reason";
  std::ifstream log(folder_ / "log");
  for (std::string line; std::getline(log, line);)
    if (!line.empty()) last = line;
  return last;
}

}
