#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/pipeline_file/yaml.hpp"
#include "skerry/op.hpp"

/// The inputs and steps of a file, checked and linked by index, but not yet built.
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

/// An input, which has no op, or a step.
struct Definition {
  std::string name;
  const Item* item = nullptr;
  const Op* op = nullptr;
  Type type;
  std::vector<std::pair<std::string, Reference>> arguments;
  /// The `in` of a `previous` that closes a cycle, which is then not among the arguments.
  std::optional<Reference> back_edge;
  /// All but the models.
  Params params;
  std::vector<ModelParam> models;
  std::string pin;
  std::string tag;
};

/// Bounds the work of looking up a name's every prefix.
inline constexpr std::size_t max_name_bytes = 1024;
/// Inputs count too.
inline constexpr std::size_t max_steps = 200'000;

using NameIndex = std::unordered_map<std::string_view, std::size_t>;

/// The longest name in `names` that `text` is, or that it starts with before a dot.
NameIndex::const_iterator find_name(const NameIndex& names, std::string_view text);

struct Steps {
  /// Refuses cycles that no `previous` closes. `root` must outlive this.
  explicit Steps(const Item& root);

  /// The inputs first, in the file's order.
  std::vector<Definition> definitions;
  std::vector<Reference> outputs;
  /// Every definition, after those that it reads.
  std::vector<std::size_t> order;
  /// For each definition, whether an output depends on it.
  std::vector<bool> needed;
};

}
