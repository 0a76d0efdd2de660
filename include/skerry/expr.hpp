// Expressions, and the recipes that come with Skerry. See docs/expressions.md and docs/recipes.md.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

struct ExprOptions {
  /// Recipes and files whose functions the expression may call, as under a pipeline file's `import`.
  std::vector<std::string> imports;
  /// The files of imported models, by the models' names.
  std::map<std::string, std::string> paths;
  /// Loaded models, by the names that the expression or the imported functions have for them.
  std::map<std::string, Model> models;
};

/// A file of functions and models that is built into Skerry, and that `import` takes by name.
struct Recipe {
  std::string_view name;
  /// Its YAML. The opening comment says what it does, and which models it needs.
  std::string_view text;
};

namespace detail {
Value expr(const std::string& text, const std::map<std::string, Value>& values, const ExprOptions& options);
std::span<const Recipe> recipes();
}

// These are templates only so that a program's own function of the same name wins.

/// Builds what a step's `expr` does in a pipeline file, over the values of these names.
template <class = void>
Value expr(const std::string& text, const std::map<std::string, Value>& values = {}, const ExprOptions& options = {}) {
  return detail::expr(text, values, options);
}

/// Sorted by name.
template <class = void>
std::span<const Recipe> recipes() {
  return detail::recipes();
}

}
