#pragma once

#include <optional>
#include <string>

#include "ops/model_call.hpp"

namespace skerry {

/// A DETR that scores by a sigmoid, whose file leaves no doubt about how it is fed and read.
struct DetrExport {
  /// Nothing for any other model. It refuses one whose size is free and unknown.
  static std::optional<DetrExport> of(const ModelData& model);

  std::string decoder;
  Params decoder_params;
  FamilyInputs inputs;
};

}
