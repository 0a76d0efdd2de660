// Remembers what each detector has found, so that a run that finds nothing, or nothing plausible, can say why.
#pragma once

#include <optional>
#include <string>

#include "skerry/model.hpp"
#include "skerry/region.hpp"

namespace skerry {

/// Records that `detect` has found something with this model. Any thread may call these functions.
void record_detection(const ModelData& model);
/// Records a run that found nothing at this score threshold, with its best candidate if it had any.
void record_miss(const ModelData& model, float threshold, const std::optional<ClassScore>& best);

/// What is wrong with all the boxes of one frame.
struct BoxDoubt {
  /// Empty if some box is plausible.
  std::string text;
  /// How many frames must be like this before it is said.
  int frames = 1;
};
/// Records a frame that has boxes, for the step of this model that `use` tells from others. Gives the doubt's text if
/// enough frames have been doubted and none has been plausible.
std::string record_boxes(const ModelData& model, const std::string& use, const BoxDoubt& doubt);

/// For the end of a run. If `detect` has run this model and has never found anything, a sentence with its best score.
/// If it has found only doubtful boxes and has not said so, that doubt. Otherwise empty.
std::string closing_advice(const Model& model);

}
