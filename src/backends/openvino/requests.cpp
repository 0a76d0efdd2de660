#include "backends/openvino/requests.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <sstream>
#include <utility>

#include "backends/openvino/convert.hpp"
#include "core/engines.hpp"

namespace skerry::openvino {
namespace {

/// With several streams OpenVINO hands each run to a thread of its own, which slows a small model. With one, a blocking
/// run stays on its caller. So up to this size each request has a one-stream copy of the model.
constexpr std::size_t max_bytes_to_copy = std::size_t{8} << 20;
/// This many are imported side by side at the start, when the cores are idle. The rest wait for a request's first run,
/// since a single picture may never need them.
constexpr int max_early_copies = 4;

std::exception_ptr translated(const std::exception_ptr& error) {
  try {
    if (error) guarded([&] { std::rethrow_exception(error); });
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

class OpenVinoRequest : public Request {
 public:
  /// The model is asked for by the first `bind`, so that a request that is never used costs nothing.
  explicit OpenVinoRequest(std::function<ov::CompiledModel()> model) : model_(std::move(model)) {}

  ~OpenVinoRequest() override {
    // OpenVINO's own destructor waits too, but drops the callback first.
    try {
      if (started_) request_.wait();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the callback has had this error.
    }
  }

  void bind(std::span<const Tensor> inputs) override {
    guarded([&] {
      if (!request_) create();
      for (std::size_t i = 0; i < inputs.size(); ++i) request_.set_tensor(inputs_.at(i), view_of(inputs[i]));
      for (Output& output : outputs_) {
        if (output.same_as_input) {
          const Tensor& input = inputs[*output.same_as_input];
          output.tensor = Tensor(input.dtype(), input.shape());
          input.copy_to(output.tensor);
        }
        if (!output.is_pooled()) continue;
        output.tensor = Tensor(output.type.dtype(), output.type.shape());
        request_.set_tensor(output.port, view_of(output.tensor));
      }
    });
  }

  void run() override {
    guarded([&] { request_.infer(); });
  }

  void start(std::function<void(std::exception_ptr)> done) override {
    // OpenVINO keeps a callback after calling it, so what `done` holds is let go here.
    auto held = std::make_shared<decltype(done)>(std::move(done));
    started_ = true;
    guarded([&] {
      request_.set_callback([held](const std::exception_ptr& error) { std::exchange(*held, {})(translated(error)); });
      request_.start_async();
    });
  }

  std::vector<Tensor> outputs() override {
    return guarded([&] {
      std::vector<Tensor> tensors;
      tensors.reserve(outputs_.size());
      for (Output& output : outputs_)
        tensors.push_back(output.is_pooled() || output.same_as_input ? std::exchange(output.tensor, {})
                                                                     : copy_of(request_.get_tensor(output.port)));
      return tensors;
    });
  }

 private:
  struct Output {
    ov::Output<const ov::Node> port;
    Type type;
    Tensor tensor;
    /// OpenVINO takes a buffer for an output that is an input too as the input's.
    std::optional<std::size_t> same_as_input;

    bool is_pooled() const { return !same_as_input && type.known() && type.shape().elements() > 0; }
  };

  std::optional<std::size_t> input_named_as(const ov::Output<const ov::Node>& output) const {
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      for (const std::string& name : output.get_names())
        if (inputs_[i].get_names().contains(name)) return i;
    return std::nullopt;
  }

  void create() {
    ov::CompiledModel model = model_();
    inputs_ = model.inputs();
    outputs_.clear();
    for (const auto& port : model.outputs()) outputs_.push_back({port, type_of(port), {}, input_named_as(port)});
    request_ = model.create_infer_request();
  }

  std::function<ov::CompiledModel()> model_;
  std::vector<ov::Output<const ov::Node>> inputs_;
  std::vector<Output> outputs_;
  bool started_ = false;
  ov::InferRequest request_;
};

class OpenVinoNetwork : public ExportableNetwork {
 public:
  OpenVinoNetwork(Device device, std::vector<ov::CompiledModel> models, bool copies, ov::Tensor blob)
      : device_(std::move(device)),
        model_(models.front()),
        copies_(copies),
        unused_(std::move(models)),
        blob_(std::move(blob)) {}

  std::unique_ptr<Request> make_request() const override {
    return std::make_unique<OpenVinoRequest>([this] { return copies_ ? copy() : model_; });
  }
  bool can_start() const override { return true; }
  std::string exported() const override {
    return guarded([&] {
      if (model_.get_property(ov::loaded_from_cache)) fail("it came from OpenVINO's own cache");
      return export_blob(model_);
    });
  }

 private:
  /// Importing takes a third of the time of compiling.
  ov::CompiledModel copy() const {
    std::unique_lock lock(mutex_);
    if (!unused_.empty()) {
      ov::CompiledModel model = std::move(unused_.back());
      unused_.pop_back();
      return model;
    }
    if (!blob_) blob_ = tensor_of_bytes(export_blob(model_));
    lock.unlock();
    return device_.import(blob_, 1);
  }

  Device device_;
  ov::CompiledModel model_;
  bool copies_;
  mutable std::mutex mutex_;
  mutable std::vector<ov::CompiledModel> unused_;
  mutable ov::Tensor blob_;
};

}  // namespace

std::unique_ptr<CompiledNetwork> requests_for(const Device& device, int streams, std::size_t weight_bytes,
                                              const std::function<ov::CompiledModel(int streams)>& compile,
                                              const ov::Tensor& blob) {
  return guarded([&] {
    const bool copies =
        streams > 1 && device.blocks_on_cpu() && weight_bytes <= max_bytes_to_copy && (blob || !device.has_cache());
    std::vector<std::future<ov::CompiledModel>> early(copies && blob ? std::min(streams, max_early_copies) - 1 : 0);
    for (auto& copy : early) copy = std::async(std::launch::async, [&] { return device.import(blob, 1); });
    std::vector models{compile(copies ? 1 : streams)};
    for (auto& copy : early) models.push_back(copy.get());
    return std::make_unique<OpenVinoNetwork>(device, std::move(models), copies, blob);
  });
}

std::string export_blob(ov::CompiledModel compiled) {
  std::ostringstream blob;
  compiled.export_model(blob);
  return std::move(blob).str();
}

}  // namespace skerry::openvino
