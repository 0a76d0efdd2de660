// Reads an expression as a step of a file with functions and an import and, if its values are small, runs it.
#include <nlohmann/json.hpp>

#include "files.hpp"
#include "fuzz.hpp"

namespace skerry::fuzz {
namespace {

std::vector<std::string> seeds() {
  return {"m[1, ::-1] + v * 2 - -n[0] ** 2 // 3 % [1, 2, 3]",
          "m[(m > 1) & ~(m >= 4) | (n == 2)]",
          "m[[0, 1], None, ...][:, 0, [True, False, True]] @ v[:2]",
          "concat([v, n[0]], axis=0)[top_k(v, k=2).indices]",
          "where(n < 2, softmax(m, axis=0), stack(v, v))",
          "reshape(permute(m, axes=(1, 0)), shape=[-1, 2])[argmax(n, axis=1)]",
          "clip(log(tanh(sigmoid(m))), low=-1, high=1e-3) / reduce_max(floor(m), axis=1)[:, None]",
          "grid(size=[8, 4], strides=[2, 4])[arange(3)] * max(abs(v), sqrt(exp(.5)))",
          "affine(affine(v, gain=m), bias=[pi, inf, nan])",
          "both(m, y=0x10)['sum'] + previous(out, initial=0)",
          "cast(frame[1:-1, ::-1, 0] * 0.5 + (frame[1:-1, :, 1] > 9), dtype=f32) ** 2",
          "split(frame).0 ^ where(frame[..., 2] < 7, 0, 255)",
          "found[found.score > 0.5].box[2:] + count(found)",
          "detect(frame, model=net, decoder=rows, classes=[cat, 'dog'])[0]",
          "infer(frame, model=net)[0, :, 4:] + constant(file='x.npy')"};
}

void run(std::string_view input) {
  const std::string quoted = nlohmann::json(input).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  run_file(R"yaml(skerry: 1
import: [library.yaml]
inputs: [frame]
outputs: [out]
steps:
  m: {op: constant, value: [[1, 2.5, -3], [4, .nan, 6]]}
  n: {op: constant, value: [[1, 0, -3], [2, 2, 127]], dtype: i8}
  v: {expr: "cast(reduce_mean(frame), dtype=f32)"}
  found: {op: detect, in: frame, model: net, decoder: boxes}
  out:
    expr: )yaml" +
           quoted);
}

/// Puts a token or a part of a seed in the place of a few bytes.
void mutate(std::string& text, std::minstd_rand& random) {
  static const std::vector<std::string> pieces = [] {
    std::vector<std::string> all{
        "m",   "n",  "v",     "frame", "found", "0",          "-1",   "3",    "1e30",
        "[]",  ":",  "::-2",  "...",   "None",  "2147483648", "True", "m[0]", "(n > 0)",
        " @ ", "**", " // 0", "[n]",   "[0:0]", ", axis=-1",  "[0]",  ".box", "9007199254740991"};
    for (const std::string& seed : seeds()) all.push_back("(" + seed + ")");
    return all;
  }();
  text.replace(random() % (text.size() + 1), random() % 3, pieces[random() % pieces.size()]);
}

const bool added = add_target({"expression", seeds, run, mutate});

}  // namespace
}  // namespace skerry::fuzz
