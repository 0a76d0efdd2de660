#include "compiler/passes.hpp"

namespace skerry {

void drop_unused(Program& program) {
  std::vector<bool> needed(program.code.size());
  for (const int output : program.outputs) needed[output] = true;
  for (int number = program.size(); number-- > 0;)
    if (needed[number])
      for (const int argument : program.code[number].arguments) needed[argument] = true;

  std::vector<int> renumbered(program.code.size(), -1);
  int kept = 0;
  for (int number = 0; number < program.size(); ++number) {
    if (!needed[number]) continue;
    for (int& argument : program.code[number].arguments) argument = renumbered[argument];
    if (kept != number) program.code[kept] = std::move(program.code[number]);
    renumbered[number] = kept++;
  }
  program.code.resize(kept);
  for (int& output : program.outputs) output = renumbered[output];
  for (int& input : program.inputs) input = input < 0 ? input : renumbered[input];
}

}
