// Dead code elimination.
#include "compiler/passes.hpp"

namespace skerry {

void drop_unused(FlatGraph& flat) {
  const std::vector<bool> needed = flat.needed();
  std::vector<int> renumbered(flat.code.size(), -1);
  int kept = 0;
  for (int number = 0; number < flat.size(); ++number) {
    if (!needed[number]) continue;
    for (int& argument : flat.code[number].arguments) argument = renumbered[argument];
    if (kept != number) flat.code[kept] = std::move(flat.code[number]);
    renumbered[number] = kept++;
  }
  flat.code.resize(kept);
  for (int& output : flat.outputs) output = renumbered[output];
  for (int& input : flat.inputs) input = input < 0 ? input : renumbered[input];
}

}
