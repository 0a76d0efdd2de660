#ifdef SKERRY_ONNXRUNTIME_LIBRARY

#include "backends/onnxruntime/requests.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <utility>

#include "backends/onnxruntime/library.hpp"

namespace skerry::onnxruntime {
namespace {

/// In the order of `DType`.
constexpr std::array element_types{ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,   ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8,
                                   ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16,  ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16,
                                   ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,   ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
                                   ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                   ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE,  ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL};

DType dtype_of(ONNXTensorElementDataType type) {
  const auto* found = std::ranges::find(element_types, type);
  if (found == element_types.end())
    fail("an input or output holds ONNX's type {}, which Skerry has none for; export the model with a cast there",
         static_cast<int>(type));
  return static_cast<DType>(found - element_types.begin());
}

Tensor copy_of(const Ort::Value& value) {
  const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
  Tensor copy(dtype_of(info.GetElementType()), Shape(info.GetShape()));
  if (copy.elements() > 0) std::memcpy(copy.data(), value.GetTensorRawData(), copy.bytes());
  return copy;
}

class OnnxNetwork : public CompiledNetwork {
 public:
  OnnxNetwork(std::shared_ptr<Ort::Session> shared_session, ModelInfo model_info, bool has_threads)
      : session(std::move(shared_session)), info(std::move(model_info)), can_start_(has_threads) {
    for (const ModelPort& port : info.inputs) input_names.push_back(port.name.c_str());
    for (const ModelPort& port : info.outputs) output_names.push_back(port.name.c_str());
  }

  std::unique_ptr<Request> make_request() const override;
  bool can_start() const override { return can_start_; }

  /// With a free input, a fixed output may only be declared so. One that is an input too is never written.
  bool is_pooled(const ModelPort& output) const {
    const auto is_fixed = [](const ModelPort& port) { return port.type.known() && port.type.shape().known(); };
    return is_fixed(output) && std::ranges::all_of(info.inputs, is_fixed) &&
           std::ranges::count(info.inputs, output.name, &ModelPort::name) == 0;
  }

  Ort::Value view_of(const Tensor& tensor) const {
    const MemorySpace space = tensor.space();
    const Ort::MemoryInfo card = space.is_device()
                                     ? Ort::MemoryInfo("Cuda", OrtDeviceAllocator, space.device, OrtMemTypeDefault)
                                     : Ort::MemoryInfo(nullptr);
    return Ort::Value::CreateTensor(space.is_device() ? card : memory_, tensor.address(), tensor.bytes(),
                                    tensor.shape().begin(), tensor.shape().size(),
                                    element_types.at(static_cast<std::size_t>(tensor.dtype())));
  }

  std::shared_ptr<Ort::Session> session;
  ModelInfo info;
  std::vector<const char*> input_names;
  std::vector<const char*> output_names;

 private:
  Ort::MemoryInfo memory_ = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  bool can_start_;
};

class OnnxRequest : public Request {
 public:
  explicit OnnxRequest(const OnnxNetwork& network) : network_(network) {}

  ~OnnxRequest() override {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [&] { return started_ == 0; });
  }

  void bind(std::span<const Tensor> inputs) override {
    inputs_.clear();
    outputs_.clear();
    pooled_.clear();
    guarded([&] {
      for (const Tensor& input : inputs) inputs_.push_back(network_.view_of(input));
      for (const ModelPort& port : network_.info.outputs) {
        std::optional<Tensor>& pooled = pooled_.emplace_back();
        if (network_.is_pooled(port)) pooled.emplace(port.type.dtype(), port.type.shape());
        outputs_.push_back(pooled ? network_.view_of(*pooled) : Ort::Value(nullptr));
      }
    });
  }

  void run() override {
    guarded([&] {
      network_.session->Run(no_options_, network_.input_names.data(), inputs_.data(), inputs_.size(),
                            network_.output_names.data(), outputs_.data(), outputs_.size());
    });
  }

  void start(std::function<void(std::exception_ptr)> done) override {
    done_ = std::move(done);
    count_started(1);
    try {
      guarded([&] {
        network_.session->RunAsync(no_options_, network_.input_names.data(), inputs_.data(), inputs_.size(),
                                   network_.output_names.data(), outputs_.data(), outputs_.size(), finish, this);
      });
    } catch (...) {
      done_ = {};
      count_started(-1);
      throw;
    }
  }

  std::vector<Tensor> outputs() override {
    return guarded([&] {
      std::vector<Tensor> tensors;
      tensors.reserve(outputs_.size());
      for (std::size_t i = 0; i < outputs_.size(); ++i)
        tensors.push_back(pooled_[i] ? std::exchange(*pooled_[i], {}) : copy_of(outputs_[i]));
      return tensors;
    });
  }

 private:
  static void finish(void* request, OrtValue** /*outputs*/, std::size_t /*count*/, OrtStatus* outcome) {
    auto& self = *static_cast<OnnxRequest*>(request);
    const Ort::Status status(outcome);
    std::exchange(self.done_,
                  {})(status.IsOK() ? nullptr : std::make_exception_ptr(Error(cause_in(status.GetErrorMessage()))));
    self.count_started(-1);
  }

  void count_started(int change) {
    const std::scoped_lock lock(mutex_);
    started_ += change;
    idle_.notify_all();
  }

  const OnnxNetwork& network_;
  Ort::RunOptions no_options_{nullptr};
  std::vector<Ort::Value> inputs_;
  std::vector<Ort::Value> outputs_;
  std::vector<std::optional<Tensor>> pooled_;
  std::function<void(std::exception_ptr)> done_;
  std::mutex mutex_;
  std::condition_variable idle_;
  /// Runs whose `done` has not returned. The next may start before it does.
  int started_ = 0;
};

std::unique_ptr<Request> OnnxNetwork::make_request() const { return std::make_unique<OnnxRequest>(*this); }

}  // namespace

Type type_of(const Ort::TypeInfo& port) {
  if (port.GetONNXType() != ONNX_TYPE_TENSOR)
    fail("an input or output is a sequence or a map; export the model with tensors only");
  const Ort::ConstTensorTypeAndShapeInfo tensor = port.GetTensorTypeAndShapeInfo();
  if (!tensor.HasShape()) return {};
  Shape shape;
  for (const std::int64_t axis : tensor.GetShape()) shape.push_back(axis < 0 ? any_size : axis);
  return Type::tensor(dtype_of(tensor.GetElementType()), shape);
}

std::unique_ptr<CompiledNetwork> requests_for(std::shared_ptr<Ort::Session> session, ModelInfo info, bool can_start) {
  return std::make_unique<OnnxNetwork>(std::move(session), std::move(info), can_start);
}

}  // namespace skerry::onnxruntime

#endif
