// The two tests that an int8 model must pass.
#pragma once

#include "skerry/model.hpp"
#include "skerry/quantize.hpp"

namespace skerry::quantizing {

/// How many times as fast `other` is on these inputs, on one thread. They take turns, so both meet the same noise.
double model_speedup(const Model& first, const Model& other, const std::vector<Tensor>& inputs,
                     const CompareOptions& options);

/// What shows the work of the model of this name: the outputs that depend on it, and its own regions or classes. If
/// those are only pictures, which hardly change when a box is lost, it adds the regions that go into them.
Graph evidence_of(const Graph& graph, const std::string& model, const std::vector<Type>& input_types);

/// The agreement of two such graphs on the frames that are held out. It throws the error of a frame that fails.
std::vector<OutputAgreement> held_out_agreement(const Pipeline& first, const Pipeline& other,
                                                const std::vector<FeedSpec>& feeds, const CompareOptions& options);

}
