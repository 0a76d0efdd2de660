// Each decoder on made-up tensors. The expected boxes are worked out from the publisher's formulas, given beside them.
#include <cmath>

#include "helpers.hpp"
#include "skerry/backend.hpp"

namespace skerry::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// 1 x rows x columns of `rest`, but for the given rows.
Tensor sparse(std::int64_t rows, std::int64_t columns, const std::map<int, std::vector<double>>& given,
              double rest = 0) {
  std::vector<double> numbers(rows * columns, rest);
  for (const auto& [row, values] : given) std::ranges::copy(values, numbers.begin() + (row * columns));
  return floats({1, rows, columns}, numbers);
}

TEST(Decoders, SsdScalesFractionsAndStopsAtANegativeImage) {
  const Tensor rows = floats({1, 1, 5, 7}, {0,  3, 0.5, 0.1, 0.2, 0.3, 0.4,  //
                                            0,  3, 0.9, 0.1, 0.2, 0.3, 0.5,  //
                                            0,  1, 0.1, 0.5, 0.5, 0.6, 0.6,  //
                                            -1, 0, 0,   0,   0,   0,   0,    //
                                            0,  1, 1,   0.5, 0.5, 0.6, 0.6});
  EXPECT_THAT(detected({30, 30}, {{"out", rows}}, {.decoder = "ssd"}, {200, 100}),
              ElementsAre(is_found({20, 20, 60, 50}, 0.9F, 3), is_found({20, 20, 60, 40}, 0.5F, 3)));
  EXPECT_EQ(detected({30, 30}, {{"out", rows}}, {.decoder = "ssd", .iou = 0.5}).size(), 1);
}

TEST(Decoders, BoxesReadsEveryElementType) {
  for (const DType dtype : {DType::f32, DType::f16, DType::u8, DType::i8, DType::i32, DType::i64})
    for (const Shape& shape : {Shape{1, 1, 6}, Shape{1, 6}})
      EXPECT_THAT(detected({64, 32}, {{"out", Tensor::of(dtype, shape, {4, 8, 20, 30, 1, 2})}}, {.decoder = "boxes"},
                           {128, 128}),
                  ElementsAre(is_found({8, 32, 40, 120}, 1, 2)))
          << to_string(dtype);
}

TEST(Decoders, BoxesTakesNoRows) {
  EXPECT_THAT(detected({8, 8}, {{"out", Tensor(DType::f32, {0, 6})}}, {.decoder = "boxes"}), IsEmpty());
}

// Rows of centre, size, objectness and classes. The score is objectness times the best class.
TEST(Decoders, Yolov5) {
  const Tensor rows = sparse(252, 8,
                             {{5, {20, 30, 10, 20, 0.8, 0.1, 0.9, 0.2}},
                              {6, {22, 30, 10, 20, 0.7, 0.1, 0.9, 0.2}},
                              {9, {50, 50, 10, 10, 0.4, 0.5, 0.1, 0.1}}});
  EXPECT_THAT(detected({64, 64}, {{"out", rows}}, {.decoder = "yolov5"}),
              ElementsAre(is_found({15, 20, 25, 40}, 0.72F, 1)));
}

// Columns of centre, size and classes. The second overlaps the first by 2/3, under the family's 0.7.
TEST(Decoders, Yolov8) {
  const Tensor columns = floats({1, 6, 4}, {20,  22,  21,  50,   //
                                            30,  30,  30,  50,   //
                                            10,  10,  10,  8,    //
                                            20,  20,  20,  8,    //
                                            0.1, NAN, 0.1, 0.2,  //
                                            0.9, 0.8, 0.7, 0.1});
  EXPECT_THAT(detected({64, 64}, {{"out", columns}}, {.decoder = "yolov8"}),
              ElementsAre(is_found({15, 20, 25, 40}, 0.9F, 1), is_found({17, 20, 27, 40}, 0.8F, 1)));
}

// Centre = (cell + values) * stride, size = exp(values) * stride. 96x64 has 12x8, 6x4 and 3x2 cells.
TEST(Decoders, Yolox) {
  const Tensor rows = sparse(126, 7,
                             {{(2 * 12) + 3, {0.5, 0.25, 0, std::log(2), 0.9, 1, 0}},
                              {96 + 6 + 4, {0, 0.5, 0, 0, 0.8, 0.2, 0.5}},
                              {120 + 3 + 1, {0.5, 0.5, 0, std::log(0.5), 0.5, 0.6, 0}}});
  EXPECT_THAT(detected({96, 64}, {{"out", rows}}, {.decoder = "yolox"}),
              ElementsAre(is_found({24, 10, 32, 26}, 0.9F, 0), is_found({56, 16, 72, 32}, 0.4F, 1),
                          is_found({32, 40, 64, 56}, 0.3F, 0)));
}

// A softmax over all logits, then the best but for the last. Boxes are centre and size, as fractions.
TEST(Decoders, Detr) {
  const Data logits = floats({1, 3, 4}, {0, std::log(6), 0, std::log(2), 0, 0, 0, 9, std::log(3), 0, 0, std::log(5)});
  const Data boxes = floats({1, 3, 4}, {0.5, 0.5, 0.2, 0.4, 0.5, 0.5, 1, 1, 0.5, 0.5, 0.2, 0.4});
  for (const Record& outputs :
       {Record{{"a", logits}, {"b", boxes}}, Record{{"pred_boxes", boxes}, {"logits", logits}}}) {
    EXPECT_THAT(detected({32, 32}, outputs, {.decoder = "detr"}, {200, 100}),
                ElementsAre(is_found({80, 30, 120, 70}, 0.6F, 1), is_found({80, 30, 120, 70}, 0.3F, 0)));
    EXPECT_THAT(detected({32, 32}, outputs, {.decoder = "detr", .agnostic = true}, {200, 100}),
                ElementsAre(is_found({80, 30, 120, 70}, 0.6F, 1)));
  }
}

