// The kernel runs on two plain pictures that have the same small patch in different places, a and b:
//
//   . . . . . .     . . . . . .                       . . . . . .                 . . . . . .
//   . a . . . .     . . . . . .    the outputs of     . x . . . .    and those    . . . . x .
//   . . . . . .     . . . . . .    a blur differ at   . . . . . .    of a flip    . . . . . .
//   . . . . . .     . . . . b .                       . . . . x .                 . x . . . .
//
// Both pictures have the same histogram, so an op that also uses global statistics, such as a contrast stretch, differs
// only at the patches too. A shift of under about five pixels is not told from the reach of a filter.
#include "ops/geometry_probe.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/backends.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/node.hpp"

namespace skerry {
namespace {

/// As fractions of the sides. No flip, quarter turn or transposition takes either near to one of the two.
constexpr std::array<Point, 2> patch_centres{{{0.2F, 0.35F}, {0.7F, 0.85F}}};

struct Pattern {
  double background;
  /// For each channel.
  std::array<double, 4> patch;
  /// The patch's side, as a fraction of the picture's shorter side.
  float side;
};

/// The first that changes the output decides. The later ones are for ops that erase small, dark or gray things.
constexpr std::array<Pattern, 6> patterns{{{0, {255, 255, 255, 255}, 1 / 24.F},
                                           {255, {0, 0, 0, 0}, 1 / 24.F},
                                           {0, {255, 255, 255, 255}, 1 / 4.F},
                                           {128, {40, 200, 40, 255}, 1 / 24.F},
                                           {128, {200, 40, 40, 255}, 1 / 24.F},
                                           {128, {40, 40, 200, 255}, 1 / 24.F}}};

/// Half the sides of a patch, as fractions of the picture's. It is at least two pixels wide.
Point half_sides(const Pattern& pattern, Size size) {
  const float half = std::max(1.0F, pattern.side * static_cast<float>(std::min(size.width, size.height)) / 2);
  return {half / static_cast<float>(size.width), half / static_cast<float>(size.height)};
}

/// The centre of pixel number `index`, in row-major order, as fractions of the sides.
Point centre_of(std::size_t index, Size size) {
  const std::size_t row = index / size.width;
  return {(static_cast<float>(index % size.width) + 0.5F) / static_cast<float>(size.width),
          (static_cast<float>(row) + 0.5F) / static_cast<float>(size.height)};
}

/// A picture of the pattern's background, with its patch at `patch` if that is given.
Image paint(PixelFormat format, Size size, const Pattern& pattern, std::optional<Point> patch) {
  const Image image(format, size);
  const Point half = half_sides(pattern, size);
  for (int plane = 0; plane < format.planes(); ++plane) {
    const Tensor target = image.tensor(plane);
    const auto channels = static_cast<std::size_t>(format.plane_channels(plane));
    std::vector<double> numbers(target.elements(), pattern.background);
    for (std::size_t i = 0; patch && i < numbers.size(); ++i) {
      const Point at = centre_of(i / channels, format.plane_size(plane, size));
      if (std::abs(at.x - patch->x) <= half.x && std::abs(at.y - patch->y) <= half.y)
        numbers[i] = pattern.patch[i % channels];
    }
    Tensor::of(format.dtype, target.shape(), numbers).copy_to(target);
  }
  return image;
}

Size size_or(const Type& type, Size fallback) { return type.size().known() ? type.size() : fallback; }

/// A stand-in for one of the op's other inputs, or for one entry of it.
Data stand_in(const Value& value, Size size) {
  const Type& type = value.type();
  if (value.node().is(Form::constant)) return value.node().operation.params.tensor("value");
  if (type.kind() == Kind::image) return paint(type.format(), size_or(type, size), {.background = 100}, {});
  if (type.kind() == Kind::region) {
    const auto width = static_cast<float>(size.width);
    const auto height = static_cast<float>(size.height);
    return Region::of({width / 4, height / 2, width / 2, 0.75F * height});
  }
  if (type.kind() != Kind::tensor) refuse("no test value of {} can be made for it", to_string(type));
  Shape shape;
  for (const std::int64_t length : type.shape()) shape.push_back(length == any_size ? 1 : length);
  // Far enough from 0 to show as a shift, if that is what the numbers mean.
  return Tensor::of(type.dtype(), shape, {8});
}

/// One op's kernel, loaded.
class Runner {
 public:
  explicit Runner(const Node& node) : node_(node) {
    island_.nodes.push_back({node.operation, {}});
    for (const Type& type : node.operation.inputs) {
      island_.nodes[0].arguments.push_back(static_cast<int>(island_.inputs.size()));
      island_.inputs.push_back({type, {}});
    }
    island_.outputs = {static_cast<int>(island_.inputs.size())};

    // Plain kernels come first, since they need no compiling.
    std::vector<const Backend*> backends = backends_in_order({});
    std::ranges::stable_partition(backends, [](const Backend* backend) { return runs_op_by_op(*backend); });
    const auto backend = std::ranges::find_if(
        backends, [&](const Backend* each) { return each->supports(node.operation).answer != Verdict::Answer::no; });
    if (backend == backends.end()) refuse("it has no kernel");
    executable_ = (*backend)->load(island_, (*backend)->compile(island_));
  }

