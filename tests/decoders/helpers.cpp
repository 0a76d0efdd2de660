#include "helpers.hpp"

#include "skerry/notes.hpp"
#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"

namespace skerry::test {

Tensor sparse(std::int64_t rows, std::int64_t columns, const std::map<int, std::vector<double>>& given, double rest) {
  std::vector<double> numbers(rows * columns, rest);
  for (const auto& [row, values] : given) std::ranges::copy(values, numbers.begin() + (row * columns));
  return floats({1, rows, columns}, numbers);
}

Model model_giving(const Record& outputs, const Params& input) {
  StubModel stub{.inputs = {{"image", Type::tensor(DType::f32, {1, 3, 64, 64})}}};
  std::vector<Tensor> tensors;
  for (const auto& [name, data] : outputs) {
    stub.outputs.push_back({name, data.type()});
    tensors.push_back(data.tensor());
  }
  stub.compute = [tensors](std::span<const Tensor>) { return tensors; };
  return stub_model(std::move(stub), {.labels = {"cat", "dog", "hen"}, .input = input});
}

std::vector<float> Outcome::rows() const {
  std::vector<float> numbers;
  for (const Region& region : output.regions()) {
    const Box box = region.box();
    numbers.insert(numbers.end(),
                   {box.x1, box.y1, box.x2, box.y2, *region.score, static_cast<float>(*region.class_id)});
  }
  return numbers;
}

Outcome run_on(Size frame, const std::function<Value(const Value& frame)>& build) {
  const Value in = input("frame");
  const Pipeline pipeline = compile({{in}, {build(in)}}, {.backends = {"opencv"}, .threads = 1});
  const auto notes = std::make_shared<std::string>();
  const NoteHandler before = set_note_handler([notes](const std::string& note) { *notes += note; });
  const Data output = pipeline({noise(PixelFormat::of(Color::bgr), frame)}).outputs()[0];
  set_note_handler(before);
  return {output, *notes};
}

Outcome detected(const Record& outputs, const std::string& decoder, Params params) {
  params.set("model", model_giving(outputs)).set("decoder", decoder);
  return run_on({128, 64}, [&](const Value& frame) { return step("detect", {frame}, params); });
}

}
