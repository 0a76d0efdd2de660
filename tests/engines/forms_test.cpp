// One table of every form of inference, run on each engine, in each mode, with pools of 1, 2 and 8 requests.
#include <functional>

#include "engines/models.hpp"
#include "skerry/ops/regions.hpp"
#include "skerry/ops/sampling.hpp"

namespace skerry::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

constexpr int frames = 12;
constexpr int band_width = 16;
constexpr int bands = 4;

/// Every frame and band has a gray level of its own, so an answer shows where it came from.
double level(int frame, int band) { return 20 + 50 * band + 5 * frame; }
Numbers thrice(double number) { return {number, number, number}; }

Box inside(int band) {
  const auto left = static_cast<float>(band * band_width);
  return {left + 4, 4, left + 12, 12};
}

/// The frames take turns among the formats that the reader gives.
Image picture(int frame) {
  const auto yuv = [](Color color, DType dtype) {
    PixelFormat format = PixelFormat::of(color, dtype);
    format.range = YuvRange::full;
    return format;
  };
  const std::array formats{PixelFormat::of(Color::bgr), PixelFormat::of(Color::gray), yuv(Color::nv12, DType::u8),
                           yuv(Color::i420, DType::u8), yuv(Color::i420, DType::u16)};
  const Image image(formats.at(frame % formats.size()), {bands * band_width, 16});
  const double scale = image.format().dtype == DType::u16 ? 4 : 1;
  for (int plane = 0; plane < image.format().planes(); ++plane) {
    const Tensor target = image.tensor(plane);
    const std::size_t per_row = target.elements() / target.shape()[0];
    Numbers numbers(target.elements(), 128 * scale);
    for (std::size_t i = 0; plane == 0 && i < numbers.size(); ++i)
      numbers[i] = scale * level(frame, static_cast<int>(i % per_row * bands / per_row));
    Tensor::of(target.dtype(), target.shape(), numbers).copy_to(target);
  }
  return image;
}

/// Lists of these lengths follow one another, and hold the bands in an order that differs from frame to frame.
int count(int frame) { return std::array{0, 3, 0, 0, 1, 9}.at(frame % 6); }
int band_of(int frame, int entry) { return (frame + entry) % bands; }

Data regions(int frame) {
  std::vector<Region> list;
  list.reserve(count(frame));
  for (int entry = 0; entry < count(frame); ++entry) list.push_back(Region::of(inside(band_of(frame, entry))));
  return list;
}

Data counting(int frame) { return row({1.0 * frame, 1, 2, 3}); }

/// A tensor's numbers, or those of each entry or field in turn.
Numbers flat(const Data& data) {
  if (data.kind() == Kind::tensor) return data.tensor().numbers();
  Numbers all;
  const auto append = [&](const Data& part) { std::ranges::copy(flat(part), std::back_inserter(all)); };
  if (data.is_list())
    for (const Data& entry : data.list()) append(entry);
  else
    for (const auto& field : data.record()) append(field.second);
  return all;
}

Numbers for_each_region(int frame, const std::function<Numbers(double level)>& answer) {
  Numbers all;
  for (int entry = 0; entry < count(frame); ++entry)
    std::ranges::copy(answer(level(frame, band_of(frame, entry))), std::back_inserter(all));
  return all;
}

struct Form {
  std::string name;
  std::string model;
  /// One for each of the pipeline's inputs.
  std::vector<std::function<Data(int frame)>> feeds;
  std::function<Value(const Model&, const std::vector<Value>& in)> build;
  /// Nothing for a frame that must fail.
  std::function<std::optional<Numbers>(int frame)> answer;
  int batch = 0;
};

void PrintTo(const Form& form, std::ostream* out) { *out << form.name; }

using In = const std::vector<Value>&;

Value whole(const Model& model, In in) { return infer(model, in); }
Value each_region(const Model& model, In in) { return infer_each(model, in[0], in[1]); }
Numbers region_means(int frame) { return for_each_region(frame, thrice); }
Numbers frame_mean(int frame) { return thrice((level(frame, 1) + level(frame, 2)) / 2); }
Numbers doubled(int frame) { return {2.0 * frame, 2, 4, 6}; }

