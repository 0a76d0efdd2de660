#include "io/pipeline_file/numpy_names.hpp"

#include <algorithm>
#include <array>

namespace skerry::pipeline_file {

std::string_view in_place_of(std::string_view name) {
  constexpr auto spellings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"arctan2", "phase(x, y)"},
      {"argsort", "top_k(-x, k=N).indices"},
      {"astype", "cast(x, dtype=f32), which rounds"},
      {"ceil", "-floor(-x)"},
      {"concatenate", "concat(a, b, axis=0)"},
      {"dot", "a @ b"},
      {"expand_dims", "x[:, None]"},
      {"flatten", "reshape(x, shape=[-1])"},
      {"len", "count(x) for a list"},
      {"max", "reduce_max(x, axis=0)"},
      {"maximum", "max(a, b)"},
      {"mean", "reduce_mean(x, axis=0)"},
      {"min", "reduce_min(x, axis=0)"},
      {"minimum", "min(a, b)"},
      {"pow", "a ** b"},
      {"power", "a ** b"},
      {"round", "cast(x, dtype=i32)"},
      {"squeeze", "x[0] or x[:, 0]"},
      {"sum", "reduce_sum(x, axis=0)"},
      {"transpose", "permute(x, axes=[1, 0])"},
  });
  const auto found = std::ranges::find(spellings, name, &std::pair<std::string_view, std::string_view>::first);
  return found == spellings.end() ? std::string_view() : found->second;
}

}
