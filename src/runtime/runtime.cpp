// Finds or compiles the plan for each format of the inputs.
#include "runtime/runtime.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "core/channels_last.hpp"
#include "core/fail.hpp"
#include "core/notes.hpp"
#include "runtime/request_pool.hpp"

namespace skerry {
namespace {

Type without_image_sizes(const Type& type) {
  Type open = type.entry();
  if (type.kind() == Kind::image) open = Type::image(type.format());
  if (type.kind() == Kind::record) {
    Type::Fields fields = type.fields();
    for (auto& [name, field] : fields) field = without_image_sizes(field);
    open = Type::record(std::move(fields));
  }
  return type.is_list() ? Type::list(open) : open;
}

/// A list with nothing in it is of whatever list type is wanted.
Type type_beside(const Type& wanted, const Data& data) {
  const bool blank = data.is_list() && wanted.is_list() && std::ranges::all_of(data.list(), &Data::empty);
  return blank ? wanted : data.type();
}

[[noreturn]] void refuse_nothing(const std::string& input) {
  throw UsageError(fmt::format("the input '{}' was given nothing, and an output needs it", input), {.step = input});
}

/// Whether `given` is `wanted` with more of its sizes known.
bool narrows(const Type& wanted, const Type& given) {
  if (!given.known() || !wanted.admits(given)) return false;
  return given.kind() != Kind::tensor ||
         std::ranges::equal(wanted.shape(), given.shape(), [](auto a, auto b) { return a < 0 || a == b; });
}

}

NetworkUse use_of(const PlannedIsland& island, int threads) {
  return {island.item_shapes(), island.pool.batch, std::min(island.pool.requests, threads),
          channels_last_inputs(island.body.nodes[0].operation)};
}

struct Runtime::Format {
  std::vector<Type> types;
  /// Once it is true, neither of the next two changes. Until then all are guarded by `compiling_`.
  std::atomic<bool> settled = false;
  std::shared_ptr<const LoadedPlan> plan;
  std::exception_ptr error;
  int failures = 0;
  Clock::time_point next_try;
};

Runtime::Runtime(std::vector<InputSpec> inputs, std::shared_ptr<const Signature> signature, StepPlaces places,
                 int threads, PlanSource source)
    : inputs_(std::move(inputs)),
      signature_(std::move(signature)),
      places_(std::move(places)),
      source_(std::move(source)),
      workers_(threads) {}

void Runtime::tell_once(const std::string& title, const std::string& note) {
  if (const std::scoped_lock lock(mutex_); !noted_.insert(title).second) return;
  tell_note_handler(fmt::format("{}: {}", title, note));
}

PipelineStats Runtime::stats() const {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

std::exception_ptr Runtime::located(const std::exception_ptr& error, const std::string& source) const {
  const ErrorContext context = context_of(error);
  const auto found = context.file.empty() && context.column == 0 ? places_.find(context.step) : places_.end();
  if (found == places_.end()) return source.empty() ? error : within("", {.source = source}, error);
  const FilePlace& place = *found->second;
  return within(place.text, {.file = place.file, .line = place.line, .source = source}, error);
}

std::vector<Type> Runtime::checked(std::span<const Type> given) const {
  if (given.size() != inputs_.size())
    refuse("the pipeline has {} inputs, and was given {}; give one for each", inputs_.size(), given.size());
  std::vector<Type> types(given.size());
  for (std::size_t index = 0; index < given.size(); ++index) {
    const auto& [name, declared, used] = inputs_[index];
    if (!used) continue;
    if (!declared.admits(given[index]))
      throw UsageError(
          fmt::format(
              "the input '{}' is declared as {}, and was given {}; convert the data, or leave the input's type open",
              name, to_string(declared), to_string(given[index])),
          {.step = name});
    types[index] = given[index].known() ? given[index] : declared;
    if (!types[index].known()) refuse_nothing(name);
  }
  return types;
}

void Runtime::convert_to_declared(std::span<Data> inputs) const {
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const auto& [name, declared, used] = inputs_[index];
    Data& input = inputs[index];
    if (used && declared.kind() == Kind::image && declared.format().planar() && input.kind() == Kind::image &&
        input.image().format() == PixelFormat::of(Color::bgr))
      input = source_.convert(input.image().to({}), declared.format());
  }
}

std::vector<Type> Runtime::plan_types(std::span<const Type> given) const {
  std::vector<Type> types = checked(given);
  for (std::size_t index = 0; index < types.size(); ++index)
    if (inputs_[index].used)
      types[index] = inputs_[index].type.known() ? inputs_[index].type : without_image_sizes(types[index]);
  return types;
}

std::shared_ptr<const LoadedPlan> Runtime::plan_for(std::span<const Data> inputs) {
  const auto fits = [&](const std::shared_ptr<Format>& format) {
    for (std::size_t index = 0; index < inputs.size(); ++index)
      if (const Type& wanted = format->types[index];
          wanted.known() && !narrows(wanted, type_beside(wanted, inputs[index])))
        return false;
    return true;
  };
  if (const std::scoped_lock lock(mutex_); inputs.size() == inputs_.size()) {
    const auto found = std::ranges::find_if(formats_, fits);
    if (found != formats_.end() && (*found)->settled && !(*found)->error) {
      formats_.splice(formats_.begin(), formats_, found);
      return (*found)->plan;
    }
  }
  std::vector<Type> types;
  for (const Data& input : inputs) {
    const InputSpec spec = types.size() < inputs_.size() ? inputs_[types.size()] : InputSpec{.used = false};
    if (spec.used && input.empty()) refuse_nothing(spec.name);
    types.push_back(type_beside(spec.type, input));
  }
  return plan_for(types);
}

std::shared_ptr<const LoadedPlan> Runtime::plan_for(std::span<const Type> inputs) {
  const std::vector<Type> types = plan_types(inputs);
  std::shared_ptr<Format> format;
  std::shared_ptr<Format> evicted;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(formats_, [&](const auto& other) { return other->types == types; });
    if (found == formats_.end()) {
      formats_.push_front(std::make_shared<Format>());
      formats_.front()->types = types;
    } else {
      formats_.splice(formats_.begin(), formats_, found);
    }
    format = formats_.front();
    if (formats_.size() > most_plans) {
      evicted = std::move(formats_.back());
      formats_.pop_back();
    }
  }
  return ready(*format);
}

