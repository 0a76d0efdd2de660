// The `Driver` for OpenCL. Its library is loaded on first use.

#include <CL/cl.h>

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <utility>

#include "core/shared_library.hpp"
#include "gpu/batch.hpp"

namespace skerry::gpu {
namespace {

constexpr const char* cure = "install your GPU's OpenCL driver, or pocl-opencl-icd to run OpenCL on the processor";

const SharedLibrary& library() {
  static const SharedLibrary loaded("libOpenCL.so.1", cure);
  return loaded;
}

#define CL(name) SKERRY_FUNCTION_IN(library(), name)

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

/// OpenCL's buffers have handles and no addresses. Each gets a range of made-up ones, which no process can have, so
/// that a view or a slice is an address as it is anywhere else.
class AddressSpace {
 public:
  struct Place {
    cl_mem buffer;
    std::size_t offset;
  };

  std::byte* add(cl_mem buffer, std::size_t bytes) {
    constexpr std::uint64_t page = 4096;
    const std::scoped_lock lock(mutex_);
    buffers_[next_] = buffer;
    return std::bit_cast<std::byte*>(std::exchange(next_, next_ + (((bytes / page) + 1) * page)));
  }
  cl_mem remove(const std::byte* address) {
    const std::scoped_lock lock(mutex_);
    return buffers_.extract(std::bit_cast<std::uint64_t>(address)).mapped();
  }
  Place find(std::uint64_t address) {
    const std::scoped_lock lock(mutex_);
    const auto after = buffers_.upper_bound(address);
    if (after == buffers_.begin()) refuse("memory on an OpenCL device must be Skerry's own; copy the data with to()");
    return {std::prev(after)->second, address - std::prev(after)->first};
  }
  Place find(const std::byte* address) { return find(std::bit_cast<std::uint64_t>(address)); }

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, cl_mem> buffers_;
  std::uint64_t next_ = std::uint64_t{1} << 62;
};

class OpenClStream final : public Stream {
 public:
  OpenClStream(Held<cl_command_queue> queue, AddressSpace& addresses)
      : queue_(std::move(queue)), addresses_(addresses) {}

  cl_command_queue handle() const { return queue_.get(); }
  void finish() override { check(CL(clFinish)(handle()), "run its kernels"); }

  void copy(const RowCopy& rows) override {
    if (rows.packed()) return copy_run(rows.from, rows.to, rows.bytes());
    // NVIDIA's driver wants a buffer to have the padding after the last row too, so that row goes alone.
    const std::size_t before = rows.rows - 1;
    copy_rows(rows.from, rows.to, {rows.row_bytes, before, 1});
    const auto last = [&](RowCopy::Side side) {
      side.address += before * side.pitch;
      return side;
    };
    copy_run(last(rows.from), last(rows.to), rows.row_bytes);
  }

 private:
  using Corner = std::array<std::size_t, 3>;

  AddressSpace::Place locate(const RowCopy::Side& side) const {
    return side.on_device ? addresses_.find(side.address) : AddressSpace::Place{};
  }

  void copy_run(const RowCopy::Side& from, const RowCopy::Side& to, std::size_t bytes) const {
    const auto [source, from_offset] = locate(from);
    const auto [target, to_offset] = locate(to);
    if (!from.on_device) {
      check(CL(clEnqueueWriteBuffer)(handle(), target, CL_TRUE, to_offset, bytes, from.address, 0, nullptr, nullptr),
            "upload");
    } else if (!to.on_device) {
      check(CL(clEnqueueReadBuffer)(handle(), source, CL_TRUE, from_offset, bytes, to.address, 0, nullptr, nullptr),
            "download");
    } else {
      check(CL(clEnqueueCopyBuffer)(handle(), source, target, from_offset, to_offset, bytes, 0, nullptr, nullptr),
            "copy");
    }
  }

  void copy_rows(const RowCopy::Side& from, const RowCopy::Side& to, const Corner& region) const {
    const auto [source, from_offset] = locate(from);
    const auto [target, to_offset] = locate(to);
    const Corner from_corner{from_offset % from.pitch, from_offset / from.pitch, 0};
    const Corner to_corner{to_offset % to.pitch, to_offset / to.pitch, 0};
    if (!from.on_device) {
      check(CL(clEnqueueWriteBufferRect)(handle(), target, CL_TRUE, to_corner.data(), from_corner.data(), region.data(),
                                         to.pitch, 0, from.pitch, 0, from.address, 0, nullptr, nullptr),
            "upload rows");
    } else if (!to.on_device) {
      check(CL(clEnqueueReadBufferRect)(handle(), source, CL_TRUE, from_corner.data(), to_corner.data(), region.data(),
                                        from.pitch, 0, to.pitch, 0, to.address, 0, nullptr, nullptr),
            "download rows");
    } else {
      check(CL(clEnqueueCopyBufferRect)(handle(), source, target, from_corner.data(), to_corner.data(), region.data(),
                                        from.pitch, 0, to.pitch, 0, 0, nullptr, nullptr),
            "copy rows");
    }
  }

