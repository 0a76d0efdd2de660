// A whole backend. It compiles any island of pointwise ops on one 8-bit image to a table of 256 bytes for each output.
#include <algorithm>
#include <cmath>
#include <map>
#include <skerry/backend.hpp>

namespace sk = skerry;

namespace {

constexpr int levels = 256;

/// What each op does to one level, given its other operand.
const std::map<std::string, double (*)(double, double)> formulas{
    {"add", [](double level, double number) { return level + number; }},
    {"subtract", [](double level, double number) { return level - number; }},
    {"multiply", [](double level, double number) { return level * number; }},
    {"bitwise_not", [](double level, double /*none*/) { return 255 - level; }},
};

bool is_bytes(const sk::Type& type) {
  return type.kind() == sk::Kind::image && type.dtype() == sk::DType::u8 && !type.format().planar();
}

/// The first input that a value of the island comes from.
int root_of(const sk::Island& island, int value) {
  const int inputs = static_cast<int>(island.inputs.size());
  while (value >= inputs) value = island.nodes[value - inputs].arguments[0];
  return value;
}

class Lookup : public sk::Executable {
 public:
  Lookup(const sk::Island& island, sk::Bytes tables) : island_(island), tables_(std::move(tables)) {}

  void run(sk::Call& call) const override {
    for (std::size_t index = 0; index < call.outputs.size(); ++index) {
      const sk::Image& in = call.inputs[root_of(island_, island_.outputs[index])].image();
      const std::byte* table = &tables_[index * levels];
      for (int y = 0; y < in.height(); ++y)
        std::transform(in.row(y), in.row(y) + (in.width() * in.format().channels),
                       call.outputs[index].image().row<std::byte>(y), [&](std::uint8_t level) { return table[level]; });
    }
  }

 private:
  const sk::Island& island_;
  sk::Bytes tables_;
};

class LookupBackend : public sk::Backend {
 public:
  std::string name() const override { return "lookup"; }

  sk::Verdict supports(const sk::Operation& operation) const override {
    if (!formulas.contains(operation.op->name)) return sk::Verdict::no("it has no formula for this op");
    if (!is_bytes(operation.inputs[0]) || !is_bytes(operation.output))
      return sk::Verdict::no("it takes 8-bit images only");
    for (const sk::Type& other : std::span(operation.inputs).subspan(1))
      if (other.kind() != sk::Kind::tensor || !other.shape().empty()) return sk::Verdict::no("it takes one image only");
    return sk::Verdict::yes();
  }

  sk::Bytes compile(const sk::Island& island) const override {
    sk::Bytes tables(island.outputs.size() * levels);
    for (int level = 0; level < levels; ++level) {
      std::vector<double> values;
      values.reserve(island.inputs.size() + island.nodes.size());
      for (const auto& [type, constant] : island.inputs) {
        if (!is_bytes(type) && constant.empty())
          throw sk::UsageError("`lookup` needs constant numbers; pin the step elsewhere");
        values.push_back(is_bytes(type) ? level : constant.tensor().numbers()[0]);
      }
      for (const auto& [operation, arguments] : island.nodes) {
        const double scale = operation.params.has("scale") ? operation.params.number("scale") : 1;
        const double exact =
            formulas.at(operation.op->name)(values[arguments.front()], values[arguments.back()] * scale);
        values.push_back(std::clamp(std::nearbyint(exact), 0.0, 255.0));
      }
      for (std::size_t index = 0; index < island.outputs.size(); ++index)
        tables[(index * levels) + level] = static_cast<std::byte>(values[island.outputs[index]]);
    }
    return tables;
  }

  std::unique_ptr<sk::Executable> load(const sk::Island& island, const sk::Bytes& code) const override {
    return std::make_unique<Lookup>(island, code);
  }
};

}

extern "C" SKERRY_API void skerry_plugin() { sk::define_backend(std::make_shared<LookupBackend>()); }
