// Common subexpression elimination.
#include <unordered_set>

#include "compiler/passes.hpp"

namespace skerry {
namespace {

struct Hasher {
  std::size_t sum = 0;

  template <class T>
  void operator()(const T& value) {
    sum = (sum ^ std::hash<T>()(value)) * 0x9E3779B97F4A7C15U;
    sum ^= sum >> 29U;
  }
  template <class T>
  void operator()(const std::vector<T>& values) {
    for (const T& value : values) (*this)(value);
  }
  void operator()(const Tensor& tensor) {
    const Tensor dense = tensor.packed();
    (*this)(std::string_view(reinterpret_cast<const char*>(dense.data()), dense.bytes()));
  }
};

std::size_t hash(const Instruction& instruction) {
  Hasher hasher;
  hasher(instruction.operation.op);
  hasher(instruction.arguments);
  if (instruction.constant.kind() == Kind::tensor) {
    hasher(instruction.constant.tensor());
  } else {
    for (const auto& [name, value] : instruction.operation.params) std::visit(hasher, value.variant());
  }
  return hasher.sum;
}

bool equal(const FlatGraph& flat, const Instruction& a, const Instruction& b) {
  if (a.operation.op != b.operation.op || a.arguments != b.arguments) return false;
  if (a.is(Form::constant)) return a.type == b.type && a.constant == b.constant;
  return a.operation.params == b.operation.params && a.operation.ports == b.operation.ports && a.pin == b.pin &&
         flat.marks(a).tag == flat.marks(b).tag;
}

}

void merge_duplicates(FlatGraph& flat) {
  std::vector<std::size_t> hashes(flat.code.size());
  const auto hash_of = [&](int number) { return hashes[number]; };
  const auto same = [&](int a, int b) { return equal(flat, flat.code[a], flat.code[b]); };
  std::unordered_set<int, decltype(hash_of), decltype(same)> firsts(flat.code.size(), hash_of, same);
  std::vector<int> replacement(flat.code.size());
  for (int number = 0; number < flat.size(); ++number) {
    Instruction& instruction = flat.code[number];
    for (int& argument : instruction.arguments) argument = replacement[argument];
    hashes[number] = hash(instruction);
    const bool unique = instruction.is(Form::input) || instruction.is(Form::state_read) ||
                        (instruction.leaf() && instruction.constant.kind() != Kind::tensor);
    replacement[number] = unique ? number : *firsts.insert(number).first;
  }
  for (int& output : flat.outputs) output = replacement[output];
}

}
