// One file of the GPU kit: a pipeline as compiled plans, with inputs and what the reference makes of them.
#pragma once

#include <string>
#include <vector>

#include "core/plan.hpp"

namespace skerry::test {

struct Sample {
  std::vector<Data> inputs;
  std::vector<Data> wanted;
  /// For each output, how far it may be from the wanted one.
  std::vector<double> bounds;
};

struct KitCase {
  /// A plan with its islands' code, for one kind of target and one shape of block. The usual shape's is empty.
  struct Build {
    std::string api;
    std::string block;
    Plan plan;
  };

  std::vector<Build> builds;
  std::vector<Sample> samples;
};

void save(const KitCase& kit_case, const std::string& path);
KitCase load_kit_case(const std::string& path);

}  // namespace skerry::test
