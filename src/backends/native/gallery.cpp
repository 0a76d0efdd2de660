// The kernel of `match_gallery`.
#include "ops/gallery.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "backends/native/floats.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

double dot(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(), std::multiplies<double>());
}

void match_gallery(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  const Tensor given = as_floats(call.inputs[0].tensor());
  const Tensor gallery = as_floats(call.inputs[1].tensor());
  check_gallery(given.shape(), gallery.shape(), params);
  const std::span<const float> vector = given.values<float>();
  const double squared_length = dot(vector, vector);
  const auto lowest = static_cast<float>(params.number("score"));

  // A vector of zeros has no direction. Its similarity is NaN, which passes no threshold.
  std::vector<std::pair<float, int>> matches;
  for (int index = 0; !vector.empty() && index < gallery.shape()[0]; ++index) {
    const std::span<const float> row = gallery.values<float>().subspan(index * vector.size(), vector.size());
    const auto similarity = static_cast<float>(dot(vector, row) / std::sqrt(squared_length * dot(row, row)));
    if (similarity >= lowest) matches.emplace_back(similarity, index);
  }
  std::ranges::stable_sort(matches, std::greater(), &std::pair<float, int>::first);

  Classes classes;
  std::unordered_map<std::string_view, std::size_t> ranks;
  for (const auto& [similarity, row] : matches) {
    if (std::ssize(classes) == params.integer("top")) break;
    if (!params.has("names"))
      classes.push_back({row, similarity, ""});
    else if (const std::string& name = params.texts("names")[row]; ranks.try_emplace(name, classes.size()).second)
      classes.push_back({row, similarity, name});
  }
  // A class's number is its name's first row.
  for (int row = 0; !ranks.empty(); ++row)
    if (const auto rank = ranks.extract(params.texts("names")[row])) classes[rank.mapped()].class_id = row;
  call.outputs[0] = std::move(classes);
}

const bool added = add_kernel("native", {"match_gallery", match_gallery});

}
}
