#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/plan.hpp"
#include "runtime/workspace.hpp"

namespace skerry {

class RequestPool;
struct Signature;

using ConvertFrame = Image (*)(const Image& frame, const PixelFormat& format);

/// The pixel format that a plan takes for an input, if that is given an image in another.
std::optional<PixelFormat> other_format(const Plan& plan, std::size_t input, const Type& given);

/// A plan with each island ready to run.
class LoadedPlan {
 public:
  /// `pools` has an entry for each island, which is null unless the island is a model.
  LoadedPlan(Plan plan, std::vector<std::shared_ptr<RequestPool>> pools, Signature signature, ConvertFrame convert);

  const Plan& plan() const { return plan_; }
  /// The pipeline's, with this plan's types.
  const std::shared_ptr<const Signature>& signature() const { return signature_; }
  const Executable& executable(int island) const { return *executables_[island]; }
  /// Null unless the island is a model.
  RequestPool* pool(int island) const { return pools_[island].get(); }
  bool has_models() const { return has_models_; }
  bool has_cycles() const { return has_cycles_; }
  /// Whether inputs must go through `convert` before they run.
  bool converts(std::span<const Data> inputs) const;
  /// Brings them to the plan's pixel formats, and off any device that is not the plan's.
  void convert(std::span<Data> inputs) const;

  struct Recycle {
    const LoadedPlan* home;
    void operator()(Workspace* workspace) const;
  };
  using Lease = std::unique_ptr<Workspace, Recycle>;
  /// It must be given up before this plan is.
  Lease workspace() const;

 private:
  bool lies_elsewhere(const Data& input) const;

  Plan plan_;
  std::shared_ptr<const Signature> signature_;
  std::vector<std::unique_ptr<Executable>> executables_;
  std::vector<std::shared_ptr<RequestPool>> pools_;
  ConvertFrame convert_;
  bool has_models_ = false;
  bool has_cycles_ = false;

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
};

}
