// The `Driver` for OpenCL. Its library is loaded on first use.

#include <CL/cl.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "core/shared_library.hpp"
#include "gpu/driver.hpp"

namespace skerry::gpu {
namespace {

constexpr const char* cure = "install your GPU's OpenCL driver, or pocl-opencl-icd to run OpenCL on the processor";

const SharedLibrary& library() {
  static const SharedLibrary loaded("libOpenCL.so.1", cure);
  return loaded;
}

/// The function of this name, which is looked up once.
#define CL(name)                                                         \
  [] {                                                                   \
    static auto* const function = library().find<decltype(name)>(#name); \
    return function;                                                     \
  }()

void check(cl_int status, const char* action) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_INVALID_BUFFER_SIZE)
    fail("OpenCL cannot {}: the device is out of memory (error {}); use smaller pictures, or fewer threads", action,
         status);
  if (status != CL_SUCCESS) fail("OpenCL cannot {}: error {}; try another device, or the target cpu", action, status);
}

/// Calls a function whose last argument takes the status.
template <class Function, class... Args>
auto create(const char* action, Function function, Args... args) {
  cl_int status = CL_SUCCESS;
  const auto made = function(args..., &status);
  check(status, action);
  return made;
}

template <class T>
using Held = std::unique_ptr<std::remove_pointer_t<T>, cl_int (*)(T)>;

template <class Function, class... Args>
std::string text_from(Function function, Args... args) {
  std::size_t size = 0;
  function(args..., 0, nullptr, &size);
  std::vector<char> text(size + 1);
  function(args..., size, text.data(), nullptr);
  return text.data();
}

/// Its type, memory or float configuration.
cl_ulong number_of(cl_device_id device, cl_device_info property) {
  cl_ulong number = 0;
  CL(clGetDeviceInfo)(device, property, sizeof number, &number, nullptr);
  return number;
}

/// All of Halide's code asks for f64, which OpenCL makes an error on a device that lacks it, even if none is used.
std::string without_f64(std::string code) {
  if (code.find(" double ") != std::string::npos)
    fail("it computes in f64, which this OpenCL device lacks; pin the step with `backend: opencv`");
  constexpr std::string_view request = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable";
  if (const std::size_t at = code.find(request); at != std::string::npos) code.erase(at, request.size());
  return code;
}

class OpenClModule final : public Module {
 public:
  OpenClModule(Held<cl_program> program, cl_command_queue queue) : program_(std::move(program)), queue_(queue) {}
  OpenClModule(const OpenClModule&) = delete;
  OpenClModule& operator=(const OpenClModule&) = delete;
  /// A dropped frame leaves kernels that nobody waits for, and a driver must not be running them when the process ends.
  ~OpenClModule() override { CL(clFinish)(queue_); }

  void launch(const Launch& launch) override {
    // A kernel holds its arguments until it is in the queue.
    const std::scoped_lock lock(mutex_);
    cl_kernel kernel = find(launch.kernel);
    cl_uint index = 0;
    for (; index < launch.arguments.size(); ++index)
      check(CL(clSetKernelArg)(kernel, index, launch.sizes[index], launch.arguments[index]), "pass an argument");
    // Halide's kernels take the block's memory last, whether they use it or not.
    check(CL(clSetKernelArg)(kernel, index, std::max<std::size_t>(launch.shared_bytes, 1), nullptr),
          "pass an argument");
    std::array<std::size_t, 3> all{};
    std::ranges::transform(launch.blocks, launch.threads, all.begin(), std::multiplies());
    check(
        CL(clEnqueueNDRangeKernel)(queue_, kernel, 3, nullptr, all.data(), launch.threads.data(), 0, nullptr, nullptr),
        "start a kernel");
  }

 private:
  cl_kernel find(const char* name) {
    if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second.get();
    Held<cl_kernel> made(create("find a kernel", CL(clCreateKernel), program_.get(), name), CL(clReleaseKernel));
    return kernels_.emplace(name, std::move(made)).first->second.get();
  }

