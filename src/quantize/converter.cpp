#include "quantize/converter.hpp"

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "core/fail.hpp"
#include "platform/child_process.hpp"

namespace skerry::quantizing {
namespace {

constexpr std::string_view script =
#include "convert.inc"
    ;

constexpr const char* cure =
    "run `pip install 'skerry[quantize]'`, or `./dev quantize` in a checkout, or set SKERRY_PYTHON to a Python that "
    "has nncf and openvino";

std::string python_of(const QuantizeOptions& options) {
  if (!options.python.empty()) return options.python;
  const char* chosen = std::getenv("SKERRY_PYTHON");
  return chosen != nullptr && *chosen != '\0' ? chosen : "python3";
}

}

Converter::Converter(const QuantizeOptions& options) : options_(options), python_(python_of(options)) {
  folder_.write("convert.py", script);
  // Importing them would take seconds.
  const std::string check = folder_.write(
      "check.py", "import importlib.util as u, sys\nsys.exit(not (u.find_spec('nncf') and u.find_spec('openvino')))\n");
  if (run_python({check})) fail("quantize needs NNCF, which '{}' lacks; {}", python_, cure);
}

std::optional<std::string> Converter::convert(const std::string& source, const std::string& samples,
                                              const std::string& target, int attempt) const {
  return run_python({folder_ / "convert.py", source, samples, target, std::to_string(attempt)});
}

std::optional<std::string> Converter::run_python(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), python_);
  const auto while_running = [&] {
    if (options_.progress) options_.progress({});
  };
  const ChildOutcome outcome = run_child(
      std::move(arguments), {.output = "/dev/null", .errors = folder_ / "log", .while_running = while_running});
  if (outcome.start_error != 0)
    fail("quantize needs Python, and cannot start '{}': {}; {}", python_, std::strerror(outcome.start_error), cure);
  // In a process that ignores SIGCHLD, only the missing file shows a failure.
  if (outcome.succeeded()) return std::nullopt;
  if (outcome.signal != 0) return fmt::format("it was ended by signal {}", outcome.signal);
  std::string last = "it gave no reason";
  std::ifstream log(folder_ / "log");
  for (std::string line; std::getline(log, line);)
    if (!line.empty()) last = line;
  return last;
}

}
