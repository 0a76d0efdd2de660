#include "kit/check.hpp"

#include <algorithm>
#include <future>

#include "core/fail.hpp"
#include "kit/runner.hpp"
#include "support/support.hpp"

namespace skerry::kit {
namespace {

constexpr std::uint8_t guard = 0xA5;

/// In bytes: before the first row, and between rows.
struct Margins {
  int before;
  int between;
};

/// An image on the device with guard bytes between its rows. Each plane is an allocation of its own that ends with the
/// last pixel, so that a sanitizer sees what the pool's rounding would hide.
class Guarded {
 public:
  Guarded(const Type& type, Margins margins, const Target& target) {
    const auto [before, padding] = margins;
    gpu::Driver& driver = gpu::Device::open(target).driver();
    const PixelFormat& format = type.format();
    std::vector<Plane> planes;
    for (int plane = 0; plane < format.planes(); ++plane) {
      const auto [columns, rows] = format.plane_size(plane, type.size());
      const auto row = static_cast<std::int64_t>(size_of(format.dtype)) * format.plane_channels(plane) * columns;
      const std::int64_t bytes = before + ((row + padding) * rows) - padding;
      const std::shared_ptr<std::byte> memory(driver.allocate(bytes), [&driver](std::byte* own) { driver.free(own); });
      Tensor::of(DType::u8, {bytes}, {guard}).copy_to(Tensor::view(DType::u8, {bytes}, memory.get(), {}, {}, target));
      gaps_->push_back(Tensor::view(DType::u8, {rows - 1, padding}, memory.get() + before + row, {row + padding, 1},
                                    memory, target));
      planes.push_back({memory.get() + before, row + padding});
    }
    image_ = Image::view(format, type.size(), planes, gaps_, target);
  }

  const Data& image() const { return image_; }
  bool guards_hold() const {
    return std::ranges::all_of(*gaps_,
                               [](const Tensor& gaps) { return gaps == Tensor::of(DType::u8, gaps.shape(), {guard}); });
  }

 private:
  std::shared_ptr<std::vector<Tensor>> gaps_ = std::make_shared<std::vector<Tensor>>();
  Data image_;
};

void compare(const test::Sample& sample, std::span<const Data> outputs, std::string_view manner) {
  for (std::size_t index = 0; index < outputs.size(); ++index)
    if (const double found = test::max_difference(outputs[index].to({}), sample.wanted[index]);
        found > sample.bounds[index])
      fail("output {} is off by {:g}, and may be by {:g}, for {} {}", index, found, sample.bounds[index],
           to_string(sample.inputs[0].type()), manner);
}

void check_in_place(Runner& runner, const test::Sample& sample, Margins margins, const Target& target) {
  std::vector<Data> inputs = sample.inputs;
  for (Data& input : inputs) {
    if (input.kind() != Kind::image) continue;
    const Data copy = Guarded(input.type(), margins, target).image();
    input.image().copy_to(copy.image());
    input = copy;
  }
  std::vector<Guarded> guarded;
  std::vector<Data> outputs;
  outputs.reserve(sample.wanted.size());
  for (const Data& wanted : sample.wanted)
    outputs.push_back(wanted.kind() == Kind::image ? guarded.emplace_back(wanted.type(), margins, target).image()
                                                   : Data());
  runner.run(inputs, outputs);
  compare(sample, outputs,
          fmt::format("on the device, with {} bytes before and {} between rows", margins.before, margins.between));
  if (!std::ranges::all_of(guarded, &Guarded::guards_hold))
    fail("it wrote between the rows, for {}", to_string(sample.inputs[0].type()));
}

/// Returns how many samples it ran.
int check_case(const test::KitCase& kit_case, const Target& target) {
  int count = 0;
  for (const auto& [api, block, plan] : kit_case.builds) {
    if (api != target.api_name()) continue;
    Runner runner(plan, target, true);
    for (const test::Sample& sample : kit_case.samples) {
      std::vector<Data> outputs(sample.wanted.size());
      runner.run(sample.inputs, outputs);
      compare(sample, outputs, "from the host");
      // Kernels have forms for aligned rows, which neither a pitch nor a start may mislead.
      for (const Margins margins : {Margins{0, 0}, {0, 12}, {4, 16}}) check_in_place(runner, sample, margins, target);
      ++count;
    }
  }
  if (count == 0) fail("it has nothing for {}", target.api_name());
  return count;
}

}  // namespace

Checked check_cases(std::span<const std::filesystem::path> files, const Target& target) {
  constexpr unsigned most_threads = 8;
  Checked checked;
  std::mutex mutex;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < files.size(); index = next++) {
      try {
        const int samples = check_case(test::load_kit_case(files[index]), target);
        const std::scoped_lock lock(mutex);
        checked.samples += samples;
      } catch (const std::exception& error) {
        const std::scoped_lock lock(mutex);
        checked.failures.push_back(fmt::format("FAILED {}: {}", files[index].stem().string(), error.what()));
      }
    }
  };
  std::vector<std::future<void>> threads(std::clamp(std::thread::hardware_concurrency(), 1U, most_threads));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
  std::ranges::sort(checked.failures);
  return checked;
}

}  // namespace skerry::kit
