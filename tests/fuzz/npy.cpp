#include "io/npy.hpp"

#include "core/fail.hpp"
#include "fuzz.hpp"

namespace skerry::fuzz {
namespace {

std::vector<std::string> seeds() {
  std::vector<std::string> files{io::npy_header(DType::u8, std::vector<std::int64_t>{2, 2, 3}) + std::string(12, 'a')};
  for (const std::string header : {"{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                                   "{'descr': '|b1', 'fortran_order': False, 'shape': (0, 3L), }",
                                   "{'descr': '<f2', 'fortran_order': False, 'shape': (), }"})
    files.push_back(fmt::format("\x93NUMPY\1{0}{1}{0}{2}0123456789ab", '\0', static_cast<char>(header.size()), header));
  return files;
}

void run(std::string_view input) {
  const Tensor array = io::read_npy(as_file(input));
  invariant(array.bytes() <= input.size() && array.numbers().size() == array.elements());
}

const bool added = add_target({"npy", seeds, run});

}  // namespace
}  // namespace skerry::fuzz
