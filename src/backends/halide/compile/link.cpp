#include "backends/halide/compile/link.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "core/fail.hpp"
#include "core/temporary_folder.hpp"

namespace skerry::halide {
namespace {

/// Reads a pipe to its end, and gives the start of it as one line.
std::string drain(int pipe) {
  constexpr std::size_t enough = 400;
  std::string text;
  std::array<char, enough> buffer{};
  while (true) {
    const ssize_t count = read(pipe, buffer.data(), buffer.size());
    if (count == 0 || (count < 0 && errno != EINTR)) break;
    if (count > 0 && text.size() < enough) text.append(buffer.data(), count);
  }
  std::ranges::replace(text, '\n', ' ');
  return text.erase(text.find_last_not_of(' ') + 1);
}

/// What the linker prints goes into the error, and not to the process's standard error.
void run_linker(std::vector<std::string> command, const TemporaryFolder& folder) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot start the linker '{}': {}", words[0], std::strerror(errno));
  const auto [from_linker, to_us] = ends;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, to_us, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(to_us);
  const std::string printed = drain(from_linker);
  close(from_linker);
  if (error != 0)
    fail("cannot start the linker '{}': {}; install {}, or use the backend opencv", words[0], std::strerror(error),
         command[0] == "ld" ? "binutils" : "lld");

  // In a process that ignores SIGCHLD there is no status. The missing output then shows a failure.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0)
    fail("the linker '{}' failed on a compiled kernel ({}); {}", words[0],
         printed.empty() ? "no reason given" : printed, folder.advice());
}

}  // namespace

Bytes link_shared_object(const std::vector<Halide::Buffer<std::uint8_t>>& objects, const Halide::Target& target) {
  const TemporaryFolder folder;
  const bool foreign = target.arch != Halide::get_host_target().arch;
  // Symbolic, because every island's kernels have the same names.
  std::vector<std::string> command{foreign ? "ld.lld" : "ld", "-shared", "-Bsymbolic", "-z", "noexecstack", "-o",
                                   folder / "kernels.so"};
  for (std::size_t k = 0; k < objects.size(); ++k) {
    const std::string_view bytes(reinterpret_cast<const char*>(objects[k].data()), objects[k].size_in_bytes());
    command.push_back(folder.write(fmt::format("{}.o", k), bytes));
  }
  run_linker(command, folder);

  const std::string linked = folder.read("kernels.so");
  const std::span bytes = std::as_bytes(std::span(linked));
  return {bytes.begin(), bytes.end()};
}

}  // namespace skerry::halide