std::vector<Form> image_forms() {
  return {
      {"frame", "means", {picture}, whole, frame_mean},
      {"frame_at_its_own_size", "free_means", {picture}, whole, frame_mean},
      {"frames_in_batches", "means", {picture}, whole, frame_mean, 4},
      {"constant_region",
       "means",
       {picture},
       [](const Model& model, In in) { return infer(model, in[0], inside(2)); },
       [](int frame) { return thrice(level(frame, 2)); }},
      {"computed_region",
       "means",
       {picture,
        [](int frame) {
          const Box box = inside(frame % bands);
          return Tensor::of(DType::f32, {4}, {box.x1, box.y1, box.x2, box.y2});
        }},
       [](const Model& model, In in) { return infer(model, in[0], to_regions(in[1])); },
       [](int frame) { return thrice(level(frame, frame % bands)); }},
      {"regions", "means", {picture, regions}, each_region, region_means},
      {"regions_in_batches", "means", {picture, regions}, each_region, region_means, 4},
      {"lists_of_crops_and_tensors",
       "mixed",
       {picture, regions},
       [](const Model& model, In in) {
         const Value crops = crop_each(in[0], in[1]);
         const Value means = infer_each(load_model(model_path("means"), model->options), in[0], in[1]);
         return infer_each(model, {{"shift", means}, {"left", crops}, {"right", crops}})["sum"];
       },
       [](int frame) { return for_each_region(frame, [](double level) { return thrice(2 * level); }); }},
      {"images_beside_a_constant",
       "mixed",
       {picture},
       [](const Model& model, In in) {
         return infer(model, {in[0], in[0], constant(row({100, 200, 300}))}, inside(0));
       },
       [](int frame) { return Numbers{level(frame, 0) + 100, level(frame, 0) + 200, level(frame, 0) + 300, 0, 0, 0}; }},
  };
}

std::vector<Form> tensor_forms() {
  const auto same = [](int frame) { return counting(frame).tensor().numbers(); };
  const auto three_and_five = [](int) { return Numbers{3, 5}; };
  return {
      {"tensor", "twice", {counting}, whole, doubled},
      {"tensors_in_batches", "twice", {counting}, whole, doubled, 3},
      {"one_tensor_twice",
       "add",
       {counting},
       [](const Model& model, In in) { return infer(model, {in[0], in[0]}); },
       doubled},
      {"batch_split_and_joined",
       "twice",
       {[](int frame) { return Tensor::of(DType::f32, {3, 4}, {1.0 * frame, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}); }},
       [](const Model& model, In in) { return join_batch(infer_each(model, split_batch(in[0]))); },
       [](int frame) { return Numbers{2.0 * frame, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22}; }},
      {"batch_that_would_mix", "sums_batch", {counting}, whole, same, 4},
      {"identity",
       "identity",
       {[](int frame) { return Tensor::of(DType::f32, {1, 1, 8, 16}, {1.0 * frame}); }},
       whole,
       [](int frame) { return Numbers(128, frame); }},
      {"sizes_that_change",
       "free_identity",
       {[](int frame) { return Tensor::of(DType::f32, {1, 1, 2, 1 + frame % 3}, {1.0 * frame}); }},
       whole,
       [](int frame) { return Numbers(2 + frame % 3 * 2, frame); }},
      {"size_known_after_the_run",
       "nonzero",
       {[](int frame) { return row({0, frame % 3 == 2 ? 1. : 0, 0, frame % 3 * 1.}); }},
       whole,
       [](int frame) { return std::array{Numbers{}, Numbers{0, 3}, Numbers{0, 0, 1, 3}}.at(frame % 3); }},
      {"input_that_is_the_output", "no_nodes", {counting}, whole, same},
      {"one_output_twice",
       "one_output_twice",
       {counting},
       whole,
       [](int frame) { return Numbers{-1.0 * frame, -1, -2, -3, -1.0 * frame, -1, -2, -3}; }},
      {"no_inputs", "constant", {counting}, [](const Model& model, In) { return infer(model); }, three_and_five},
      {"output_that_is_a_weight", "only_weights", {counting}, whole, three_and_five},
      {"ignored_input",
       "ignores",
       {[](int) { return row({9, 9, 9, 9}); }, counting},
       whole,
       [](int frame) { return Numbers{-1.0 * frame, -1, -2, -3}; }},
      {"weights_listed_as_inputs",
       "weights_as_inputs",
       {counting},
       whole,
       [](int frame) { return Numbers{1.0 * frame, 2, 6, 12}; }},
      {"scalar",
       "scalar",
       {[](int frame) { return Tensor::of(DType::f32, {}, {1.0 * frame}); }},
       whole,
       [](int frame) { return Numbers{-1.0 * frame}; }},
      // More runs fail than the largest pool has requests.
      {"runs_that_fail",
       "free_add",
       {counting, [](int frame) { return row(Numbers(frame < 9 ? 3 : 4, 0)); }},
       whole,
       [=](int frame) { return frame < 9 ? std::nullopt : std::optional(same(frame)); }},
  };
}

