#include <algorithm>

#include "core/fail.hpp"
#include "skerry/stream.hpp"

namespace skerry {

const std::vector<Data>& Result::outputs() const {
  if (error) std::rethrow_exception(error);
  return outputs_;
}

std::string Result::error_message() const {
  if (!error) return {};
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& caught) {
    return caught.what();
  } catch (...) {
    return "something that is no std::exception was thrown";
  }
}

const std::vector<std::string>& Result::names() const {
  static const std::vector<std::string> none;
  return signature_ ? signature_->names : none;
}

const std::vector<Value>& Result::values() const {
  static const std::vector<Value> none;
  return signature_ ? signature_->values : none;
}

Type Result::type(std::size_t output) const {
  return signature_ && output < signature_->types.size() ? signature_->types[output] : outputs().at(output).type();
}

const Data& Result::operator[](const Value& output) const {
  for (std::size_t index = 0; index < outputs().size() && index < signature_->values.size(); ++index)
    if (&signature_->values[index].node() == &output.node()) return outputs_[index];
  refuse("this value is not an output of the pipeline; list it among the graph's outputs");
}

const Data& Result::operator[](std::string_view name) const {
  const auto found = std::ranges::find(names(), name);
  if (found == names().end() && !error) refuse("there is no output '{}'; {}", name, suggestion(name, names()));
  return outputs()[static_cast<std::size_t>(found - names().begin())];
}

}
