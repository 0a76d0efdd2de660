// The backend `emulated` loads what `halide` compiled for arm64, and has arm64/runner.c call each kernel under QEMU.
#include <HalideRuntime.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <mutex>

#include "backends/halide/load/executable.hpp"
#include "core/backends.hpp"
#include "store/blob.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

class Emulator {
 public:
  explicit Emulator(const Bytes& shared_object) {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    socket_ = ends[0];
    const std::string library = folder_.write("kernels.so", store::as_text(shared_object));
    const std::array<const char*, 6> words{"qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", ARM64_RUNNER,
                                           library.c_str()};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    const int error = posix_spawnp(&child_, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) throw Error("cannot start qemu-aarch64");
  }
  Emulator(const Emulator&) = delete;
  Emulator& operator=(const Emulator&) = delete;
  ~Emulator() {
    close(socket_);
    waitpid(child_, nullptr, 0);
  }

  void call(std::int32_t sweep, std::span<void*> arguments) {
    struct Described {
      std::int32_t kind;
      std::int32_t element_size;
    };
    const std::scoped_lock lock(mutex_);
    put(&sweep, sizeof sweep);
    std::vector<Described> described(arguments.size());
    get(described.data(), described.size() * sizeof(Described));
    std::vector<std::span<std::uint8_t>> outputs;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (described[i].kind == halide_argument_kind_input_scalar) {
        put(arguments[i], sizeof(std::int32_t));
        continue;
      }
      const auto& buffer = *static_cast<halide_buffer_t*>(arguments[i]);
      const std::size_t bytes =
          buffer.number_of_elements() == 0 ? 0 : elements_spanned(buffer) * described[i].element_size;
      put(buffer.dim, 3 * sizeof(halide_dimension_t));
      put(&bytes, sizeof bytes);
      put(buffer.host, bytes);
      if (described[i].kind == halide_argument_kind_output_buffer) outputs.emplace_back(buffer.host, bytes);
    }
    for (const std::span<std::uint8_t> output : outputs) get(output.data(), output.size());
  }

 private:
  static std::size_t elements_spanned(const halide_buffer_t& buffer) {
    std::size_t last = 0;
    for (const halide_dimension_t& axis : std::span(buffer.dim, buffer.dimensions))
      last += static_cast<std::size_t>(axis.extent - 1) * axis.stride;
    return last + 1;
  }

  /// A signal, such as the one that stops a job, cuts a transfer short.
  template <class Transfer>
  static void whole(std::size_t bytes, const Transfer& transfer) {
    for (std::size_t done = 0; done < bytes;) {
      const ssize_t count = transfer(done);
      if (count <= 0) throw Error("the emulated kernel has crashed");
      done += count;
    }
  }
  void put(const void* data, std::size_t bytes) const {
    whole(bytes, [&](std::size_t done) {
      return send(socket_, static_cast<const char*>(data) + done, bytes - done, MSG_NOSIGNAL);
    });
  }
  void get(void* data, std::size_t bytes) const {
    whole(bytes, [&](std::size_t done) { return read(socket_, static_cast<char*>(data) + done, bytes - done); });
  }

  ScratchFolder folder_;
  int socket_ = -1;
  pid_t child_ = 0;
  std::mutex mutex_;
};

class EmulatedBackend final : public Backend {
 public:
  std::string name() const override { return "emulated"; }
  Verdict supports(const Operation& /*operation*/) const override { return Verdict::no(""); }
  std::unique_ptr<Executable> load(const Island& island, const Bytes& code) const override {
    const halide::IslandCode compiled = halide::island_code_from(code);
    const auto emulator = std::make_shared<Emulator>(compiled.shared_object);
    return halide::load_sweeps(island, compiled.sweeps,
                               [emulator, sweeps = compiled.sweeps](std::size_t sweep, void** arguments) {
                                 emulator->call(static_cast<int>(sweep), {arguments, sweeps[sweep].arguments.size()});
                               });
  }
};

const bool added = add_builtin_backend(std::make_shared<EmulatedBackend>());

}  // namespace
}  // namespace skerry::test
