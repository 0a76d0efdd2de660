#pragma once

// A chain that is data. bench/kernels/chain.py describes the JSON, and fills in each step's name and operands.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace bench {

using Json = nlohmann::json;

struct Step {
  std::string name;
  std::string op;
  /// Each is the name of an input or a step, or else numbers.
  std::vector<Json> in;
  /// Operands that the op takes by name, such as a warp's matrix.
  Json ports;
  Json params;
};

struct Chain {
  explicit Chain(const std::string& text) {
    const Json json = Json::parse(text);
    json.at("inputs").get_to(inputs);
    for (Json params : json.at("steps")) {
      Step step{params.at("name"), params.at("op"), params.at("in"), params.value("ports", Json::object())};
      for (const char* key : {"name", "op", "in", "ports"}) params.erase(key);
      step.params = std::move(params);
      steps.push_back(std::move(step));
    }
  }

  std::vector<std::string> inputs;
  /// The last one gives the result.
  std::vector<Step> steps;
};

/// One number, a list, or a list of rows, as a flat list.
inline std::vector<double> numbers_in(const Json& json) {
  std::vector<double> numbers;
  // Iterating over a number gives that number.
  for (const Json& row : json)
    for (const Json& number : row) numbers.push_back(number);
  return numbers;
}

}
