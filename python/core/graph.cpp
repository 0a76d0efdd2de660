// Values, ops and models, and the module itself.
#include "skerry/graph.hpp"

#include <algorithm>
#include <any>

#include "binding.hpp"
#include "skerry/backend.hpp"
#include "skerry/expr.hpp"
#include "skerry/model.hpp"
#include "skerry/ops/time.hpp"
#include "skerry/pipeline.hpp"

namespace skerry::python {
namespace {

struct LoadedModel {
  Model model;
};

ParamValue param_of(nb::handle value) {
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  if (nb::isinstance<Data>(value)) return unshared(nb::cast<Data>(value)).tensor();
  if (nb::isinstance<LoadedModel>(value)) return nb::cast<LoadedModel>(value).model;
  if (std::vector<double> numbers; nb::try_cast(value, numbers)) return numbers;
  return nb::cast<std::vector<std::string>>(value);
}

Params params_of(nb::handle given) {
  Params params;
  for (const auto& [name, value] : nb::cast<nb::dict>(given)) params.set(nb::cast<std::string>(name), param_of(value));
  return params;
}

nb::object default_of(const Param& param) {
  const auto convert = []<class T>(const T& value) -> nb::object {
    if constexpr (std::is_same_v<T, std::monostate> || std::is_same_v<T, Tensor> || std::is_same_v<T, Model>) {
      return nb::none();
    } else {
      return nb::cast(value);
    }
  };
  return std::visit(convert, param.fallback.variant());
}

/// The fields of the named tuples in _ops.py.
nb::tuple describe(const std::string& name) {
  constexpr std::array kinds{"flag",    "integer", "number", "text",   "integers",
                             "numbers", "texts",   "size",   "tensor", "model"};
  static_assert(kinds.size() == static_cast<std::size_t>(ParamKind::model) + 1);
  const Op& op = find_op(name);
  nb::list ports;
  nb::list params;
  for (const Port& port : op.ports) ports.append(nb::make_tuple(port.name, port.doc, port.min, port.max, port.keyed));
  for (const Param& param : op.params)
    params.append(nb::make_tuple(param.name, param.doc, kinds.at(static_cast<std::size_t>(param.kind)),
                                 default_of(param), !param.optional && !param.fallback.given(), param.choices));
  return nb::make_tuple(op.doc, ports, params, op.promotes);
}

/// The name under which the op is still found after a plugin has shadowed it.
std::string lasting_name(const std::string& name) try {
  return &find_op("skerry:" + name) == &find_op(name) ? "skerry:" + name : name;
} catch (const UsageError&) {
  return name;
}

LoadedModel load(const std::string& path, const nb::dict& keys) {
  ModelOptions options{.mode = static_cast<RequestMode>(nb::cast<int>(keys["mode"])),
                       .input = params_of(keys["input"])};
  const auto take = [&]<class T>(const char* key, T& member) { member = nb::cast<T>(keys[key]); };
  take("name", options.name);
  take("engine", options.engine);
  take("device", options.device);
  take("requests", options.requests);
  take("batch", options.batch);
  take("config", options.config);
  take("precision", options.precision);
  take("labels", options.labels);
  for (const auto& [input, params] : nb::cast<nb::dict>(keys["inputs"]))
    options.inputs[nb::cast<std::string>(input)] = params_of(params);
  for (const auto& [input, shape] : nb::cast<nb::dict>(keys["reshape"]))
    options.reshape[nb::cast<std::string>(input)] = Shape(nb::cast<std::vector<std::int64_t>>(shape));
  return {unlocked([&] { return load_model(path, options); })};
}

/// Python functions get packed pixels.
std::optional<Value> unpack_frames(const Operation& operation, std::span<const Value> inputs) {
  const auto planar = [](const Value& in) { return in.type().kind() == Kind::image && in.type().format().planar(); };
  if (std::ranges::none_of(inputs, planar)) return std::nullopt;
  std::vector<Argument> arguments;
  for (const Value& in : inputs) arguments.emplace_back(planar(in) ? step("convert_color", {in}, {{"to", "bgr"}}) : in);
  return step(operation.op->name, std::move(arguments), operation.params);
}

/// One op stands for all Python functions, so that they can be defined again, and freed. Its parameter says which.
void define_python_op(const std::string& name, bool stateful, bool whole_lists, nb::object type_rule,
                      nb::object kernel) {
  define_op({.name = name,
             .doc = "Calls a Python function.",
             .ports = {{.max = Port::many, .whole = whole_lists}},
             .params = {{.name = "function", .kind = ParamKind::text}},
             .infer =
                 [rule = type_rule.release()](const Operation& operation) {
                   return call_back<Type>(rule, operation.params.text("function"), operation.inputs);
                 },
             .lower = unpack_frames,
             .stateful = stateful,
             .sized_by_data = true,
             .internal = true});
  define_kernel({.op = name, .run = [stateful, run = kernel.release()](const Operation& operation, Call& call) {
                   call.outputs[0] = {};
                   if (std::ranges::any_of(call.inputs, &Data::empty)) return;
                   const Data state = stateful && call.state.has_value() ? std::any_cast<Data>(call.state) : Data();
                   auto [output, next] = call_back<std::pair<Data, Data>>(run, operation.params.text("function"),
                                                                          List(call.inputs.begin(), call.inputs.end()),
                                                                          operation.inputs, operation.output, state);
                   call.outputs[0] = std::move(output);
                   if (stateful) call.state = std::move(next);
                 }});
}

/// Never released, since an error may be raised until the very end.
nb::handle error_class;
nb::handle usage_error_class;

nb::object make_exception(const Error& error) {
  const nb::handle kind = dynamic_cast<const UsageError*>(&error) ? usage_error_class : error_class;
  nb::object exception = kind(std::string(error.what()));
  const ErrorContext& context = error.context();
  if (!context.step.empty()) exception.attr("step") = context.step;
  if (!context.file.empty()) exception.attr("file") = context.file;
  if (context.line > 0) exception.attr("line") = context.line;
  if (context.column > 0) exception.attr("column") = context.column;
  if (!context.source.empty()) exception.attr("source") = context.source;
  return exception;
}

/// In place of nanobind's own, which loses a message that is not UTF-8.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object exception = make_exception(error);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

}  // namespace

nb::object exception_for(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    return make_exception(error);
  } catch (const std::exception& error) {
    return make_exception(Error(error.what()));
  }
}

