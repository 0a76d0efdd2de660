// Skerry's kernels take 10 bits at the low end of a u16. This one is by hand, since a source has no compiler.
#include <bit>
#include <map>
#include <mutex>

#include "gpu/cuda.hpp"
#include "gpu/device.hpp"

namespace skerry::gpu {
namespace {

/// A thread for each sample, and a row of blocks for each row.
constexpr const char* code = R"(
.version 4.0
.target sm_50
.address_size 64
.visible .entry shift(.param .u64 shift_param_0, .param .u32 shift_param_1, .param .u64 shift_param_2,
                      .param .u32 shift_param_3)
{
  .reg .b64 %from, %to;
  .reg .b32 %x, %y, %pitch, %count, %size, %thread;
  .reg .b16 %sample;
  .reg .pred %outside;
  ld.param.u64 %from, [shift_param_0];
  ld.param.u32 %pitch, [shift_param_1];
  ld.param.u64 %to, [shift_param_2];
  ld.param.u32 %count, [shift_param_3];
  mov.u32 %x, %ctaid.x;
  mov.u32 %y, %ctaid.y;
  mov.u32 %size, %ntid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %x, %x, %size, %thread;
  setp.ge.u32 %outside, %x, %count;
  @%outside ret;
  mad.wide.u32 %from, %y, %pitch, %from;
  mad.wide.u32 %from, %x, 2, %from;
  mad.lo.u32 %x, %y, %count, %x;
  mad.wide.u32 %to, %x, 2, %to;
  ld.u16 %sample, [%from];
  shr.u16 %sample, %sample, 6;
  st.u16 [%to], %sample;
  ret;
}
)";

Module& module_on(Device& device) {
  static std::mutex mutex;
  // Never destroyed, as devices are not.
  static auto& modules = *new std::map<Device*, std::unique_ptr<Module>>;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Module>& module = modules[&device];
  if (!module) module = device.driver().load(code);
  return *module;
}

}  // namespace

Image from_p010(const Image& surface) {
  constexpr unsigned threads = 256;
  Device& device = Device::open(surface.space());
  Image image(surface.format(), surface.size(), surface.space());
  Queue queue(device);
  for (int plane = 0; plane < surface.format().planes(); ++plane) {
    const Tensor from = surface.tensor(plane);
    const auto rows = static_cast<unsigned>(from.shape()[0]);
    const auto count = static_cast<unsigned>(from.elements() / rows);
    const Launch run{.kernel = "shift",
                     .blocks = {(count + threads - 1) / threads, rows},
                     .threads = {threads, 1, 1},
                     .arguments = {{std::bit_cast<std::uint64_t>(from.address()), true},
                                   {static_cast<std::uint64_t>(from.strides()[0])},
                                   {std::bit_cast<std::uint64_t>(image.tensor(plane).address()), true},
                                   {count}}};
    queue.launch(module_on(device), std::array{&run});
  }
  queue.finish();
  return image;
}

}  // namespace skerry::gpu
