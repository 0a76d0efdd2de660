// Ops that let a test decide how a run goes.
#include <chrono>
#include <thread>

#include "skerry/backend.hpp"

namespace {

using namespace skerry;

void run_trouble(const Operation& operation, Call& call) {
  std::this_thread::sleep_for(std::chrono::milliseconds(operation.params.integer("sleep")));
  const int every = operation.params.integer("fail_every");
  if (every > 0 && call.frame % every == every - 1) throw Error("trouble as ordered");
  call.outputs[0] = call.inputs[0];
}

}

extern "C" SKERRY_API void skerry_plugin() {
  define_op({.name = "trouble",
             .doc = "Passes its input on, slowly or not at all.",
             .params = {{.name = "sleep", .kind = ParamKind::integer, .doc = "Milliseconds.", .fallback = 0},
                        {.name = "fail_every", .kind = ParamKind::integer, .fallback = 0}},
             .infer = [](const Operation& operation) { return operation.inputs[0]; }});
  define_kernel({.op = "trouble", .run = run_trouble});

  define_op({.name = "width", .doc = "An image's width.", .infer = [](const Operation& operation) {
               if (operation.inputs[0].kind() != Kind::image) throw UsageError("it takes an image");
               return Type::tensor(DType::i32, {});
             }});
  define_kernel({.op = "width", .run = [](const Operation&, Call& call) {
                   call.outputs[0].tensor().values<int>()[0] = call.inputs[0].image().width();
                 }});
}
