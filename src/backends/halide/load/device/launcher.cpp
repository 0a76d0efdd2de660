#include "backends/halide/load/device/launcher.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "core/fail.hpp"

namespace skerry::halide {
namespace {

/// The calls of one batch need their memory at the same time, and a grid has at most 65535 layers.
constexpr std::size_t most_bytes = std::size_t{256} << 20;
constexpr std::size_t most_calls = 4096;

/// Of a buffer without padding.
std::size_t bytes_of(const halide_buffer_t& buffer) { return buffer.number_of_elements() * buffer.type.bytes(); }

}  // namespace

void Launcher::begin_call() {
  if (calls_.size() >= most_calls || waiting_bytes_ > most_bytes) {
    flush();
    temporaries_.clear();
    waiting_bytes_ = 0;
  }
  calls_.emplace_back();
}

void Launcher::keep(const Data& temporary) {
  temporaries_.push_back(temporary);
  waiting_bytes_ += temporary.type().bytes();
}

void Launcher::bind_result(const halide_buffer_t* buffer) {
  places_[buffer] = {Place::given, std::bit_cast<std::uint64_t>(queue_.allocate(bytes_of(*buffer)))};
  results_.push_back(buffer);
}

void Launcher::record(const Kernels& kernels, std::size_t sweep, gpu::Module& module,
                      std::span<void* const> arguments) {
  module_ = &module;
  halide_task_t task = serve;
  Launcher* context = this;
  std::vector<void*> all(arguments.begin(), arguments.end());
  all.insert(all.end(), {static_cast<void*>(&task), static_cast<void*>(&context)});
  kernels.call(sweep, all.data());
  if (error_) std::rethrow_exception(error_);
  if (!results_.empty()) {
    flush();
    calls_.emplace_back();
  }
  places_.clear();
}

int Launcher::serve(void* /*user_context*/, int request, std::uint8_t* closure) noexcept {
  Launcher& self = **reinterpret_cast<Launcher**>(closure);
  try {
    if (static_cast<Request>(request) == Request::release)
      self.release(reinterpret_cast<ReleaseRequest*>(closure)->buffer);
    else if (!self.error_)
      self.add(*reinterpret_cast<LaunchRequest*>(closure));
  } catch (...) {
    self.error_ = std::current_exception();
  }
  return 0;
}

void Launcher::release(const halide_buffer_t* buffer) {
  const auto known = places_.extract(buffer);
  if (known && known.mapped().kind == Place::stage) calls_.back().stages[known.mapped().number].in_use = false;
}

Launcher::Place Launcher::place_of(const halide_buffer_t& buffer) {
  if (const auto known = places_.find(&buffer); known != places_.end()) return known->second;
  if (buffer.number_of_elements() > std::numeric_limits<std::int32_t>::max())
    fail("a result within the island has too many elements for a fused kernel; cut the picture into tiles");
  // Kernels may read the first element of an empty table, and ignore it.
  const std::size_t room = aligned(std::max<std::size_t>(bytes_of(buffer), 1));
  waiting_bytes_ += room;
  if (buffer.host != nullptr) {
    const std::size_t offset = tables_.size();
    tables_.resize(offset + room);
    std::memcpy(&tables_[offset], buffer.host, bytes_of(buffer));
    return places_[&buffer] = {Place::table, offset};
  }
  std::vector<Stage>& stages = calls_.back().stages;
  const std::size_t number = std::ranges::find(stages, false, &Stage::in_use) - stages.begin();
  if (number == stages.size()) stages.emplace_back();
  stages[number] = {std::max(stages[number].bytes, room), true};
  return places_[&buffer] = {Place::stage, number};
}

void Launcher::add(const LaunchRequest& request) {
  invariant(request.blocks[2] == 1);
  Recorded recorded{module_, {.kernel = request.kernel, .shared_bytes = static_cast<unsigned>(request.shared_bytes)}};
  std::ranges::copy(request.threads, recorded.launch.threads.begin());
  // One without blocks still takes its position, so that the calls' later launches stay in step.
  if (std::ranges::min(request.blocks) > 0) {
    std::copy_n(request.blocks.begin(), 2, recorded.launch.blocks.begin());
    for (std::size_t i = 0; request.arguments[i] != nullptr; ++i) {
      Place place;
      if (request.is_buffer[i])
        place = place_of(*static_cast<halide_buffer_t*>(request.arguments[i]));
      else
        std::memcpy(&place.number, request.arguments[i], request.sizes[i]);
      recorded.launch.arguments.push_back({place.number, request.is_buffer[i] != 0});
      recorded.kinds.push_back(place.kind);
    }
  }
  calls_.back().launches.push_back(std::move(recorded));
}

/// All stages share one buffer, as all tables do, since OpenCL batches only runs on the same buffers.
void Launcher::resolve_addresses() {
  std::size_t stage_bytes = 0;
  for (const RecordedCall& call : calls_)
    for (const Stage& stage : call.stages) stage_bytes += stage.bytes;
  const auto tables = std::bit_cast<std::uint64_t>(tables_.empty() ? nullptr : queue_.upload(tables_));
  auto next = std::bit_cast<std::uint64_t>(stage_bytes == 0 ? nullptr : queue_.allocate(stage_bytes));
  std::vector<std::uint64_t> stages;
  for (RecordedCall& call : calls_) {
    stages.clear();
    for (const Stage& stage : call.stages) stages.push_back(std::exchange(next, next + stage.bytes));
    for (auto& [module, launch, kinds] : call.launches) {
      for (std::size_t i = 0; i < kinds.size(); ++i) {
        std::uint64_t& bits = launch.arguments[i].bits;
        if (kinds[i] == Place::table) bits += tables;
        if (kinds[i] == Place::stage) bits = stages[bits];
      }
    }
  }
}

/// Starts what each call has at this position in its launches.
void Launcher::launch_together(std::size_t position) {
  std::vector<const gpu::Launch*> runs;
  const Recorded* first = nullptr;
  for (const RecordedCall& call : calls_) {
    if (position >= call.launches.size() || call.launches[position].launch.blocks[0] == 0) continue;
    const auto& [module, launch, kinds] = call.launches[position];
    if (first != nullptr && (launch.kernel != first->launch.kernel || launch.threads != first->launch.threads ||
                             launch.shared_bytes != first->launch.shared_bytes || module != first->module))
      queue_.launch(*first->module, std::exchange(runs, {}));
    if (runs.empty()) first = &call.launches[position];
    runs.push_back(&launch);
  }
  if (first != nullptr) queue_.launch(*first->module, runs);
}

void Launcher::flush() {
  resolve_addresses();
  std::size_t positions = 0;
  for (const RecordedCall& call : calls_) positions = std::max(positions, call.launches.size());
  for (std::size_t position = 0; position < positions; ++position) launch_together(position);
  for (const halide_buffer_t* result : std::exchange(results_, {}))
    queue_.copy({.from = {.address = std::bit_cast<std::byte*>(places_.at(result).number), .on_device = true},
                 .to = {.address = reinterpret_cast<std::byte*>(result->host)},
                 .row_bytes = bytes_of(*result)});
  queue_.finish();
  calls_.clear();
  tables_.clear();
}

}  // namespace skerry::halide
