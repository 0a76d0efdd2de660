#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

/// What a model is fed: one value, several in the model's order, or several by name.
class ModelInputs {
 public:
  ModelInputs() = default;
  // NOLINTBEGIN(*-explicit-constructor, *-explicit-conversions)
  ModelInputs(Value only) : arguments_{Argument(std::move(only))} {}
  ModelInputs(const std::vector<Value>& in_order) : arguments_(in_order.begin(), in_order.end()) {}
  ModelInputs(std::initializer_list<Value> in_order) : arguments_(in_order.begin(), in_order.end()) {}
  ModelInputs(std::initializer_list<std::pair<std::string, Value>> by_name) {
    for (const auto& [name, value] : by_name) arguments_.emplace_back("in." + name, value);
  }
  // NOLINTEND(*-explicit-constructor, *-explicit-conversions)

  const std::vector<Argument>& arguments() const { return arguments_; }

 private:
  std::vector<Argument> arguments_;
};

/// The model's output, or a record of its outputs. Images are prepared as the model's options say.
Value infer(const Model& model, const ModelInputs& in = {});
/// The same on one region of the images.
Value infer(const Model& model, const ModelInputs& in, Value roi);
Value infer(const Model& model, const ModelInputs& in, const Box& roi);

/// One entry for each region, without a batch axis.
Value infer_each(const Model& model, const ModelInputs& in, Value regions);
/// One entry for each entry of the lists among `in`, which have one length.
Value infer_each(const Model& model, const ModelInputs& in);

struct InferOptions {
  /// Gives a quantised output as real values, by its stored scale and zero point.
  bool dequantize = false;
  /// The `roi` of `infer`, or the `regions` of `infer_each`.
  std::optional<Value> regions;
};

Value infer(const Model& model, const ModelInputs& in, const InferOptions& options);
Value infer_each(const Model& model, const ModelInputs& in, const InferOptions& options);

struct DetectOptions {
  /// A built-in decoder, or the name of the user's own op. An Ultralytics export needs none.
  std::string decoder;
  double score = 0.25;
  /// The IoU threshold of non-maximum suppression. The default is the decoder's.
  std::optional<double> iou;
  /// "best" or "weighted".
  std::string merge = "best";
  /// Keeps only the classes of these numbers or `labels`. With neither, it keeps all.
  std::vector<int> classes;
  std::vector<std::string> labels;
  /// Suppresses across classes too.
  bool agnostic = false;
  int limit = 300;
  /// Runs on each Nth frame only. `track` carries its boxes between. With `automatic`, as with `every: auto` in a file,
  /// Skerry chooses the frames and gives boxes for all.
  int every = 1;
  static constexpr int automatic = -1;
  /// Looks inside each of these, in place of the whole frame.
  std::optional<Value> regions;
  /// False keeps the part of a box that lies outside the frame.
  std::optional<bool> clip;
};

/// Regions in the frame's pixels, best first.
Value detect(const Model& model, const ModelInputs& in, const DetectOptions& options = {});

struct ClassifyOptions {
  bool softmax = false;
  int top = 5;
  /// Which output holds the scores, if the model has several.
  std::optional<std::string> output;
  std::optional<Value> regions;
  /// Whether quantised scores become real values. By default they do with `softmax`, or if the input was real values.
  std::optional<bool> dequantize;
};

/// The best classes of the frame, or of each region.
Value classify(const Model& model, const ModelInputs& in, const ClassifyOptions& options = {});

struct PointsOptions {
  /// How many numbers each point has; x and y come first.
  int values = 2;
  /// "pixels" or "fraction" of the model's input.
  std::string units = "pixels";
  /// What a point's third number is: "depth" or "score".
  std::string third = "depth";
  /// "xy", the default, or "yx".
  std::optional<std::string> order;
  /// Turns scores that are logits into probabilities.
  std::optional<bool> sigmoid;
  /// "nchw" or "nhwc", if the output is a heat map for each point. Each point is then its map's peak.
  std::optional<std::string> heatmaps;
  /// A heat map's cell stands for its top left corner, and not its centre.
  std::optional<bool> corner;
};

/// Maps a model's keypoints to the frame's pixels. Gives the regions that it was run on, with those points.
Value to_points(Value output, const PointsOptions& options = {});

struct MaskOptions {
  /// Needed if there are several.
  std::optional<int> channel;
  /// "nchw" or "nhwc", if the output's layout is not the input's.
  std::optional<std::string> layout;
};

/// Maps one channel of a segmentation output to an `f32` image of the frame's size.
Value to_mask(Value output, const MaskOptions& options = {});

struct CtcOptions {
  /// Whether the blank is the "first" or the "last" class.
  std::string blank = "first";
  bool softmax = false;
};

/// Greedy CTC decoding. Gives the regions that a text recognition model was run on, with the text as their label. The
/// model's labels are the character dictionary.
Value ctc(Value output, const CtcOptions& options = {});

/// A list of the entries of a tensor's first axis.
Value split_batch(Value tensor);
/// A list's tensors, stacked along a new first axis.
Value join_batch(Value list);

}
