// `skerry ops`: lists the ops, describes one, or writes the reference in docs/ops.md.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "commands.hpp"
#include "console.hpp"

namespace skerry::cli {
namespace {

/// A port or a parameter, in words.
struct Key {
  std::string name;
  std::string takes;
  std::string fallback;
  std::string doc;
};

std::string takes(const Port& port) {
  std::string count = "a step";
  if (port.max > 1) {
    count = port.max == Port::many ? fmt::format("{} or more steps", std::max(port.min, 1))
            : port.min == port.max ? fmt::format("{} steps", port.max)
                                   : fmt::format("{} to {} steps", std::max(port.min, 1), port.max);
  }
  return port.keyed ? count + ", or a map from names to steps" : count;
}

std::string takes(const Param& param) {
  std::string choices;
  for (const std::string& choice : param.choices) choices += (choices.empty() ? "" : ", ") + choice;
  if (!choices.empty() && param.kind != ParamKind::integer && param.kind != ParamKind::number) return choices;
  constexpr std::array kinds{"true or false", "an integer", "a number",        "text",           "integers",
                             "numbers",       "texts",      "[width, height]", "nested numbers", "a model"};
  static_assert(kinds.size() == static_cast<std::size_t>(ParamKind::model) + 1);
  std::string text = kinds[static_cast<std::size_t>(param.kind)];
  if (param.min != Param().min) text += fmt::format(" from {}", param.min);
  if (param.max != Param().max) text += fmt::format(" up to {}", param.max);
  return choices.empty() ? text : text + ", or " + choices;
}

std::vector<Key> keys_of(const Op& op) {
  std::vector<Key> keys;
  keys.reserve(op.ports.size() + op.params.size());
  for (const Port& port : op.ports) keys.push_back({port.name, takes(port), port.min > 0 ? "required" : "", port.doc});
  for (const Param& param : op.params) {
    const std::string without = param.optional ? "" : "required";
    keys.push_back({param.name, takes(param), param.fallback.given() ? to_string(param.fallback) : without, param.doc});
  }
  return keys;
}

std::string as_text(const Op& op) {
  std::string text = fmt::format("{}: {}\n", op.name, op.doc);
  if (op.stateful) text += "It keeps state for each source.\n";
  for (const Key& key : keys_of(op)) {
    const std::string fallback = key.fallback.empty()         ? "optional"
                                 : key.fallback == "required" ? key.fallback
                                                              : "default " + key.fallback;
    text += fmt::format("\n  {}: {} ({})", key.name, key.takes, fallback);
    if (!key.doc.empty()) text += "\n      " + key.doc;
  }
  return text + "\n";
}

std::string cell(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '|' ? "\\|" : std::string(1, c == '\n' ? ' ' : c);
  return escaped;
}

std::string as_markdown(const Op& op) {
  std::string text =
      fmt::format("### {}\n\n{}{}\n\n", op.name, op.doc, op.stateful ? " It keeps state for each source." : "");
  text += "| Key | Takes | Default | Meaning |\n|---|---|---|---|\n";
  for (const Key& key : keys_of(op))
    text += fmt::format("| `{}` | {} | {} | {} |\n", key.name, cell(key.takes), cell(key.fallback), cell(key.doc));
  return text;
}

std::string summary(const std::vector<const Op*>& ops) {
  std::size_t width = 0;
  for (const Op* op : ops) width = std::max(width, op->name.size());
  std::string text;
  for (const Op* op : ops) {
    const std::size_t stop = op->doc.find(". ");
    text +=
        fmt::format("{:<{}}  {}\n", op->name, width, stop == std::string::npos ? op->doc : op->doc.substr(0, stop + 1));
  }
  return text;
}

std::string reference(const std::vector<const Op*>& ops) {
  std::string text =
      "<!-- `./dev docs` writes the rest of this page from the ops' descriptions. -->\n## Every op\n\n"
      "`skerry ops NAME` prints the same for one op. Where a key takes a step, an input or a number will do too.\n\n";
  for (const Op* op : ops) text += fmt::format("[{0}](#{0}){1}\n", op->name, op == ops.back() ? "" : ",");
  for (const Op* op : ops) text += "\n" + as_markdown(*op);
  return text;
}

}

int ops(const OpsOptions& options) {
  if (!options.name.empty()) {
    const Op& op = find_op(options.name);
    if (op.internal)
      throw UsageError(
          fmt::format("'{}' is a part of other ops, and no step can use it; `skerry ops` lists those that "
                      "a step can",
                      op.name));
    print(as_text(op));
    return 0;
  }
  std::vector<const Op*> listed = all_ops();
  std::erase_if(listed, [](const Op* op) { return op->internal; });
  print(options.reference ? reference(listed) : summary(listed));
  return 0;
}

}
