#include "platform/child_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace skerry {
namespace {

int wait_for(pid_t child, const std::function<void()>& while_running) {
  int status = 0;
  bool running = true;
  try {
    while (running) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      running = waitpid(child, &status, WNOHANG) == 0;
      if (while_running) while_running();
    }
  } catch (...) {
    if (running && kill(child, SIGKILL) == 0) waitpid(child, nullptr, 0);
    throw;
  }
  return status;
}

}  // namespace

ChildOutcome run_child(std::vector<std::string> command, const ChildOptions& options) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto redirect = [&](int stream, const std::string& path) {
    if (!path.empty())
      posix_spawn_file_actions_addopen(&actions, stream, path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  };
  redirect(STDOUT_FILENO, options.output);
  redirect(STDERR_FILENO, options.errors);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {.start_error = error};

  const int status = wait_for(child, options.while_running);
  if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
  return {.status = WEXITSTATUS(status)};
}

}  // namespace skerry
