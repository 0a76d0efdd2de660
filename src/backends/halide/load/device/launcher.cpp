#include "backends/halide/load/device/launcher.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"

namespace skerry::halide {

void Launcher::run(const Kernels& kernels, std::size_t sweep, std::span<void* const> arguments) {
  halide_task_t task = serve;
  Launcher* context = this;
  std::vector<void*> all(arguments.begin(), arguments.end());
  all.insert(all.end(), {static_cast<void*>(&task), static_cast<void*>(&context)});
  kernels.call(sweep, all.data());
  if (error_) std::rethrow_exception(error_);
}

int Launcher::serve(void* /*user_context*/, int request, std::uint8_t* closure) noexcept {
  Launcher& self = **reinterpret_cast<Launcher**>(closure);
  try {
    if (static_cast<Request>(request) == Request::release)
      self.memory_.erase(reinterpret_cast<ReleaseRequest*>(closure)->buffer);
    else if (!self.error_)
      self.launch(*reinterpret_cast<LaunchRequest*>(closure));
  } catch (...) {
    self.error_ = std::current_exception();
  }
  return 0;
}

const Owner& Launcher::memory_of(const halide_buffer_t& buffer) {
  Owner& memory = memory_[&buffer];
  if (memory) return memory;
  if (buffer.number_of_elements() > std::numeric_limits<std::int32_t>::max())
    fail("a result within the island has too many elements for a fused kernel; cut the picture into tiles");
  memory = buffer.host ? device_.upload({buffer.host, bytes_of(buffer)}) : device_.allocate(bytes_of(buffer));
  return memory;
}

void Launcher::launch(const LaunchRequest& request) {
  if (std::ranges::min(request.blocks) <= 0) return;
  std::size_t count = 0;
  while (request.arguments[count]) ++count;
  std::vector<void*> arguments(request.arguments, request.arguments + count);
  std::vector<const void*> handles(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (!request.is_buffer[i]) continue;
    handles[i] = memory_of(*static_cast<halide_buffer_t*>(arguments[i])).get();
    arguments[i] = static_cast<void*>(&handles[i]);
  }
  gpu::Launch launch{.kernel = request.kernel,
                     .shared_bytes = static_cast<std::size_t>(request.shared_bytes),
                     .arguments = arguments,
                     .sizes = {request.sizes, count}};
  std::ranges::copy(request.blocks, launch.blocks.begin());
  std::ranges::copy(request.threads, launch.threads.begin());
  module_.launch(launch);
}

}  // namespace skerry::halide
