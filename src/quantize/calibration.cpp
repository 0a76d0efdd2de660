#include "quantize/calibration.hpp"

#include <algorithm>
#include <bit>

#include "compare/timed_run.hpp"
#include "core/fail.hpp"
#include "io/npy.hpp"
#include "io/sinks/output_file.hpp"

namespace skerry::quantizing {
namespace {

/// NNCF's own default.
constexpr std::size_t most_samples = 300;
/// On the disk, for each model. Large inputs get fewer samples, each of which has more to tell.
constexpr std::size_t most_bytes = std::size_t{384} << 20;
constexpr std::size_t samples_at_any_size = 16;
/// 2^64 over the golden ratio, whose multiples spread evenly whatever stride they are taken at.
constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;

/// SplitMix64's.
std::uint64_t mixed(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
  return x ^ (x >> 31U);
}

std::uint64_t rank_of(const ModelActivity& run) {
  std::uint64_t rank = std::hash<std::string_view>()(run.island);
  for (const auto part : {std::int64_t{run.feed}, run.frame, static_cast<std::int64_t>(run.entry.value_or(0))})
    rank = mixed(rank + golden + static_cast<std::uint64_t>(part));
  return rank;
}

void write_npy(const std::string& path, const Tensor& tensor) {
  const Tensor packed = tensor.packed();
  io::OutputFile file(path);
  file.write(io::npy_header(packed.dtype(), std::span(packed.shape().begin(), packed.shape().size())));
  file.write(std::span(packed.data(), packed.bytes()));
  file.commit();
}

}

/// Neighbours are near copies, so the stretches grow to 32 frames. They begin short, since the feed may be.
bool is_held_out(int feed, std::int64_t frame) {
  const auto number = static_cast<std::uint64_t>(frame);
  const std::uint64_t length = std::clamp<std::uint64_t>(std::bit_floor(number) / 8, 1, 32);
  const std::uint64_t stretch = (number / length) + (8 * std::countr_zero(length));
  return (stretch + static_cast<std::uint64_t>(feed)) * golden >> 63U != 0;
}

Samples::Samples(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_);
}

std::string Samples::path(std::uint64_t rank, std::size_t input) const {
  return folder_ / fmt::format("{:016x}_{}.npy", rank, input);
}

void Samples::add(const ModelActivity& run) {
  const std::scoped_lock lock(mutex_);
  ++runs_;
  if (is_held_out(run.feed, run.frame)) return;
  inputs_ = run.inputs.size();
  std::size_t bytes = 0;
  for (const Tensor& input : run.inputs) bytes += input.bytes();
  const std::uint64_t rank = rank_of(run);
  if (!bytes_by_rank_.emplace(rank, bytes).second) return;
  bytes_ += bytes;
  while (size() > most_samples || (bytes_ > most_bytes && size() > samples_at_any_size)) {
    const auto last = bytes_by_rank_.extract(std::prev(bytes_by_rank_.end()));
    bytes_ -= last.mapped();
    for (std::size_t input = 0; input < inputs_; ++input) std::filesystem::remove(path(last.key(), input));
  }
  if (!bytes_by_rank_.contains(rank)) return;
  for (std::size_t input = 0; input < inputs_; ++input) write_npy(path(rank, input), run.inputs[input]);
}

std::vector<Tensor> Samples::first() const {
  std::vector<Tensor> tensors;
  tensors.reserve(inputs_);
  for (std::size_t input = 0; input < inputs_; ++input)
    tensors.push_back(io::read_npy(path(bytes_by_rank_.begin()->first, input)));
  return tensors;
}

CalibrationRun draw_samples(const Pipeline& pipeline, const std::vector<FeedSpec>& feeds,
                            std::map<std::string, Samples>& samples, const CompareOptions& options) {
  CalibrationRun outcome;
  std::int64_t good_frames = 0;
  std::string first_error;
  for (int feed = 0; feed < std::ssize(feeds); ++feed) {
    std::mutex mutex;
    std::exception_ptr fatal;
    const auto give_up = [&](const std::exception_ptr& error) {
      const std::scoped_lock lock(mutex);
      if (!fatal) fatal = error;
    };
    JobOptions job;
    job.on_failure = [&](const Failure& failure) {
      if (failure.scope != Failure::Scope::frame) give_up(failure.error);
    };
    job.model_observer = [&, feed](ModelActivity run) {
      run.feed = feed;
      const auto found = samples.find(run.model->options.name);
      try {
        if (found != samples.end()) found->second.add(run);
      } catch (const std::exception& error) {
        give_up(std::make_exception_ptr(
            Error(fmt::format("cannot keep a sample in {}: {}", found->second.folder().string(), error.what()))));
      }
    };
    comparing::TimedRun run(pipeline, feeds[feed], options, job);
    for (bool more = true; more;) {
      const std::optional<Result> result = run.next();
      more = result.has_value();
      if (const std::scoped_lock lock(mutex); fatal) std::rethrow_exception(fatal);
      if (result && result->error && ++outcome.failed_frames == 1) first_error = result->error_message();
    }
    if (good_frames == 0 && run.cost().frames > 0) outcome.input_types = run.input_types();
    good_frames += run.cost().frames;
  }
  // A model that was judged on a part of the input must not pass for one that was judged on all of it.
  if (const std::int64_t frames = good_frames + outcome.failed_frames; outcome.failed_frames * 10 > frames)
    fail("{} of {} frames failed, which is too many to leave out; the first: {}", outcome.failed_frames, frames,
         first_error);
  if (good_frames == 0) fail("the input has no frames to calibrate on; check that it is the one that you meant");
  if (outcome.failed_frames > 0 && options.note) options.note(first_error);
  return outcome;
}

}
