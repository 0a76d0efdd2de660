#pragma once

#include <openvino/runtime/core.hpp>
#include <optional>
#include <string>

#include "skerry/model.hpp"

namespace skerry::openvino {

/// Where a model is compiled, and with which properties.
class Device {
 public:
  /// Checks `device` and the keys of `config`.
  explicit Device(const ModelOptions& options);

  const ov::Core& core() const { return core_; }
  bool is_cpu() const { return name_ == "CPU"; }
  std::string faster_precision() const;
  /// Whether runs block their callers, on a CPU whose threads the user has left to Skerry.
  bool blocks_on_cpu() const { return own_threads_ && blocking_; }
  /// Whether the user has switched OpenVINO's own cache on, so that compiling may really import.
  bool has_cache() const;
  Device without_cache() const;

  /// What OpenVINO is told.
  ov::AnyMap properties(int streams) const;
  ov::CompiledModel compile(const std::shared_ptr<const ov::Model>& model, int streams) const;
  ov::CompiledModel import(const ov::Tensor& blob, int streams) const;

 private:
  std::vector<std::string> settable_keys() const;

  mutable ov::Core core_;
  std::optional<ov::RemoteContext> remote_;
  std::string name_;
  ov::AnyMap config_;
  bool own_threads_ = false;
  bool blocking_ = false;
};

}  // namespace skerry::openvino