  Image run(const Image& picture) const {
    Operation sized = node_.operation;
    const std::optional<std::size_t> tested = first_picture(sized);
    std::vector<Data> inputs;
    for (std::size_t index = 0; index < sized.inputs.size(); ++index) {
      const Data entry = index == tested ? Data(picture) : stand_in(node_.inputs[index], picture.size());
      Type& type = sized.inputs[index];
      inputs.push_back(type.is_list() ? Data(List{entry}) : entry);
      if (!type.is_list()) type = entry.type();
    }
    std::vector<Type> types = sized.inputs;
    types.push_back(infer_type(sized));
    Data output = allocate_output(types.back());
    std::any state;
    Call call{inputs, {&output, 1}, types, state};
    executable_->run(call);
    const Data& entry = output.is_list() && !output.list().empty() ? output.list()[0] : output;
    if (entry.kind() != Kind::image) refuse("it skips a test picture");
    return entry.image();
  }

 private:
  const Node& node_;
  Island island_;
  std::unique_ptr<Executable> executable_;
};

double difference(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a - b) ? std::abs(a - b) : std::numeric_limits<double>::max();
}

/// The pixels that differ by at least half the greatest difference, listed under the patch that they are nearer to.
std::array<std::vector<Point>, 2> strong_changes(const Image& first, const Image& second) {
  std::vector<double> changes = first.tensor().numbers();
  std::ranges::transform(changes, second.tensor().numbers(), changes.begin(), difference);
  const double greatest = std::ranges::max(changes);

  std::array<std::vector<Point>, 2> by_patch;
  for (std::size_t i = 0; i < changes.size() && greatest > 0; ++i) {
    if (changes[i] < greatest / 2) continue;
    const Point at = centre_of(i / first.format().plane_channels(0), first.size());
    const auto distance = [&](Point patch) { return std::hypot(at.x - patch.x, at.y - patch.y); };
    by_patch[distance(patch_centres[0]) < distance(patch_centres[1]) ? 0 : 1].push_back(at);
  }
  return by_patch;
}

/// Whether the changes touch the patch or, like the edges of a wide blur, are centred on it.
bool lie_at(std::span<const Point> changes, Point patch, Point reach) {
  if (changes.empty()) return true;
  const auto near = [&](Point at) {
    return std::abs(at.x - patch.x) <= reach.x && std::abs(at.y - patch.y) <= reach.y;
  };
  const auto [left, right] = std::ranges::minmax(changes, {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(changes, {}, &Point::y);
  return std::ranges::any_of(changes, near) || near({(left.x + right.x) / 2, (top.y + bottom.y) / 2});
}

Geometry probe_at(const Runner& runner, PixelFormat format, Size size) {
  for (const Pattern& pattern : patterns) {
    const Image first = runner.run(paint(format, size, pattern, patch_centres[0]));
    const Image second = runner.run(paint(format, size, pattern, patch_centres[1]));
    // The size of the output depends on where things are, as in a crop to the content.
    if (first.type() != second.type()) return Geometry::moved;
    const auto [at_first, at_second] = strong_changes(first, second);
    if (at_first.empty() && at_second.empty()) continue;
    // A one-sided derivative answers only beside the patch, and a downscaled picture has larger pixels.
    const Point half = half_sides(pattern, size);
    const Point half_in = centre_of(0, size);
    const Point half_out = centre_of(0, first.size());
    const Point reach{half.x + half_in.x + half_out.x, half.y + half_in.y + half_out.y};
    const bool kept = lie_at(at_first, patch_centres[0], reach) && lie_at(at_second, patch_centres[1], reach);
    return kept ? Geometry::kept : Geometry::moved;
  }
  return Geometry::unstated;
}

}

std::optional<std::size_t> first_picture(const Operation& operation) {
  const auto found = std::ranges::find(operation.inputs, Kind::image, &Type::kind);
  if (found == operation.inputs.end()) return std::nullopt;
  return found - operation.inputs.begin();
}

ProbeResult probe_geometry(const Node& node) {
  const Type& type = node.operation.inputs[first_picture(node.operation).value_or(0)];
  try {
    const Runner runner(node);
    // Both landscape and portrait, since an op may turn or pad only one of them.
    for (const Size size : {Size{128, 96}, Size{96, 128}}) {
      const Geometry found = probe_at(runner, type.format(), size_or(type, size));
      if (found != Geometry::kept) return {found, "no test picture changes its output"};
    }
    return {Geometry::kept};
  } catch (const std::exception& error) {
    return {Geometry::unstated, error.what()};
  }
}

}
