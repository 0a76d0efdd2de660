#include "support/stub_model.hpp"

#include <future>

namespace skerry::test {
namespace {

class StubRequest : public Request {
 public:
  explicit StubRequest(const StubModel& stub) : stub_(stub) {}

  void bind(std::span<const Tensor> inputs) override {
    stub_.hook(Stage::bind, this);
    inputs_.assign(inputs.begin(), inputs.end());
  }
  void run() override {
    stub_.hook(Stage::run, this);
    outputs_ = stub_.compute(inputs_);
    inputs_.clear();
  }
  void start(std::function<void(std::exception_ptr)> done) override {
    stub_.hook(Stage::start, this);
    const std::scoped_lock lock(mutex_);
    running_ = std::async(std::launch::async, [this, done = std::move(done)] {
      std::exception_ptr error;
      try {
        run();
      } catch (...) {
        error = std::current_exception();
      }
      done(error);
    });
  }
  std::vector<Tensor> outputs() override {
    stub_.hook(Stage::outputs, this);
    return std::move(outputs_);
  }

 private:
  const StubModel& stub_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::mutex mutex_;
  std::future<void> running_;
};

class CompiledStub : public CompiledNetwork {
 public:
  explicit CompiledStub(StubModel stub) : stub_(std::move(stub)) {}

  std::unique_ptr<Request> make_request() const override { return std::make_unique<StubRequest>(stub_); }
  bool can_start() const override { return true; }

 private:
  StubModel stub_;
};

class StubNetwork : public Network {
 public:
  explicit StubNetwork(StubModel stub) : stub_(std::move(stub)) {}

  std::vector<Type> output_types(std::span<const Shape> /*inputs*/) const override {
    std::vector<Type> types;
    types.reserve(stub_.outputs.size());
    for (const ModelPort& port : stub_.outputs) types.push_back(port.type);
    return types;
  }
  std::string batch_obstacle(std::span<const Shape> /*inputs*/) const override {
    return stub_.batchable ? "" : "the stub has a fixed batch";
  }
  MemorySpace input_space() const override { return stub_.input_space; }
  std::unique_ptr<CompiledNetwork> compile(const NetworkUse& /*use*/) const override {
    stub_.hook(Stage::compile, nullptr);
    return std::make_unique<CompiledStub>(stub_);
  }

 private:
  StubModel stub_;
};

}

Model stub_model(StubModel stub, ModelOptions options) {
  if (!stub.hook) stub.hook = [](Stage, const Request*) {};
  if (options.name.empty()) options.name = "stub";
  ModelInfo info{.inputs = stub.inputs, .outputs = stub.outputs};
  return std::make_shared<ModelData>(ModelData{.options = std::move(options),
                                               .engine = "stub",
                                               .info = std::move(info),
                                               .network = std::make_shared<StubNetwork>(std::move(stub))});
}

}
