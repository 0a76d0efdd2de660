#include "backends/native/tracking/assignment.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

namespace skerry::test {
namespace {

TEST(Assignment, IsAsGoodAsTryingEveryOrder) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const int rows = static_cast<int>(random() % 7);
    const int columns = static_cast<int>(random() % 7);
    std::vector<float> gains(static_cast<std::size_t>(rows) * columns);
    for (float& gain : gains) gain = static_cast<float>(random() % 12) - 4;
    const auto total = [&](const std::vector<int>& choice) {
      float sum = 0;
      for (int row = 0; row < rows; ++row)
        if (choice[row] >= 0 && choice[row] < columns) sum += std::max(gains[(row * columns) + choice[row]], 0.F);
      return sum;
    };
    std::vector<int> order(std::max(rows, columns));
    std::iota(order.begin(), order.end(), 0);
    float best = total(order);
    while (std::ranges::next_permutation(order).found) best = std::max(best, total(order));
    std::vector<Pairing> pairings;
    for (int at = 0; const float gain : gains) {
      pairings.push_back({at / columns, at % columns, gain});
      ++at;
    }
    std::vector<int> chosen = best_assignment(pairings, rows, columns);
    EXPECT_EQ(total(chosen), best) << seed;
    std::erase(chosen, -1);
    EXPECT_EQ(std::set(chosen.begin(), chosen.end()).size(), chosen.size()) << seed;
  }
}

TEST(Assignment, FindsEveryOverlap) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto up_to = [&](unsigned most) { return static_cast<float>(random() % most); };
  std::vector<Box> boxes(400);
  for (Box& box : boxes) {
    box = {up_to(100), up_to(100)};
    box = {box.x1, box.y1, box.x1 + up_to(30), box.y1 + up_to(30)};
  }
  const auto rows = std::span(boxes).first(150);
  const auto columns = std::span(boxes).subspan(150);
  std::size_t count = 0;
  for (const Box& a : rows)
    for (const Box& b : columns)
      count += std::min(a.x2, b.x2) > std::max(a.x1, b.x1) && std::min(a.y2, b.y2) > std::max(a.y1, b.y1);
  EXPECT_EQ(overlaps(rows, columns).size(), count);
}

}
}