void bind_graph(nb::module_& module) {
  bind_class<LoadedModel>(module, "Model").def_prop_ro("name", [](const LoadedModel& loaded) {
    return loaded.model->options.name;
  });
  bind_class<Value>(module, "Value")
      .def_prop_ro("type", [](const Value& value) { return value.type(); })
      .def_prop_ro("name", &Value::name)
      .def_prop_ro("identity", [](const Value& value) { return reinterpret_cast<std::uintptr_t>(&value.node()); })
      .def("named", &Value::named)
      .def("on", &Value::on)
      .def("in_island", &Value::in_island);
  module.def("input", &input);
  module.def("constant", [](const Data& data) { return constant(unshared(data).tensor()); });
  module.def("step", [](const std::string& op, const std::vector<std::pair<std::string, Value>>& values,
                        const nb::dict& params) {
    std::vector<Argument> arguments;
    arguments.reserve(values.size());
    for (const auto& [port, value] : values) arguments.emplace_back(port, value);
    return step(op, std::move(arguments), params_of(params));
  });
  module.def("expr", [](const std::string& text, const std::map<std::string, Value>& values,
                        const std::vector<std::string>& imports, const std::map<std::string, std::string>& paths,
                        const std::map<std::string, LoadedModel>& models) {
    ExprOptions options{.imports = imports, .paths = paths};
    for (const auto& [name, loaded] : models) options.models.emplace(name, loaded.model);
    return unlocked([&] { return expr(text, values, options); });
  });
  module.def("feedback", &feedback<>, nb::arg().none());
  module.def("close_cycle", &close_cycle<>);
  module.def("lasting_name", &lasting_name);
  module.def("op_names", [] {
    std::vector<std::string> names;
    for (const Op* op : all_ops())
      if (!op->internal) names.push_back(op->name);
    return names;
  });
  module.def("describe", &describe);
  module.def("define_python_op", &define_python_op);
  module.def("load_model", &load);
  module.def("read_labels", &read_labels);
  module.def("load_plugin", &load_plugin);
}

}  // namespace skerry::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  namespace python = skerry::python;
  // What daemon threads hold at exit is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(python::translate);
  module.attr("version") = SKERRY_VERSION;
  module.def("raise_errors_as", [](nb::object error, nb::object usage_error) {
    python::error_class = error.release();
    python::usage_error_class = usage_error.release();
  });
  module.def("end_callbacks", &python::end_callbacks);
  module.def("call_before_exit", [](const nb::callable& function) {
    const python::Callback scope;
    function();
  });
  python::bind_data(module);
  python::bind_graph(module);
  python::bind_pipeline(module);
  python::bind_stream(module);
  python::bind_server(module);
  python::bind_table(module);
  python::bind_compare(module);
}