  Held<cl_command_queue> queue_;
  AddressSpace& addresses_;
};

/// Every launch is a batch, since only its table can say where in a buffer an argument starts.
class OpenClModule final : public Module {
 public:
  OpenClModule(Held<cl_program> program, AddressSpace& addresses)
      : program_(std::move(program)), addresses_(addresses) {}

  int launch(Stream& stream, std::span<const Launch* const> runs, const Upload& upload) override {
    std::map<std::vector<cl_mem>, std::vector<Launch>> by_buffers;
    for (const Launch* given : runs) {
      Launch run = *given;
      std::vector<cl_mem> buffers;
      for (Argument& argument : run.arguments) {
        if (!argument.is_buffer) continue;
        const auto [buffer, offset] = addresses_.find(argument.bits);
        buffers.push_back(buffer);
        argument.bits = offset;
      }
      by_buffers[buffers].push_back(std::move(run));
    }
    for (const auto& [buffers, alike] : by_buffers) start(static_cast<OpenClStream&>(stream), alike, buffers, upload);
    return static_cast<int>(by_buffers.size());
  }

 private:
  void start(OpenClStream& stream, const std::vector<Launch>& alike, std::vector<cl_mem> buffers,
             const Upload& upload) {
    std::vector<const Launch*> runs;
    runs.reserve(alike.size());
    for (const Launch& run : alike) runs.push_back(&run);
    const Batch batch(runs);
    buffers.push_back(addresses_.find(upload(std::as_bytes(std::span(batch.table)))).buffer);
    const Launch& first = alike[0];
    std::array<std::size_t, 3> threads{};
    std::array<std::size_t, 3> all{};
    std::ranges::copy(first.threads, threads.begin());
    std::ranges::transform(batch.blocks, threads, all.begin(), std::multiplies());
    // A kernel holds its arguments until it is in the queue.
    const std::scoped_lock lock(mutex_);
    cl_kernel kernel = find(first.kernel);
    cl_uint index = 0;
    for (const cl_mem& buffer : buffers)
      check(CL(clSetKernelArg)(kernel, index++, sizeof(cl_mem), static_cast<const void*>(&buffer)), "pass an argument");
    check(CL(clSetKernelArg)(kernel, index, std::max(first.shared_bytes, 1U), nullptr), "pass an argument");
    check(CL(clEnqueueNDRangeKernel)(stream.handle(), kernel, 3, nullptr, all.data(), threads.data(), 0, nullptr,
                                     nullptr),
          "start a kernel");
  }

  cl_kernel find(const char* name) {
    if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second.get();
    Held<cl_kernel> made(create("find a kernel", CL(clCreateKernel), program_.get(), name), CL(clReleaseKernel));
    return kernels_.emplace(name, std::move(made)).first->second.get();
  }

  Held<cl_program> program_;
  AddressSpace& addresses_;
  std::mutex mutex_;
  std::map<std::string, Held<cl_kernel>, std::less<>> kernels_;
};

class OpenClDriver final : public Driver {
 public:
  explicit OpenClDriver(cl_device_id device)
      : device_(device),
        context_(create("open the device", CL(clCreateContext), nullptr, 1, &device, nullptr, nullptr),
                 CL(clReleaseContext)) {}

  std::byte* allocate(std::size_t bytes) override {
    return addresses_.add(
        create("allocate a buffer", CL(clCreateBuffer), context_.get(), CL_MEM_READ_WRITE, bytes, nullptr), bytes);
  }
  void free(std::byte* memory) noexcept override { CL(clReleaseMemObject)(addresses_.remove(memory)); }

  std::unique_ptr<Stream> make_stream() override {
    Held<cl_command_queue> queue(create("make a queue", CL(clCreateCommandQueue), context_.get(), device_, 0),
                                 CL(clReleaseCommandQueue));
    return std::make_unique<OpenClStream>(std::move(queue), addresses_);
  }
  /// No other library has this context.
  void synchronize() override {}

  std::unique_ptr<Module> load(const std::string& code) override {
    const std::string fitted =
        batched_opencl(number_of(device_, CL_DEVICE_DOUBLE_FP_CONFIG) == 0 ? without_f64(code) : code);
    const char* text = fitted.c_str();
    Held<cl_program> program(create("read a program", CL(clCreateProgramWithSource), context_.get(), 1, &text, nullptr),
                             CL(clReleaseProgram));
    const bool exact = (number_of(device_, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    const char* options = exact ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    if (const cl_int status = CL(clBuildProgram)(program.get(), 1, &device_, options, nullptr, nullptr))
      fail("OpenCL cannot build its kernels: error {}; try another device, or the target cpu. {:.2000}", status,
           text_from(CL(clGetProgramBuildInfo), program.get(), device_, CL_PROGRAM_BUILD_LOG));
    return std::make_unique<OpenClModule>(std::move(program), addresses_);
  }

 private:
  cl_device_id device_;
  Held<cl_context> context_;
  AddressSpace addresses_;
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