// As YOLOX, with the score cls * obj, and points = (cell + values) * stride. 64x32 has 4x2 cells of 16.
TEST(Decoders, Yunet) {
  Record outputs;
  for (const int stride : {32, 16, 8}) {
    const auto head = [&](const char* name, const std::vector<double>& values) {
      const int cells = 64 * 32 / stride / stride;
      outputs.emplace_back(name + std::to_string(stride), stride == 16
                                                              ? sparse(cells, std::ssize(values), {{6, values}})
                                                              : sparse(cells, std::ssize(values), {}));
    };
    head("kps_", {0, 0, 1, 0, 0.5, 0.5, 0, 1, 3, 1});
    head("bbox_", {0.5, 0.25, std::log(2), 0});
    head("obj_", {0.8});
    head("cls_", {0.9});
  }
  const std::vector<Region> faces = detected({64, 32}, outputs, {.decoder = "yunet"});
  ASSERT_THAT(faces, ElementsAre(is_found({24, 12, 56, 28}, 0.72F)));
  EXPECT_THAT(numbers_of(faces[0].points), near({32, 16, 48, 16, 40, 24, 32, 32, 80, 32}));
}

// Anchors are cell centres, and the values are offsets and sizes in the input's pixels.
TEST(Decoders, Blazeface) {
  struct Case {
    int side, anchors, index;
    float x, y;
  };
  for (const auto [side, anchors, index, x, y] :
       {Case{128, 896, (2 * ((3 * 16) + 5)) + 1, 44, 28}, Case{128, 896, 512 + (6 * ((2 * 8) + 1)) + 5, 24, 40},
        Case{192, 2304, (10 * 48) + 7, 30, 42}}) {
    const Record outputs{{"logits", sparse(anchors, 1, {{index, {std::log(3)}}}, -200)},
                         {"boxes", sparse(anchors, 8, {{index, {1, 2, 10, 20, -3, 4, 5, 6}}})}};
    const std::vector<Region> faces = detected({side, side}, outputs, {.decoder = "blazeface", .score = 0.7499});
    ASSERT_THAT(faces, ElementsAre(is_found({x - 4, y - 8, x + 6, y + 12}, 0.75F)));
    EXPECT_THAT(numbers_of(faces[0].points), near({x - 3, y + 4, x + 5, y + 6}));
  }
}

std::string refusal(const std::string& decoder, const Shape& shape) {
  const Model model = model_giving({64, 64}, {{"out", floats(shape, {0})}});
  return error_of([&] { detect(model, input("frame", Type::image({})), {.decoder = decoder}); });
}

TEST(Decoders, AMismatchNamesBothShapes) {
  for (const char* decoder : {"ssd", "yunet", "blazeface", "yolov5", "yolov8", "yolox", "detr", "boxes"})
    EXPECT_THAT(refusal(decoder, {1, 2, 3}), AllOf(HasSubstr(decoder), HasSubstr("wants"), HasSubstr("gives 1x2x3")));
  EXPECT_THAT(refusal("yolov9", {1, 84, 84}), HasSubstr("did you mean 'yolov"));
}

TEST(Decoders, OneYoloIsNotReadAsAnother) {
  EXPECT_THAT(refusal("yolov8", {1, 252, 85}), HasSubstr("1 x (4 + classes) x candidates"));
  EXPECT_THAT(refusal("yolov8", {1, 300, 6}), HasSubstr("1x300x6"));
  EXPECT_THAT(refusal("yolov8", {1, 1, 200, 7}), HasSubstr("1x1x200x7"));
  EXPECT_THAT(refusal("yolov5", {1, 7, 84}), HasSubstr("1x7x84"));
  EXPECT_THAT(refusal("yolox", {1, 252, 85}), HasSubstr("1x252x85"));
}

TEST(Decoders, AUsersOpIsOne) {
  define_op({.name = "centres",
             .params = {{.name = "size", .kind = ParamKind::size}, {.name = "iou", .fallback = 0.1}},
             .infer = [](const Operation&) {
               return Type::record({{"boxes", floats({2, 6})}, {"points", floats({2, 1, 3})}});
             }});
  define_kernel({"centres", [](const Operation& operation, Call& call) {
                   const double x = call.inputs[0].tensor().numbers()[0] * operation.params.size("size").width;
                   call.outputs[0] =
                       Record{{"boxes", floats({2, 6}, {x - 2, 0, x + 2, 4, 0.5, 1, x - 1, 0, x + 3, 4, 0.8, 1})},
                              {"points", floats({2, 1, 3}, {0, 0, 0, x, 2, 0.25})}};
                 }});
  const std::vector<Region> found = detected({20, 10}, {{"x", floats({1}, {0.5})}}, {.decoder = "centres"}, {40, 20});
  ASSERT_THAT(found, ElementsAre(is_found({18, 0, 26, 8}, 0.8F, 1)));
  EXPECT_THAT(numbers_of(found[0].points), near({20, 4}));
  EXPECT_THAT(found[0].point_scores, ElementsAre(0.25F));
  EXPECT_THAT(refusal("split_batch", {1, 5}), HasSubstr("a decoder gives a tensor of Nx6"));
}

}
}
