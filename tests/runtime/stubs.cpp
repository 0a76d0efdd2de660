#include "runtime/stubs.hpp"

#include <numeric>

namespace skerry::test {
namespace {

class Scripted : public Source {
 public:
  Scripted(std::function<std::optional<Frame>(int)> read, SourceInfo info)
      : read_(std::move(read)), info_(std::move(info)) {}

  SourceInfo info() const override { return info_; }
  std::optional<Frame> read() override { return read_(next_++); }

 private:
  std::function<std::optional<Frame>(int)> read_;
  SourceInfo info_;
  int next_ = 0;
};

}

Value custom(const std::vector<Value>& inputs, std::function<void(Call&)> kernel, bool stateful) {
  static int count = 0;
  const std::string name = "custom" + std::to_string(count++);
  define_op({.name = name,
             .ports = {{.max = Port::many}},
             .infer = [](const Operation& operation) { return operation.inputs[0]; },
             .stateful = stateful});
  define_kernel({name, [kernel = std::move(kernel)](const Operation&, Call& call) { kernel(call); }});
  return step(name, {inputs.begin(), inputs.end()});
}

Data number(double value) { return Tensor::of(DType::f32, {1, 1}, {value}); }
double number_in(const Data& data) { return data.empty() ? -2 : data.tensor().numbers().at(0); }

std::shared_ptr<Source> scripted(std::function<std::optional<Frame>(int)> read, SourceInfo info) {
  return std::make_shared<Scripted>(std::move(read), std::move(info));
}

std::shared_ptr<Source> counting(int count) {
  return scripted([count](int index) {
    return index < count ? std::optional(Frame{.data = number(index), .time = index / 25.0}) : std::nullopt;
  });
}

std::vector<double> drain(Stream& stream) {
  std::vector<double> numbers;
  for (const Result& result : stream) numbers.push_back(result.error ? -1 : number_in(result.outputs()[0]));
  return numbers;
}

std::vector<double> drain(Stream&& stream) { return drain(stream); }

std::vector<double> up_to(int count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

int Counter::add(int amount) {
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
  return value_ += amount;
}

int Counter::value() { return add(0); }

bool Counter::reaches(int least) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, ages, [&] { return value_ >= least; });
}

}
