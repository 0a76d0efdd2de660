// Remembers how close each detector has come to a detection, so that a run that finds nothing can say why.
#pragma once

#include <optional>
#include <string>

#include "skerry/model.hpp"
#include "skerry/region.hpp"

namespace skerry {

/// Records that `detect` has found something with this model, and tells whether that is the first time. Any thread may
/// call these functions.
bool record_detection(const ModelData& model);
/// Records a run that found nothing at this score threshold, with its best candidate if it had any.
void record_miss(const ModelData& model, float threshold, const std::optional<ClassScore>& best);

/// If `detect` has run this model and has never found anything, a sentence with its best score. Otherwise empty.
std::string why_nothing_found(const Model& model);

}