std::vector<Form> forms() {
  std::vector<Form> all = image_forms();
  std::ranges::copy(tensor_forms(), std::back_inserter(all));
  return all;
}

using Case = std::tuple<Form, std::string, RequestMode, int>;

class Forms : public testing::TestWithParam<Case> {};

TEST_P(Forms, GiveEachFrameItsOwnAnswer) {
  const auto& [form, engine, mode, requests] = GetParam();
  const Model model = load_model(
      model_path(form.model),
      {.engine = engine, .mode = mode, .requests = requests, .batch = form.batch, .input = {{"color", "rgb"}}});
  std::vector<Value> inputs;
  Feed feed;
  for (const auto& make : form.feeds) {
    inputs.push_back(input("in" + std::to_string(inputs.size())));
    std::vector<Data> data;
    data.reserve(frames);
    for (int frame = 0; frame < frames; ++frame) data.push_back(make(frame));
    feed.push_back(source_of(data));
  }
  const Pipeline pipeline = compile({inputs, {form.build(model, inputs)}}, {.backends = {"opencv"}, .threads = 3});

  // Ten bits are not exactly four times eight.
  const double tolerance = form.feeds[0](0).kind() == Kind::image ? 1.9 : 0;
  // All are kept until the end, so that a later run that wrote over an earlier answer would show.
  std::vector<Result> results;
  for (const Result& result : pipeline.stream(std::vector<Feed>{feed})) results.push_back(result);
  ASSERT_EQ(results.size(), frames);
  for (int frame = 0; frame < frames; ++frame) {
    SCOPED_TRACE("frame " + std::to_string(frame));
    if (const std::optional<Numbers> answer = form.answer(frame))
      EXPECT_THAT(flat(results[frame].outputs().at(0)), Pointwise(DoubleNear(tolerance), *answer));
    else
      EXPECT_THAT(error_of([&] { results[frame].outputs(); }),
                  AllOf(testing::Ne("no error"), Not(HasSubstr(".cpp")), Not(HasSubstr(".h:"))));
  }
}

std::string case_name(const testing::TestParamInfo<Case>& info) {
  const auto& [form, engine, mode, requests] = info.param;
  return form.name + "_" + engine + (mode == RequestMode::sync ? "_sync_" : "_async_") + std::to_string(requests);
}

INSTANTIATE_TEST_SUITE_P(Table, Forms,
                         testing::Combine(testing::ValuesIn(forms()), testing::ValuesIn(engines_built()),
                                          testing::Values(RequestMode::sync, RequestMode::async),
                                          testing::Values(1, 2, 8)),
                         case_name);

}  // namespace
}  // namespace skerry::test
