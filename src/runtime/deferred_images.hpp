// Image outputs that are computed only if somebody asks for them, after their frame's result.
//
//   frame -> detect -> track -> trails -> draw_lines -> draw -> picture
//            `------- every frame ------'  `----- on demand -----'
//
// What has state, or feeds something that has, runs on every frame. So the rest can run at any time, from the values
// that it reads.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/runtime.hpp"

namespace skerry {

/// How a plan is split for that.
struct Deferral {
  Deferral(std::shared_ptr<const LoadedPlan> whole, std::span<const std::string> eager_images);

  std::shared_ptr<const LoadedPlan> plan;
  /// For each island: whether it runs on every frame.
  std::vector<bool> eager;
  /// The places of the outputs that results hold, and the signature of those.
  std::vector<std::size_t> outputs;
  std::shared_ptr<const Signature> signature;
  /// What the eager islands leave for the others, and for the deferred outputs.
  std::vector<int> kept_slots;
};

/// What one frame's deferred outputs are computed from. Any thread may use it.
class __attribute__((visibility("hidden"))) DeferredImages {
 public:
  /// Once the eager islands have run on `workspace`. `leader` is as in `FeedReader`.
  DeferredImages(std::shared_ptr<Runtime> runtime, std::shared_ptr<const Deferral> deferral, const Workspace& workspace,
                 std::vector<Data> inputs, std::size_t leader);

  /// Of all the outputs.
  const Signature& signature() const { return *deferral_->plan->signature(); }
  const Runtime& runtime() const { return *runtime_; }
  /// An input is empty where it was not decoded. One that was decoded small is a blank, which `pixels_of` replaces.
  const std::vector<Data>& inputs() const { return inputs_; }
  const Data& pixels_of(std::size_t input) const;
  /// The input that stands for the frame: the leader if that gives pictures, or else the first picture. It is nothing
  /// if there is none, or if the leader's was not decoded.
  std::optional<std::size_t> frame_input() const;
  /// About the memory that it holds on to.
  std::size_t bytes() const;

  /// Computes any output, on the pipeline's workers and ahead of the frames that wait for them.
  Data compute(std::size_t output, const std::function<void(const Activity&)>& observer) const;

 private:
  /// First, since the plan needs its workers.
  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<const Deferral> deferral_;
  FrameStamp stamp_;
  Substitute substitute_;
  std::vector<Data> inputs_;
  std::size_t leader_;
  /// One for each of the `kept_slots`.
  std::vector<Data> kept_;
};

}
