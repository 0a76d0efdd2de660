#include "core/shared_library.hpp"
#include "gpu/driver.hpp"

// NVIDIA's driver API, declared here so that building needs no toolkit. Handles and device addresses are both 64 bits.

namespace skerry::gpu {
namespace {

using Status = int;
using Handle = void*;
constexpr Status out_of_memory = 2;

/// CUDA_MEMCPY2D.
struct RowCopy {
  struct Side {
    std::size_t x = 0;
    std::size_t y = 0;
    int memory_type = 0;
    void* host = nullptr;
    Handle device = nullptr;
    Handle array = nullptr;
    std::size_t pitch = 0;
  };

  Side from;
  Side to;
  std::size_t row_bytes = 0;
  std::size_t rows = 0;
};

RowCopy::Side on_host(const HostRows& rows) { return {.memory_type = 1, .host = rows.data, .pitch = rows.stride}; }
RowCopy::Side on_device(Handle memory, const HostRows& rows) {
  return {.memory_type = 2, .device = memory, .pitch = rows.row_bytes};
}

const SharedLibrary& library() {
  static const SharedLibrary loaded("libcuda.so.1", "install NVIDIA's driver, or use another target");
  return loaded;
}

/// The types of the arguments must be exactly those of the function.
template <class... Args>
Status try_call(const char* name, Args... args) {
  return library().find<Status(Args...)>(name)(args...);
}

template <class... Args>
void call(const char* name, Args... args) {
  const Status status = try_call(name, args...);
  if (status == 0) return;
  const char* text = nullptr;
  try_call("cuGetErrorString", status, &text);
  fail("CUDA's {} failed: {} (error {}); {}", name, text ? text : "no reason given", status,
       status == out_of_memory ? "use smaller pictures, or fewer threads" : "check the card with nvidia-smi");
}

/// Makes a context this thread's for a while, and leaves the caller's own as it was.
class CurrentContext {
 public:
  explicit CurrentContext(Handle context) { call("cuCtxPushCurrent_v2", context); }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    Handle popped = nullptr;
    try_call("cuCtxPopCurrent_v2", &popped);
  }
};

/// Waits for the kernels that may still use the thing. A driver that has shut down has freed it already.
void release(Handle context, const char* name, Handle thing) noexcept {
  try {
    const CurrentContext current(context);
    try_call("cuCtxSynchronize");
    try_call(name, thing);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

class CudaModule final : public Module {
 public:
  CudaModule(Handle context, const std::string& code) : context_(context) {
    const CurrentContext current(context_);
    call("cuModuleLoadData", &module_, code.c_str());
  }
  CudaModule(const CudaModule&) = delete;
  CudaModule& operator=(const CudaModule&) = delete;
  ~CudaModule() override { release(context_, "cuModuleUnload", module_); }

  void launch(const Launch& launch) override {
    const CurrentContext current(context_);
    Handle kernel = nullptr;
    call("cuModuleGetFunction", &kernel, module_, launch.kernel);
    const auto count = [](std::size_t number) { return static_cast<unsigned>(number); };
    Handle default_stream = nullptr;
    void** no_extras = nullptr;
    call("cuLaunchKernel", kernel, count(launch.blocks[0]), count(launch.blocks[1]), count(launch.blocks[2]),
         count(launch.threads[0]), count(launch.threads[1]), count(launch.threads[2]), count(launch.shared_bytes),
         default_stream, launch.arguments.data(), no_extras);
  }

 private:
  Handle context_;
  Handle module_ = nullptr;
};

/// Works in the default stream of the primary context, which other CUDA libraries in the process share.
class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(int device) { call("cuDevicePrimaryCtxRetain", &context_, device); }

  void* allocate(std::size_t bytes) override {
    const CurrentContext current(context_);
    Handle memory = nullptr;
    call("cuMemAlloc_v2", &memory, bytes);
    return memory;
  }
  void free(void* memory) noexcept override { release(context_, "cuMemFree_v2", memory); }

  void upload(const HostRows& from, void* to) override {
    const CurrentContext current(context_);
    if (from.packed()) return call("cuMemcpyHtoD_v2", to, from.data, from.bytes());
    const RowCopy copy{on_host(from), on_device(to, from), from.row_bytes, from.count};
    call("cuMemcpy2DUnaligned_v2", &copy);
  }
  void download(void* from, const HostRows& to) override {
    const CurrentContext current(context_);
    if (to.packed()) return call("cuMemcpyDtoH_v2", to.data, from, to.bytes());
    const RowCopy copy{on_device(from, to), on_host(to), to.row_bytes, to.count};
    call("cuMemcpy2DUnaligned_v2", &copy);
  }

  std::unique_ptr<Module> load(const std::string& code) override {
    return std::make_unique<CudaModule>(context_, code);
  }

 private:
  Handle context_ = nullptr;
};

}  // namespace

std::vector<DiscoveredDevice> find_cuda_devices() {
  call("cuInit", 0U);
  int count = 0;
  call("cuDeviceGetCount", &count);
  if (count == 0) fail("CUDA finds no card; check it with nvidia-smi, and CUDA_VISIBLE_DEVICES");
  std::vector<DiscoveredDevice> found;
  for (int number = 0; number < count; ++number) {
    int device = 0;
    std::array<char, 256> name{};
    std::size_t memory = 0;
    call("cuDeviceGet", &device, number);
    call("cuDeviceGetName", name.data(), static_cast<int>(name.size()) - 1, device);
    call("cuDeviceTotalMem_v2", &memory, device);
    found.push_back({name.data(), memory, [device] { return std::make_unique<CudaDriver>(device); }});
  }
  return found;
}

}  // namespace skerry::gpu
