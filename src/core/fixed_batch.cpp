#include "core/fixed_batch.hpp"

#include <cmath>
#include <utility>

#include "core/fail.hpp"

namespace skerry {
namespace {

constexpr std::int64_t indexed_row_length = 7;

Tensor rows_of_first_item(const Tensor& output, std::int64_t batch) {
  const std::vector<double> numbers = output.numbers();
  std::vector<double> kept;
  // An index of -1 ends the list.
  for (auto row = numbers.begin(); numbers.end() - row >= indexed_row_length && *row != -1; row += indexed_row_length) {
    if (*row < 0 || *row >= static_cast<double>(batch) || *row != std::floor(*row))
      fail("a row of an output begins with {}, which is no index into its batch of {}; export it with a batch of 1",
           *row, batch);
    if (*row == 0) kept.insert(kept.end(), row, row + indexed_row_length);
  }
  Shape shape = output.shape();
  shape[shape.size() - 2] = std::ssize(kept) / indexed_row_length;
  return kept.empty() ? Tensor(output.dtype(), shape) : Tensor::of(output.dtype(), shape, kept);
}

class FillingRequest : public Request {
 public:
  FillingRequest(std::unique_ptr<Request> request, std::int64_t size, std::span<const std::size_t> filled,
                 std::vector<bool> indexed)
      : size_(size), filled_(filled), indexed_(std::move(indexed)), request_(std::move(request)) {}

  void bind(std::span<const Tensor> inputs) override {
    inputs_.assign(inputs.begin(), inputs.end());
    items_ = inputs[filled_.front()].shape()[0];
    invariant(items_ >= 1 && items_ <= size_);
    if (items_ < size_)
      for (const std::size_t input : filled_) inputs_[input] = filled(inputs[input]);
    request_->bind(inputs_);
  }

  void run() override { request_->run(); }
  void start(std::function<void(std::exception_ptr)> done) override { request_->start(std::move(done)); }

  std::vector<Tensor> outputs() override {
    std::vector<Tensor> outputs = request_->outputs();
    inputs_.clear();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      Tensor& output = outputs[i];
      if (indexed_[i]) {
        invariant(items_ == 1);
        output = rows_of_first_item(output, size_);
        continue;
      }
      if (output.shape().empty() || output.shape()[0] != size_)
        fail("an output of shape {} does not follow its batch of {}; export it with a batch of 1",
             to_string(output.shape()), size_);
      output = output.slice(0, items_);
    }
    return outputs;
  }

 private:
  Tensor filled(const Tensor& items) const {
    Shape shape = items.shape();
    shape[0] = size_;
    Tensor whole(items.dtype(), shape, items.space());
    items.copy_to(whole.slice(0, items_));
    for (std::int64_t place = items_; place < size_; ++place) items.slice(0, 1).copy_to(whole.slice(place, 1));
    return whole;
  }

  std::int64_t size_;
  std::span<const std::size_t> filled_;
  std::vector<bool> indexed_;
  std::int64_t items_ = 0;
  std::vector<Tensor> inputs_;
  /// Last, so that a run has ended before its inputs go.
  std::unique_ptr<Request> request_;
};

class FillingNetwork : public CompiledNetwork {
 public:
  FillingNetwork(std::unique_ptr<CompiledNetwork> network, std::int64_t size, std::vector<std::size_t> filled,
                 std::vector<bool> indexed)
      : network_(std::move(network)), size_(size), filled_(std::move(filled)), indexed_(std::move(indexed)) {}

  std::unique_ptr<Request> make_request() const override {
    return std::make_unique<FillingRequest>(network_->make_request(), size_, filled_, indexed_);
  }
  bool can_start() const override { return network_->can_start(); }

 private:
  std::unique_ptr<CompiledNetwork> network_;
  std::int64_t size_;
  std::vector<std::size_t> filled_;
  std::vector<bool> indexed_;
};

}  // namespace

std::int64_t fixed_batch_of(const ModelInfo& model) {
  // The input with the most axes is the picture, if there is one.
  Shape shape;
  for (const ModelPort& input : model.inputs)
    if (input.type.shape().size() > shape.size()) shape = input.type.shape();
  const bool colours_first = shape.size() == 3 && shape[0] == 3;
  return shape.size() < 2 || shape[0] < 1 || colours_first ? 1 : shape[0];
}

bool has_indexed_rows(const Type& output, std::int64_t batch) {
  if (output.kind() != Kind::tensor) return false;
  const Shape& shape = output.shape();
  if (shape.size() == 2) return shape[0] != batch && shape[0] != 1 && shape[1] == indexed_row_length;
  return shape.size() == 4 && shape[0] == 1 && shape[1] == 1 && shape[3] == indexed_row_length;
}

FixedBatch::FixedBatch(const ModelInfo& model, std::span<const Shape> inputs)
    : size_(fixed_batch_of(model)), whole_(inputs.begin(), inputs.end()) {
  if (size_ == 1 || inputs.size() != model.inputs.size()) return;
  const auto gets_one_item = [&](std::size_t input, std::int64_t own_batch) {
    const Shape& own = model.inputs[input].type.shape();
    return !own.empty() && own.size() == inputs[input].size() && own[0] == own_batch && inputs[input][0] == 1;
  };
  bool any_fixed = false;
  for (std::size_t input = 0; input < inputs.size(); ++input) any_fixed |= gets_one_item(input, size_);
  for (std::size_t input = 0; any_fixed && input < inputs.size(); ++input) {
    if (!gets_one_item(input, size_) && !gets_one_item(input, any_size)) continue;
    whole_[input][0] = size_;
    filled_.push_back(input);
  }
  for (const ModelPort& output : model.outputs) indexed_.push_back(has_indexed_rows(output.type, size_));
}

std::unique_ptr<CompiledNetwork> FixedBatch::filling(std::unique_ptr<CompiledNetwork> network) const {
  return std::make_unique<FillingNetwork>(std::move(network), size_, filled_, indexed_);
}

}  // namespace skerry
