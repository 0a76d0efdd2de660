#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/pipeline_file/library.hpp"
#include "skerry/op.hpp"

/// The inputs and steps of a file, checked and linked by index, but not yet built. Expressions and calls of functions
/// are spelled out here, so each definition is one op.
namespace skerry::pipeline_file {

/// A name, "NAME.FIELD", or numbers.
struct Reference {
  const Item* item = nullptr;
  /// Nothing for numbers.
  std::optional<std::size_t> definition;
  std::optional<std::string> field;
  Tensor numbers;
};

struct ModelParam {
  std::string param;
  std::size_t model = 0;
};

/// Where a definition comes from, and what it has in common with the others from there.
struct Site {
  /// The step's name. Inside a function, it is "CALLER/STEP".
  std::string step;
  Position position;
  /// The part of the step's expression.
  std::string detail;
  std::string pin;
  std::string tag;
};

/// An input, which has no op, a step, or a part of one.
struct Definition {
  Site site;
  /// Whether it is the input or the step itself, and so has its name.
  bool named = false;
  const Op* op = nullptr;
  Type type;
  std::vector<std::pair<std::string, Reference>> arguments;
  /// The `in` of a `previous` that closes a cycle, which is then not among the arguments.
  std::optional<Reference> back_edge;
  /// All but the models.
  Params params;
  std::vector<ModelParam> models;
  /// The `.npy` file that a constant's value is read from.
  std::string array_path;
};

/// Runs `action`. Its errors get the site's place, and start with its step and its part of the expression.
template <class Action>
decltype(auto) about(const Site& site, const Action& action) {
  try {
    return action();
  } catch (const Error&) {
    rethrow_at(site.position, site.step.empty() ? "" : "step", site.step, site.detail);
  }
}

/// Bounds the work of looking up a name's every prefix.
inline constexpr std::size_t max_name_bytes = 1024;
/// Inputs count too, and so does each op of an expression, and each step of a function at each call.
inline constexpr std::size_t max_steps = 200'000;

using NameIndex = std::unordered_map<std::string_view, std::size_t>;

/// The longest name in `names` that `text` is, or that it starts with before a dot.
NameIndex::const_iterator find_name(const NameIndex& names, std::string_view text);

struct Steps {
  /// Refuses cycles that no `previous` closes. The document and the library must outlive this.
  /// `loaded` is empty, or has an entry for each of the library's models, which is null unless it is needed.
  Steps(const Document& document, const Library& library, std::span<const Model> loaded);

  /// The inputs first, in the file's order.
  std::vector<Definition> definitions;
  std::vector<Reference> outputs;
  /// Every definition, after those that it reads.
  std::vector<std::size_t> order;
  /// For each definition, whether an output depends on it.
  std::vector<bool> needed;
  /// A decoder is told its model's `size`, so the steps must be read again once the models are loaded.
  bool depends_on_models = false;
  /// Values that the file does not hold as they are, such as the results of arithmetic on numbers.
  std::deque<Item> literals;
};

}
