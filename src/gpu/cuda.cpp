// The `Driver` for CUDA. NVIDIA's library is loaded on first use, and only its header is needed to build.
#include "gpu/cuda.hpp"

#include <cuda.h>

#include <bit>
#include <map>
#include <mutex>

#include "core/shared_library.hpp"
#include "gpu/batch.hpp"
#include "gpu/device.hpp"

namespace skerry::gpu {
namespace {

const SharedLibrary& library() {
  static const SharedLibrary loaded("libcuda.so.1", "install NVIDIA's driver, or use another target");
  return loaded;
}

// The header renames most functions to a later version of them, which this second macro lets happen first.
#define CU(name) SKERRY_FUNCTION_IN(library(), name)
#define CALL(name, ...) check(CU(name)(__VA_ARGS__), #name)

void check(CUresult status, const char* name) {
  if (status == CUDA_SUCCESS) return;
  const char* text = nullptr;
  CU(cuGetErrorString)(status, &text);
  fail(
      "CUDA's {} failed: {} (error {}); {}", name, text ? text : "no reason given", static_cast<int>(status),
      status == CUDA_ERROR_OUT_OF_MEMORY ? "use smaller pictures, or fewer threads" : "check the card with nvidia-smi");
}

CUdeviceptr on_card(const std::byte* address) { return std::bit_cast<CUdeviceptr>(address); }

/// Makes a context this thread's for a while, and leaves the caller's own as it was. If the driver has shut down, the
/// calls that follow say so.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context) : pushed_(CU(cuCtxPushCurrent)(context) == CUDA_SUCCESS) {}
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    if (pushed_) CU(cuCtxPopCurrent)(nullptr);
  }

 private:
  bool pushed_;
};

/// It lives as long as its device, which is never closed.
class CudaStream final : public Stream {
 public:
  explicit CudaStream(CUcontext context) : context_(context) {
    const CurrentContext current(context_);
    CALL(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  }

  CUstream handle() const { return stream_; }

  void copy(const RowCopy& rows) override {
    const CurrentContext current(context_);
    if (rows.packed())
      return CALL(cuMemcpyAsync, on_card(rows.to.address), on_card(rows.from.address), rows.bytes(), stream_);
    const CUDA_MEMCPY2D copy{.srcMemoryType = rows.from.on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
                             .srcHost = rows.from.address,
                             .srcDevice = on_card(rows.from.address),
                             .srcPitch = rows.from.pitch,
                             .dstMemoryType = rows.to.on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
                             .dstHost = rows.to.address,
                             .dstDevice = on_card(rows.to.address),
                             .dstPitch = rows.to.pitch,
                             .WidthInBytes = rows.row_bytes,
                             .Height = rows.rows};
    CALL(cuMemcpy2DAsync, &copy, stream_);
  }

  void finish() override {
    const CurrentContext current(context_);
    CALL(cuStreamSynchronize, stream_);
  }

 private:
  CUcontext context_;
  CUstream stream_ = nullptr;
};

class LoadedPtx {
 public:
  LoadedPtx(CUcontext context, const std::string& code) : context_(context) {
    const CurrentContext current(context_);
    CALL(cuModuleLoadData, &module_, code.c_str());
  }
  LoadedPtx(const LoadedPtx&) = delete;
  LoadedPtx& operator=(const LoadedPtx&) = delete;
  ~LoadedPtx() {
    const CurrentContext current(context_);
    CU(cuModuleUnload)(module_);
  }

  CUfunction find(const char* name) {
    if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
    CUfunction kernel = nullptr;
    CALL(cuModuleGetFunction, &kernel, module_, name);
    return kernels_[name] = kernel;
  }

 private:
  CUcontext context_;
  CUmodule module_ = nullptr;
  std::map<std::string, CUfunction, std::less<>> kernels_;
};

/// A single run takes its arguments directly, which spares it the upload of a table.
class CudaModule final : public Module {
 public:
  CudaModule(CUcontext context, const std::string& code) : context_(context), code_(code), single_(context, code) {}

  int launch(Stream& stream, std::span<const Launch* const> runs, const Upload& upload) override {
    const CurrentContext current(context_);
    const Launch& first = *runs[0];
    std::array<unsigned, 3> blocks{first.blocks[0], first.blocks[1], 1};
    std::vector<void*> arguments;
    std::byte* table = nullptr;
    if (runs.size() == 1) {
      for (const Argument& argument : first.arguments) arguments.push_back(const_cast<std::uint64_t*>(&argument.bits));
    } else {
      const Batch batch(runs);
      blocks = batch.blocks;
      table = upload(std::as_bytes(std::span(batch.table)));
      arguments.push_back(static_cast<void*>(&table));
    }
    CALL(cuLaunchKernel, find(first.kernel, runs.size() > 1), blocks[0], blocks[1], blocks[2], first.threads[0],
         first.threads[1], first.threads[2], first.shared_bytes, static_cast<CudaStream&>(stream).handle(),
         arguments.data(), nullptr);
    return 1;
  }

 private:
  CUfunction find(const char* kernel, bool batched) {
    const std::scoped_lock lock(mutex_);
    if (batched && !batched_) batched_ = std::make_unique<LoadedPtx>(context_, batched_ptx(code_));
    return (batched ? *batched_ : single_).find(kernel);
  }

  CUcontext context_;
  std::string code_;
  std::mutex mutex_;
  LoadedPtx single_;
  std::unique_ptr<LoadedPtx> batched_;
};

/// Works in the primary context, so that other CUDA libraries in the process can use its memory.
class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(CUdevice device) { CALL(cuDevicePrimaryCtxRetain, &context_, device); }

  CUcontext context() const { return context_; }

  std::byte* allocate(std::size_t bytes) override {
    const CurrentContext current(context_);
    CUdeviceptr memory = 0;
    CALL(cuMemAlloc, &memory, bytes);
    return std::bit_cast<std::byte*>(memory);
  }
  void free(std::byte* memory) noexcept override {
    const CurrentContext current(context_);
    CU(cuMemFree)(on_card(memory));
  }
  std::unique_ptr<Stream> make_stream() override { return std::make_unique<CudaStream>(context_); }
  void synchronize() override {
    const CurrentContext current(context_);
    check(CU(cuCtxSynchronize)(), "cuCtxSynchronize");
  }
  std::unique_ptr<Module> load(const std::string& code) override {
    return std::make_unique<CudaModule>(context_, code);
  }

 private:
  CUcontext context_ = nullptr;
};

}  // namespace

std::vector<DiscoveredDevice> find_cuda_devices() {
  CALL(cuInit, 0);
  int count = 0;
  CALL(cuDeviceGetCount, &count);
  if (count == 0) fail("CUDA finds no card; check it with nvidia-smi, and CUDA_VISIBLE_DEVICES");
  std::vector<DiscoveredDevice> found;
  for (int number = 0; number < count; ++number) {
    CUdevice device = 0;
    std::array<char, 256> name{};
    std::size_t memory = 0;
    CALL(cuDeviceGet, &device, number);
    CALL(cuDeviceGetName, name.data(), static_cast<int>(name.size()) - 1, device);
    CALL(cuDeviceTotalMem, &memory, device);
    found.push_back({name.data(), memory, [device] { return std::make_unique<CudaDriver>(device); }});
  }
  return found;
}

void* cuda_context(MemorySpace card) { return dynamic_cast<CudaDriver&>(Device::open(card).driver()).context(); }

void finish_default_stream(MemorySpace card) {
  const CurrentContext current(static_cast<CUcontext>(cuda_context(card)));
  CALL(cuStreamSynchronize, nullptr);
}

}  // namespace skerry::gpu
