// The two tests that an int8 model must pass.
#pragma once

#include "compare/scores.hpp"
#include "skerry/model.hpp"
#include "skerry/quantize.hpp"

namespace skerry::quantizing {

/// How many times as fast `other` is on these inputs, on one thread. They take turns, so both meet the same noise.
double model_speedup(const Model& first, const Model& other, const std::vector<Tensor>& inputs,
                     const CompareOptions& options);

struct Evidence {
  Graph graph;
  /// So many of its first outputs are the model's own regions or classes.
  std::size_t own = 0;
};

/// What shows the work of the model of this name: the outputs that depend on it, and its own regions or classes. If
/// those are only pictures, which hardly change when a box is lost, it adds the regions that go into them.
Evidence evidence_of(const Graph& graph, const std::string& model, const std::vector<Type>& input_types);

/// The agreement of two such graphs on the frames that are held out.
comparing::Scores held_out_agreement(const Pipeline& first, const Pipeline& other, const std::vector<FeedSpec>& feeds,
                                     const CompareOptions& options);

}
