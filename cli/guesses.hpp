// What a model may be, by the shapes and names of its inputs and outputs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "skerry/data.hpp"
#include "skerry/model.hpp"

namespace skerry::cli {

/// A pipeline of one model, whose result is the step `answer`.
struct Guess {
  /// As in "the decoder ssd".
  std::string name;
  /// The keys of `answer`, as YAML.
  std::string step;
  /// The model's `input` keys, unless its metadata or the recipe has them.
  std::string input;
  std::string recipe;
  /// The entries of `functions`, as YAML.
  std::string functions;
  std::string model = "net";
  std::string inputs = "frame";
  /// `answer` reads the step `raw`, which is the model's output.
  bool reads_raw = false;
  /// A comment for the user.
  std::string remark;
  /// `answer` is a detector, which takes `score`.
  bool finds_boxes = false;
  /// The shapes are unusual for it, so it stands only if nothing else does, and if it finds something.
  bool doubtful = false;
  /// Why the model's only output, for this picture, rules the guess out. Empty if it does not.
  std::function<std::string(const Tensor& output, const Image& picture)> objection;
};

struct Guesses {
  /// The likeliest first.
  std::vector<Guess> to_try;
  /// What the metadata says, or else one that gives the outputs as they are.
  Guess otherwise;
};

Guesses guesses_for(const Model& model);

/// The text of a pipeline file. With `probes`, it also has the outputs that a trial looks at: `raw` for an objection,
/// and `weak`, which is a detector's answer down to a very low score.
std::string pipeline_text(const Guess& guess, const std::string& model_path, bool probes = false);

}