std::shared_ptr<const LoadedPlan> Runtime::recent_plan() const {
  const std::scoped_lock lock(mutex_);
  return !formats_.empty() && formats_.front()->settled ? formats_.front()->plan : nullptr;
}

std::shared_ptr<const LoadedPlan> Runtime::ready(Format& format) {
  std::unique_lock compiling(compiling_, std::defer_lock);
  if (!format.settled) compiling.lock();
  if (!format.settled && Clock::now() >= format.next_try) try_to_load(format);
  if (format.error) std::rethrow_exception(format.error);
  return format.plan;
}

void Runtime::try_to_load(Format& format) {
  constexpr int quick_tries = 3;
  const Clock::time_point start = Clock::now();
  try {
    format.plan = load(format.types);
    format.error = nullptr;
    format.settled = true;
  } catch (const UsageError&) {
    format.error = std::current_exception();
    format.settled = true;
  } catch (...) {
    format.error = std::current_exception();
    // A cause that stays, such as a lack of memory, must not cost a compile for each frame.
    if (++format.failures >= quick_tries) format.next_try = Clock::now() + 10 * (Clock::now() - start);
  }
  const std::scoped_lock lock(mutex_);
  ++stats_.compiles;
  stats_.compile_seconds += std::chrono::duration<double>(Clock::now() - start).count();
}

std::shared_ptr<const LoadedPlan> Runtime::load(std::span<const Type> types) {
  Plan plan = source_.plan(types);
  std::erase_if(pools_, [](const SharedPool& shared) { return shared.pool.expired(); });
  std::vector<std::shared_ptr<RequestPool>> pools(plan.islands.size());
  const auto open_pools = [&] {
    for (std::size_t index = 0; index < pools.size(); ++index) {
      const PlannedIsland& island = plan.islands[index];
      if (!island.model) continue;
      const NetworkUse use = use_of(island, workers_.threads());
      for (const SharedPool& shared : pools_)
        if (!pools[index] && shared.model == island.model && shared.use == use) pools[index] = shared.pool.lock();
      if (pools[index]) continue;
      try {
        pools[index] = std::make_shared<RequestPool>(workers_, island.model->network->compile(use), island.pool);
      } catch (...) {
        island.rethrow();
      }
      pools_.push_back({island.model, use, pools[index]});
    }
  };
  const bool overlap = workers_.threads() > 1 &&
                       std::ranges::any_of(plan.islands, [](const PlannedIsland& island) { return !!island.model; });
  std::future<void> models = std::async(overlap ? std::launch::async : std::launch::deferred, open_pools);
  source_.generate(plan);
  models.get();
  return std::make_shared<LoadedPlan>(std::move(plan), std::move(pools), *signature_,
                                      source_.gives_other_formats ? source_.convert : nullptr);
}

}
