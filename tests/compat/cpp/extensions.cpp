// A user's own op, type, kernel and backend. It runs last, since a kernel or a backend changes all later pipelines.
#include <algorithm>
#include <atomic>

#include "check.hpp"

namespace {

const sk::Type gray_type = sk::Type::image(sk::PixelFormat::of(sk::Color::gray));

struct Change {
  int level = 0;
  std::int64_t frame = 0;
  double time = 0;
};

std::string to_json(const Change& change) { return std::to_string(change.level); }

sk::Type change_type(const sk::Operation& operation) {
  if (!gray_type.admits(operation.inputs[0])) throw sk::UsageError("it takes gray");
  return sk::Type::object("Change");
}

/// Skips its output unless the level differs from the last frame's by more than the optional value at `least`.
void find_change(const sk::Operation& operation, sk::Call& call) {
  const int level = first_pixel(call.inputs[0]);
  const std::optional<std::size_t> port = operation.find("least");
  const double least = port ? call.inputs[*port].tensor().numbers()[0] : 0;
  const bool changed = !call.state.has_value() || std::abs(std::any_cast<int>(call.state) - level) > least;
  call.state = level;
  check(operation.ports[0] == "in" && call.types[0].size().known() && operation.params.text("unit") == "levels");
  call.outputs[0] = changed ? sk::Object::of("Change", Change{level, call.frame, call.time}, to_json) : sk::Data();
}

void use_own_op() {
  const sk::Op& op = sk::define_op({
      .name = "change",
      .doc = "The level, when it has changed.",
      .ports = {{.doc = "A gray image."}, {.name = "least", .min = 0, .max = 1, .whole = false, .keyed = false}},
      .params = {{.name = "unit", .kind = sk::ParamKind::text, .fallback = "levels", .choices = {"levels"}},
                 {.name = "spare", .kind = sk::ParamKind::numbers, .optional = true, .min = 0, .max = 1}},
      .infer = change_type,
      .stateful = true,
      .sized_by_data = false,
      .internal = false,
  });
  sk::define_kernel({.op = "change", .run = find_change});
  check(&sk::find_op("change") == &op && std::ranges::count(sk::all_ops(), &op) == 1);
  check(sk::find_op("count").doc == "A running total of entries." &&
        sk::find_op("concat").ports[0].max == sk::Port::many);
  check(std::ranges::count(sk::all_ops(), "window", &sk::Op::name) == 1);
  check(throws<sk::UsageError>([&] { sk::define_op(op); }) && throws<sk::UsageError>([] { sk::find_op("chnage"); }));

  const sk::Value frame = sk::input("frame");
  const sk::Value change = sk::step("change", {frame, {"least", 5}});
  const auto source = std::make_shared<sk::PushSource>();
  sk::Stream stream = sk::compile({{frame}, {change, sk::hold(change).named("held")}}).stream(source);
  std::string seen;
  for (const int level : {40, 42, 80}) {
    source->push(gray_image(level), level / 10.0);
    const sk::Result result = *stream.pull();
    seen += (result[change].empty() ? "-" : result[change].object().json()) + " ";
    const auto [held, index, time] = result["held"].object().get<Change>();
    check(held == (level == 80 ? 80 : 40) && index == (level == 80 ? 2 : 0) && time == held / 10.0);
  }
  check(seen == "40 - 80 ", seen);
  const sk::Image colour(sk::PixelFormat::of(sk::Color::bgr), {2, 2});
  check(throws<sk::UsageError>([&] { sk::compile({{frame}, {change}})({colour}); }));
}

/// It gives 42, so that a test can tell it from Skerry's own.
void use_own_kernel() {
  const auto fill = [](const sk::Operation&, sk::Call& call) { gray_image(42).copy_to(call.outputs[0].image()); };
  const auto supports = [](const sk::Operation& operation) {
    return operation.params.integer("size") == 7 ? sk::Verdict::yes() : sk::Verdict::no("it takes 7 only");
  };
  sk::define_kernel({"median_blur", fill, supports});
  const sk::Value frame = sk::input("frame");
  const sk::Graph graph{{frame}, {sk::median_blur(frame, {7}), sk::median_blur(frame, {9})}};
  const sk::Result result = sk::compile(graph)({gray_image(1)});
  check(first_pixel(result["output0"]) == 42 && first_pixel(result["output1"]) == 1);
  check(sk::Verdict::if_fused("alone").answer == sk::Verdict::Answer::if_fused &&
        sk::Verdict::no("why").reason == "why");
}

std::atomic<int> shifts_run = 0;

class Shift : public sk::Executable {
 public:
  explicit Shift(int by) : by_(by) {}

  void run(sk::Call& call) const override {
    const auto in = std::ranges::find(call.inputs, sk::Kind::image, &sk::Data::kind);
    gray_image(first_pixel(*in) + by_).copy_to(call.outputs[0].image());
    ++shifts_run;
  }

 private:
  int by_;
};

/// Compiles a chain of additions to a flat picture into their sum.
class ShiftBackend : public sk::Backend {
 public:
  std::string name() const override { return "shift"; }
  int island_limit() const override { return 8; }
  sk::Verdict supports(const sk::Operation& operation) const override {
    if (operation.op->name == "add" && gray_type.admits(operation.output)) return sk::Verdict::yes();
    return sk::Verdict::no("it only adds");
  }
  sk::Bytes compile(const sk::Island& island) const override {
    std::vector<double> sums;
    sums.reserve(island.inputs.size() + island.nodes.size());
    for (const auto& [type, constant] : island.inputs)
      sums.push_back(type.kind() == sk::Kind::image ? 0 : constant.tensor().numbers()[0]);
    for (const auto& [operation, arguments] : island.nodes) {
      check(operation.inputs.size() == 2);
      sums.push_back(sums[arguments[0]] + sums[arguments[1]]);
    }
    return {static_cast<std::byte>(sums[island.outputs.at(0)])};
  }
  std::unique_ptr<sk::Executable> load(const sk::Island& /*island*/, const sk::Bytes& code) const override {
    return std::make_unique<Shift>(static_cast<int>(code.at(0)));
  }
};

void use_own_backend() {
  sk::define_backend(std::make_shared<ShiftBackend>());
  const sk::Value frame = sk::input("frame");
  const sk::Value shifted = ~(frame + 3 + 4);
  check(first_pixel(sk::compile({{frame}, {shifted}}, {{"shift", "opencv"}})({gray_image(10)})[shifted]) == 238);
  check(shifts_run == 1);
}

}

void use_extensions() {
  use_own_op();
  use_own_kernel();
  use_own_backend();
}
