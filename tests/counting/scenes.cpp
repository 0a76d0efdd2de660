#include "scenes.hpp"

#include "skerry/backend.hpp"

namespace skerry::test {
namespace {

class Film : public Source {
 public:
  Film(Frames frames, const Clip& clip) : frames_(std::move(frames)), clip_(clip) {}

  SourceInfo info() const override { return {.name = "film", .rate = clip_.rate, .live = clip_.live}; }
  std::optional<Frame> read() override {
    if (next_ == frames_.size()) return std::nullopt;
    const double time = clip_.start + (static_cast<double>(next_) / clip_.rate);
    return Frame{.data = frames_[next_++], .time = time};
  }

 private:
  Frames frames_;
  Clip clip_;
  std::size_t next_ = 0;
};

/// Stands for a skipped list on its way in.
const Data& nobody_looked() {
  static const Data marker = List(1);
  return marker;
}

const bool defined = [] {
  define_op({.name = "skip_marked",
             .ports = {{.whole = true}},
             .infer = [](const Operation& operation) { return operation.inputs[0]; },
             .may_skip = true});
  define_kernel({"skip_marked", [](const Operation&, Call& call) {
                   if (&call.inputs[0].list() != &nobody_looked().list()) call.outputs[0] = call.inputs[0];
                 }});
  return true;
}();

}

Region person(std::int64_t id, float x, float y, float height) {
  Region region = Region::of({x - 20, y - height, x + 20, y});
  region.id = id;
  return region;
}

Region predicted(Region region) {
  region.predicted = true;
  return region;
}

Value numbers(const Shape& shape, const std::vector<double>& values) {
  return constant(Tensor::of(DType::f64, shape, values));
}

double number_in(const Data& data) { return data.tensor().numbers().at(0); }

std::shared_ptr<Source> filmed(Frames frames, const Clip& clip) {
  return std::make_shared<Film>(std::move(frames), clip);
}

Frames run_on(const Frames& frames, const std::function<Value(const Value&)>& build, const Clip& clip) {
  Frames marked;
  for (const Data& frame : frames) marked.push_back(frame.empty() ? nobody_looked() : frame);
  const Value in = input("tracks", Type::list(Type::region()));
  Frames outputs;
  for (const Result& result :
       compile({{in}, {build(step("skip_marked", {in}))}}).stream(filmed(marked, clip), {.keep_all = true}))
    outputs.push_back(result.outputs()[0]);
  return outputs;
}

}
