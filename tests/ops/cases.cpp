#include "cases.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "skerry/pipeline.hpp"
#include "support/comparison.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

constexpr std::uint8_t guard = 0xA5;

std::size_t row_bytes(const Type& type) { return type.bytes() / type.size().height; }

/// An image with guard bytes between its rows, which starts or else ends at a page that cannot be touched.
Image fenced(const Type& type, bool at_end) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t stride = row_bytes(type) + (at_end ? 12 : 0);
  const std::size_t used = (stride * (type.size().height - 1)) + row_bytes(type);
  const std::size_t open = (used + page - 1) / page * page;
  auto* all = static_cast<char*>(mmap(nullptr, open + (2 * page), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(all + page, open, PROT_READ | PROT_WRITE);
  std::memset(all + page, guard, open);
  const Owner owner(all, [=](char* memory) { munmap(memory, open + (2 * page)); });
  return Image::view(type.format(), type.size(), all + page + (at_end ? open - used : 0),
                     static_cast<std::ptrdiff_t>(stride), owner);
}

bool guards_hold(const Image& image) {
  for (int y = 1; y < image.height(); ++y)
    if (std::any_of(image.row(y - 1) + row_bytes(image.type()), image.row(y), [](int byte) { return byte != guard; }))
      return false;
  return true;
}

/// One element in 5 of a small picture, and few enough of a large one that some wide windows hold none.
void scatter(const std::vector<double>& outliers, const Image& image, unsigned seed) {
  if (outliers.empty()) return;
  std::minstd_rand random(seed);
  const Tensor elements = image.tensor();
  std::vector<double> numbers = elements.numbers();
  for (std::size_t count = std::min<std::size_t>((numbers.size() / 5) + 1, 200); count > 0; --count) {
    const double outlier = outliers[random() % outliers.size()];
    numbers[random() % numbers.size()] = outlier;
  }
  Tensor::of(elements.dtype(), elements.shape(), numbers).copy_to(elements);
}

class CaseTest : public testing::Test {
 public:
  explicit CaseTest(OpCase checked) : case_(std::move(checked)) {}

  void TestBody() override {
    Graph graph{{input("a"), input("b")}, {}};
    std::vector<double> bounds;
    for (const Expected& output : case_.outputs(graph.inputs[0], graph.inputs[1])) {
      graph.outputs.push_back(output.value);
      bounds.push_back(output.tolerance);
    }
    Comparison comparison(graph);

    bool at_end = false;
    for (const Size size : {Size{1, 1}, {2, 3}, {1, 9}, {7, 1}, {31, 5}, {64, 4}, {65, 17}, {128, 2}, {331, 203}}) {
      at_end = !at_end;
      std::vector<Data> inputs;
      for (const unsigned seed : {1U, 2U}) {
        inputs.emplace_back(fenced(Type::image(case_.format, size), at_end));
        const Image picture = noise(case_.format, size, seed);
        scatter(case_.outliers, picture, seed);
        picture.copy_to(inputs.back().image());
      }
      std::vector<Data> got;
      for (const Type& type : comparison.reference().output_types(std::vector{inputs[0].type(), inputs[1].type()}))
        got.push_back(type.kind() == Kind::image ? fenced(type, at_end) : Data());
      comparison.check(inputs, bounds, got);
      for (const Data& output : got) EXPECT_TRUE(output.empty() || guards_hold(output.image())) << size.width;
    }
  }

 private:
  OpCase case_;
};

}  // namespace

bool add_cases(const std::vector<OpCase>& cases, const char* suite) {
  for (const OpCase& one : cases)
    testing::RegisterTest(suite, one.name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [one]() -> testing::Test* { return new CaseTest(one); });
  return true;
}

}  // namespace skerry::test
