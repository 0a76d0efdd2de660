#include "skerry/expr.hpp"

namespace skerry {

std::span<const Recipe> detail::recipes() {
  // The build writes a row for each file in recipes/.
  static const auto* const all = new std::vector<Recipe>{
#include "recipes.inc"
  };
  return *all;
}

}
