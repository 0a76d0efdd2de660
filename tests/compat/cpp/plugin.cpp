// A user's plugin. Later releases have built-in ops named `count` and `window`, which these must shadow.
#include <algorithm>
#include <skerry/skerry.hpp>

namespace sk = skerry;

namespace {

/// Stateful, and takes a list whole: `step` for each entry that its source has had so far.
void define_count() {
  sk::define_op({"count",
                 "A running total of entries.",
                 {sk::Port{"in", "A list.", 1, 1, true, false}},
                 {sk::Param{"step", sk::ParamKind::integer, "What one entry adds.", 1, false, {}, 1, 100}},
                 [](const sk::Operation&) { return sk::Type::tensor(sk::DType::i32, {1}); },
                 nullptr,
                 true});
  sk::define_kernel({"count", [](const sk::Operation& operation, sk::Call& call) {
                       if (!call.state.has_value()) call.state = 0;
                       int& total = std::any_cast<int&>(call.state);
                       total += static_cast<int>(call.inputs[0].list().size()) * operation.params.integer("step");
                       call.outputs[0].tensor().values<int>()[0] = total;
                     }});
}

/// Has no kernel: it lowers to a crop.
void define_window() {
  sk::define_op(
      {.name = "window",
       .doc = "A square of 8 pixels.",
       .params = {{.name = "left", .kind = sk::ParamKind::integer, .doc = "Its first column.", .fallback = 0}},
       .lower = [](const sk::Operation& operation, std::span<const sk::Value> inputs) {
         return std::optional(sk::crop(inputs[0], operation.params.integer("left"), 6, {8, 8}));
       }});
}

/// A decoder, which gives the model's first row with its box over the right half of the model's input.
void define_decoder() {
  sk::define_op({.name = "first_row",
                 .params = {{.name = "size", .kind = sk::ParamKind::size}, {.name = "score"}},
                 .infer = [](const sk::Operation&) { return sk::Type::tensor(sk::DType::f32, {sk::any_size, 6}); },
                 .sized_by_data = true});
  sk::define_kernel({.op = "first_row", .run = [](const sk::Operation& operation, sk::Call& call) {
                       const auto [width, height] = operation.params.size("size");
                       const std::vector<double> in = call.inputs[0].tensor().numbers();
                       const double score = std::max(in[4], operation.params.number("score"));
                       call.outputs[0] = sk::Tensor::of(sk::DType::f32, {1, 6},
                                                        {width / 2.0, 0, 1.0 * width, 1.0 * height, score, in[5]});
                     }});
}

}

extern "C" SKERRY_API void skerry_plugin() {
  define_count();
  define_window();
  define_decoder();
}