  Held<cl_program> program_;
  cl_command_queue queue_;
  std::mutex mutex_;
  std::map<std::string, Held<cl_kernel>, std::less<>> kernels_;
};

class OpenClDriver final : public Driver {
 public:
  explicit OpenClDriver(cl_device_id device)
      : device_(device),
        context_(create("open the device", CL(clCreateContext), nullptr, 1, &device, nullptr, nullptr),
                 CL(clReleaseContext)),
        queue_(create("open the device", CL(clCreateCommandQueue), context_.get(), device, 0),
               CL(clReleaseCommandQueue)) {}

  void* allocate(std::size_t bytes) override {
    return create("allocate a buffer", CL(clCreateBuffer), context_.get(), CL_MEM_READ_WRITE, bytes, nullptr);
  }
  void free(void* memory) noexcept override { CL(clReleaseMemObject)(static_cast<cl_mem>(memory)); }

  void upload(const HostRows& from, void* to) override {
    check(copy(CL(clEnqueueWriteBuffer), CL(clEnqueueWriteBufferRect), to, from), "upload");
  }
  void download(void* from, const HostRows& to) override {
    check(copy(CL(clEnqueueReadBuffer), CL(clEnqueueReadBufferRect), from, to), "download");
  }

  std::unique_ptr<Module> load(const std::string& code) override {
    const std::string fitted = number_of(device_, CL_DEVICE_DOUBLE_FP_CONFIG) == 0 ? without_f64(code) : code;
    const char* text = fitted.c_str();
    Held<cl_program> program(create("read a program", CL(clCreateProgramWithSource), context_.get(), 1, &text, nullptr),
                             CL(clReleaseProgram));
    const bool exact = (number_of(device_, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    const char* options = exact ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    if (const cl_int status = CL(clBuildProgram)(program.get(), 1, &device_, options, nullptr, nullptr))
      fail("OpenCL cannot build its kernels: error {}; try another device, or the target cpu. {:.2000}", status,
           text_from(CL(clGetProgramBuildInfo), program.get(), device_, CL_PROGRAM_BUILD_LOG));
    return std::make_unique<OpenClModule>(std::move(program), queue_.get());
  }

 private:
  template <class Whole, class ByRows>
  cl_int copy(Whole whole, ByRows by_rows, void* memory, const HostRows& rows) {
    auto* const buffer = static_cast<cl_mem>(memory);
    if (rows.packed()) return whole(queue_.get(), buffer, CL_TRUE, 0, rows.bytes(), rows.data, 0, nullptr, nullptr);
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> region{rows.row_bytes, rows.count, 1};
    return by_rows(queue_.get(), buffer, CL_TRUE, origin.data(), origin.data(), region.data(), rows.row_bytes, 0,
                   rows.stride, 0, rows.data, 0, nullptr, nullptr);
  }

  cl_device_id device_;
  Held<cl_context> context_;
  Held<cl_command_queue> queue_;
};

/// A query that fails lists nothing.
template <class T, class Function, class... Args>
std::vector<T> list_from(Function function, Args... args) {
  cl_uint count = 0;
  if (function(args..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<T> list(count);
  return function(args..., count, list.data(), nullptr) == CL_SUCCESS ? list : std::vector<T>{};
}

}  // namespace

std::vector<DiscoveredDevice> find_opencl_devices() {
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : list_from<cl_platform_id>(CL(clGetPlatformIDs)))
    std::ranges::copy(list_from<cl_device_id>(CL(clGetDeviceIDs), platform, CL_DEVICE_TYPE_ALL),
                      std::back_inserter(all));
  if (all.empty()) fail("OpenCL finds no device; {}", cure);
  std::ranges::stable_partition(
      all, [](cl_device_id device) { return (number_of(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) == 0; });
  std::vector<DiscoveredDevice> found;
  for (cl_device_id device : all) {
    const bool processor = (number_of(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    found.push_back({text_from(CL(clGetDeviceInfo), device, CL_DEVICE_NAME) + (processor ? ", on the processor" : ""),
                     number_of(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                     [device] { return std::make_unique<OpenClDriver>(device); }});
  }
  return found;
}

}  // namespace skerry::gpu
