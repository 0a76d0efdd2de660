#include "helpers.hpp"

#include <fstream>

#include "backends/halide/compile/link/link.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Data numbers_of(const Region& region) {
  Numbers numbers(region.map.m.begin(), region.map.m.end());
  numbers.push_back(region.score.value_or(-1));
  for (const Point& point : region.points) numbers.insert(numbers.end(), {point.x, point.y});
  return row(numbers);
}

template <class Items, class Measure>
double largest(const Items& a, const Items& b, const Measure& measure) {
  double most = a.size() == b.size() ? 0 : infinity;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) most = std::max(most, measure(a[i], b[i]));
  return most;
}

}  // namespace

Variable::Variable(const char* name, const std::string& value) : name_(name) {
  if (const char* before = std::getenv(name)) before_ = before;
  setenv(name, value.c_str(), 1);
}

Variable::~Variable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

bool generates_code(const std::function<void()>& action) {
  const std::int64_t before = halide::shared_objects_linked();
  action();
  return halide::shared_objects_linked() != before;
}

Pipeline adding(double number) {
  const Value frame = input("frame");
  return compile({{frame}, {(frame + number).on("halide")}});
}

std::string bundled(const Pipeline& pipeline, const Type& input, const std::string& path, const std::string& arch) {
  save_bundle(pipeline, std::array{std::vector{input}}, path, {.arch = arch});
  return path;
}

std::string rewritten(const std::string& bundle, const std::function<void(Json& content)>& edit) {
  const store::Archive archive(store::Storage::open(bundle), "bundle");
  store::ArchiveWriter writer;
  for (const store::Blob& blob : archive.blobs()) writer.add(blob);
  Json content = archive.content();
  edit(content);
  std::ofstream file(bundle + ".new", std::ios::binary);
  writer.write("bundle", content, [&](std::string_view piece) { file << piece; });
  return bundle + ".new";
}

double difference(const Data& a, const Data& b) {
  if (a.kind() != b.kind() || a.is_list() != b.is_list()) return infinity;
  if (a.is_list()) return largest(a.list(), b.list(), difference);
  switch (a.kind()) {
    case Kind::record:
      return largest(a.record(), b.record(), [](auto& x, auto& y) { return difference(x.second, y.second); });
    case Kind::classes:
      return largest(a.classes(), b.classes(),
                     [](auto& x, auto& y) { return x.label == y.label ? std::abs(x.score - y.score) : infinity; });
    case Kind::region:
      return a.region().label == b.region().label ? difference(numbers_of(a.region()), numbers_of(b.region()))
                                                  : infinity;
    default:
      return a == b ? 0 : max_difference(a, b);
  }
}

Graph kept_graph(const std::string& name) {
  const ScratchFolder folder;
  std::filesystem::copy(MODELS, folder / "");
  return load_pipeline_file(folder.write("p.yaml", read_bytes(KEPT "/" + name + ".yaml"))).graph;
}

void expect_right_at_any_size(const Pipeline& pipeline) {
  const Pipeline reference = compile(kept_graph("every_kind"), {.backends = {"opencv"}});
  const std::map<std::string, double> bounds{{"pictures", 0}, {"peak", 0}, {"mask", 1}};
  for (const Size size : {Size{1, 1}, {5, 3}, {64, 48}, {131, 67}, {403, 301}}) {
    const Result wanted = reference({noise(photo, size)});
    const Result got = pipeline({noise(photo, size)});
    ASSERT_EQ(got.names(), wanted.names());
    EXPECT_FALSE(size.width > 5 && got["marks"].regions().empty());
    for (const std::string& name : wanted.names())
      EXPECT_LE(difference(got[name], wanted[name]), bounds.contains(name) ? bounds.at(name) : 0.05)
          << name << " at a width of " << size.width;
  }
}

}  // namespace skerry::test
