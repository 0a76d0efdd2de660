#include <gmock/gmock.h>

#include <random>
#include <set>

#include "compiler/toy_backends.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

constexpr std::int32_t first_input = 12345;
constexpr std::int32_t second_input = -777;

/// A graph with the results of running it op by op.
struct Sample {
  Graph graph;
  std::vector<Data> expected;
};

/// The seed also picks how large the graph is, how far back its edges reach, and how its ops are spread over backends.
Sample random_graph(unsigned seed, bool with_tags) {
  std::mt19937 random(seed);
  const auto below = [&](std::size_t limit) { return random() % limit; };
  std::vector<Value> values{input("a", number_type()), input("b", number_type())};
  std::vector<std::int32_t> results{first_input, second_input};
  Sample sample{{values, {}}, {}};
  const std::size_t count = 3 + below(70);
  const std::size_t reach = 2 + below(count);
  const std::size_t blue_share = below(10);
  while (values.size() < count) {
    std::vector<Value> inputs;
    std::vector<std::int32_t> numbers;
    for (std::size_t arity = 1 + below(3); inputs.size() < arity;) {
      const std::size_t chosen = values.size() - 1 - below(std::min(reach, values.size()));
      inputs.push_back(values[chosen]);
      numbers.push_back(results[chosen]);
    }
    // Few salts, so that equal subexpressions arise.
    const int salt = static_cast<int>(below(3));
    const std::string backend = below(10) < blue_share ? "blue" : "red";
    Value value = below(2) == 0 ? mix(inputs, salt, backend) : mix(inputs, salt).on(backend);
    if (with_tags && below(12) == 0) value = value.in_island(backend + std::to_string(below(2)));
    values.push_back(value.named("n" + std::to_string(values.size())));
    results.push_back(mixed(numbers, salt));
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (index + 1 < values.size() && below(5) != 0) continue;
    sample.graph.outputs.push_back(values[index]);
    sample.expected.emplace_back(number(results[index]));
  }
  return sample;
}

std::set<int> readers_of(const Plan& plan, int island) {
  std::set<int> readers;
  for (const int slot : plan.islands[island].outputs)
    readers.insert(plan.slots[slot].readers.begin(), plan.slots[slot].readers.end());
  return readers;
}

bool tagged(const PlannedIsland& island) { return island.name.starts_with("red") || island.name.starts_with("blue"); }

void expect_acyclic_and_maximal(const Plan& plan) {
  // For each island, those that it reaches by way of at least one other.
  std::vector<std::set<int>> beyond(plan.islands.size());
  for (int island = static_cast<int>(plan.islands.size()); island-- > 0;) {
    const PlannedIsland& from = plan.islands[island];
    const std::size_t limit = from.backend == "red" ? red_limit : blue_limit;
    EXPECT_TRUE(tagged(from) || from.body.nodes.size() <= limit);
    for (const int reader : readers_of(plan, island)) {
      ASSERT_GT(reader, island) << "the islands are not in a topological order";
      beyond[island].merge(readers_of(plan, reader));
      beyond[island].insert(beyond[reader].begin(), beyond[reader].end());
    }
    for (const int reader : readers_of(plan, island)) {
      const PlannedIsland& to = plan.islands[reader];
      EXPECT_TRUE(from.backend != to.backend || tagged(from) || tagged(to) || beyond[island].contains(reader) ||
                  from.body.nodes.size() + to.body.nodes.size() > limit)
          << from.name << " and " << to.name << " could still merge";
    }
  }
}

void check(const Sample& sample) {
  expect_acyclic_and_maximal(plan_of(sample.graph));
  const Pipeline pipeline = compile(sample.graph, {.threads = 3});
  EXPECT_TRUE(pipeline({number(first_input), number(second_input)}).outputs() == sample.expected);
  const std::vector<Feed> feeds{{source_of({number(first_input)}), source_of({number(second_input)})}};
  EXPECT_TRUE(pipeline.stream(feeds).pull()->outputs() == sample.expected);
}

TEST(RandomGraphs, GiveAcyclicMaximalIslandsAndTheResultsOfARunOpByOp) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    check(random_graph(seed, false));
  }
}

TEST(RandomGraphs, WithTagsEitherRunOrNameACycle) {
  int ran = 0;
  int refused = 0;
  for (unsigned seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    const Sample sample = random_graph(seed, true);
    const std::string error = error_of([&] { check(sample); });
    ++(error == "no error" ? ran : refused);
    EXPECT_THAT(error, testing::AnyOf("no error",
                                      testing::ContainsRegex("the island '(red|blue).' would make a cycle.*->.*->")));
  }
  EXPECT_GT(ran, 200);
  EXPECT_GT(refused, 50);
}

TEST(DeepGraphs, NeedNoDeepStack) {
  const Value start = input("a");
  Value value = start;
  std::int32_t expected = first_input;
  for (int index = 0; index < 60'000; ++index) {
    value = mix({value, start}, index, index % 2 == 0 ? "red" : "blue");
    expected = mixed({expected, first_input}, index);
  }
  const Graph graph{{start}, {value}};
  EXPECT_TRUE(graph == Graph(graph));
  const Pipeline pipeline = compile(graph);
  EXPECT_TRUE(pipeline({number(first_input)})[value] == Data(number(expected)));
  EXPECT_TRUE((*pipeline.stream(source_of({number(first_input)})).pull())[value] == Data(number(expected)));
}

}
}
