#include "backends/halide/compile/link.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "core/fail.hpp"

namespace skerry::halide {
namespace {

namespace fs = std::filesystem;

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::error_code error;
    path_ = fs::temp_directory_path(error) / "skerry-XXXXXX";
    if (error || !mkdtemp(path_.data()))
      fail("cannot make a temporary folder to compile kernels in: {}; set TMPDIR to a folder that can be written",
           error ? error.message() : std::strerror(errno));
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

void run_linker(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ))
    fail("cannot start the linker '{}': {}; install {}, or use the backend opencv", words[0], std::strerror(error),
         command[0] == "ld" ? "binutils" : "lld");
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) fail("the linker '{}' failed on a compiled kernel; is the temporary folder full?", words[0]);
}

}  // namespace

Bytes link_shared_object(const std::vector<Halide::Module>& modules) {
  const TemporaryFolder folder;
  const std::string linked = folder / "kernels.so";
  const bool foreign = modules.front().target().arch != Halide::get_host_target().arch;
  // Symbolic, because every island's kernels have the same names.
  std::vector<std::string> command{
      foreign ? "ld.lld" : "ld", "-shared", "-Bsymbolic", "-z", "noexecstack", "-o", linked};
  for (const Halide::Module& module : modules) {
    command.push_back(folder / (module.name() + ".o"));
    module.compile({{Halide::OutputFileType::object, command.back()}});
  }
  run_linker(command);

  Bytes bytes(fs::file_size(linked));
  if (!std::ifstream(linked, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    fail("cannot read the compiled kernels back from {}", linked);
  return bytes;
}

}  // namespace skerry::halide
