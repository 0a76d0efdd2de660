#include "backends/openvino/device.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "backends/openvino/convert.hpp"
#include "core/engines.hpp"
#include "skerry/openvino.hpp"

namespace skerry::openvino {
namespace {

struct UserContext : EngineContext {
  UserContext(const ov::Core& user_core, std::optional<ov::RemoteContext> user_remote)
      : core(user_core), remote(std::move(user_remote)) {}
  std::string engine() const override { return "openvino"; }

  ov::Core core;
  std::optional<ov::RemoteContext> remote;
};

const ov::Core& core_for(const ModelOptions& options) {
  if (options.context) return dynamic_cast<const UserContext&>(*options.context).core;
  // Never destroyed: a model in a user's static may outlive it.
  static const auto* const shared = new ov::Core;
  return *shared;
}

std::string device_name(const ModelOptions& options) {
  std::string name = options.device.empty() ? "CPU" : options.device;
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return name;
}

/// The devices that HETERO:GPU,CPU or BATCH:GPU(8) hands its work to, or else the device itself.
std::vector<std::string> devices_behind(const std::string& name) {
  if (!name.starts_with("HETERO:") && !name.starts_with("BATCH:")) return {name};
  std::vector<std::string> devices;
  std::istringstream list(name.substr(name.find(':') + 1));
  for (std::string device; std::getline(list, device, ',');) devices.push_back(device.substr(0, device.find('(')));
  return devices.empty() ? std::vector{name} : devices;
}

}  // namespace

Device::Device(const ModelOptions& options)
    : core_(core_for(options)),
      remote_(options.context ? dynamic_cast<const UserContext&>(*options.context).remote : std::nullopt),
      name_(remote_ ? remote_->get_device_name() : device_name(options)),
      config_(options.config.begin(), options.config.end()),
      blocking_(!runs_async(options)) {
  const std::vector<std::string> keys = settable_keys();
  for (const auto& [key, value] : options.config)
    if (std::ranges::count(keys, key) == 0)
      refuse("device {} has no config key '{}'; it has {}", name_, key, listed(keys));

  own_threads_ = name_ == "CPU" && !config_.contains(ov::num_streams.name()) &&
                 !config_.contains(ov::inference_num_threads.name()) &&
                 !config_.contains(ov::hint::performance_mode.name());
  const auto prefer = [&](const std::pair<std::string, ov::Any>& property) {
    if (std::ranges::count(keys, property.first) > 0) config_.insert(property);
  };
  // Skerry batches. OpenVINO's own batching would hold each run for a second, to wait for requests that do not exist.
  if (name_ != "CPU") config_.insert(ov::hint::allow_auto_batching(false));
  prefer(ov::auto_batch_timeout(0));
  if (options.precision != "f32") return;

  // AUTO and the NPU have no precision to set, or no f32.
  const bool has_f32 = std::ranges::all_of(devices_behind(name_), [](const std::string& device) {
    return device.starts_with("CPU") || device.starts_with("GPU");
  });
  prefer(has_f32 ? ov::hint::inference_precision(ov::element::f32)
                 : ov::hint::execution_mode(ov::hint::ExecutionMode::ACCURACY));
  prefer(ov::hint::dynamic_quantization_group_size(0));
}

std::vector<std::string> Device::settable_keys() const {
  // Listing the devices loads every plugin, so the CPU is taken on trust.
  if (name_ != "CPU" && !remote_) {
    const std::vector<std::string> present = core_.get_available_devices();
    const std::string kind = name_.substr(0, name_.find(':'));
    const bool is_virtual = kind == "AUTO" || kind == "HETERO" || kind == "MULTI" || kind == "BATCH";
    const auto is_named = [&](const std::string& device) {
      return device == name_ || device == name_ + ".0" || device + ".0" == name_;
    };
    if (!is_virtual && std::ranges::none_of(present, is_named))
      refuse("there is no device '{}'; this machine has {}, and AUTO and HETERO choose among those", name_,
             listed(present));
  }
  std::vector<std::string> keys{ov::cache_dir.name()};
  std::vector<std::string> devices = devices_behind(name_);
  devices.push_back(name_);
  for (const std::string& device : devices)
    for (const ov::PropertyName& key : core_.get_property(device.substr(0, device.find(':')), ov::supported_properties))
      if (key.is_mutable() && std::ranges::count(keys, key) == 0) keys.push_back(key);
  std::ranges::sort(keys);
  return keys;
}

std::string Device::faster_precision() const {
  const auto asked = config_.find(ov::hint::inference_precision.name());
  if (asked == config_.end() || !asked->second.is<ov::element::Type>()) return {};
  const ov::element::Type native = core_.get_property(devices_behind(name_).back(), ov::hint::inference_precision);
  return native == ov::element::bf16 || native == ov::element::f16 ? native.get_type_name() : "";
}

bool Device::has_cache() const {
  const auto given = config_.find(ov::cache_dir.name());
  return !(given == config_.end() ? core_.get_property(name_, ov::cache_dir) : given->second.as<std::string>()).empty();
}

Device Device::without_cache() const {
  Device device = *this;
  device.config_[ov::cache_dir.name()] = std::string();
  return device;
}

ov::AnyMap Device::properties(int streams) const {
  ov::AnyMap all = config_;
  if (own_threads_)
    all.insert({ov::num_streams(streams), ov::inference_num_threads(streams), ov::hint::enable_cpu_pinning(false),
                ov::hint::enable_hyper_threading(true)});
  else if (streams > 1 && name_ != "CPU" && !all.contains(ov::num_streams.name()))
    all.insert(ov::hint::performance_mode(ov::hint::PerformanceMode::THROUGHPUT));
  return all;
}

ov::CompiledModel Device::compile(const std::shared_ptr<const ov::Model>& model, int streams) const {
  return remote_ ? core_.compile_model(model, *remote_, properties(streams))
                 : core_.compile_model(model, name_, properties(streams));
}

ov::CompiledModel Device::import(const ov::Tensor& blob, int streams) const {
  return remote_ ? core_.import_model(blob, *remote_, properties(streams))
                 : core_.import_model(blob, name_, properties(streams));
}

}  // namespace skerry::openvino

namespace skerry {

std::shared_ptr<const EngineContext> openvino_context(const ov::Core& core) {
  return std::make_shared<openvino::UserContext>(core, std::nullopt);
}

std::shared_ptr<const EngineContext> openvino_context(const ov::Core& core, const ov::RemoteContext& remote) {
  return std::make_shared<openvino::UserContext>(core, remote);
}

}  // namespace skerry
