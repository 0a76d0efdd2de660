// Comparing and quantising. Both give their reports as JSON.
#include "binding.hpp"
#include "skerry/quantize.hpp"

namespace skerry::python {
namespace {

using Sources = std::vector<std::vector<SourceSpec>>;

/// Lets Ctrl-C through. Python's exception stays set while this one unwinds the library.
struct Interrupted {};

void check_signals(const JobStats& /*stats*/) {
  const Callback scope;
  if (PyErr_CheckSignals() != 0) throw Interrupted();
}

template <class Options, class Work>
std::string report_of(Options options, const Work& work) {
  options.progress = check_signals;
  try {
    return unlocked([&] { return work(options).json(); });
  } catch (const Interrupted&) {
    throw nb::python_error();
  }
}

std::string compare_on_feeds(const Pipeline& first, const Sources& feeds, const Pipeline& other,
                             const Sources& other_feeds, float score, const std::vector<std::string>& omit) {
  return report_of(CompareOptions{.score = score, .omit = omit, .note = add_note}, [&](const CompareOptions& options) {
    return compare_pipelines(first, feeds_of(feeds), other, feeds_of(other_feeds), options);
  });
}

std::string quantize_file(const std::string& path, const Sources& feeds, const std::string& folder,
                          const std::vector<std::string>& settings, const std::string& precision, int threads,
                          double agreement, double speedup, float score, const std::string& python) {
  const QuantizeOptions wanted{.file = {settings, precision},
                               .compile = {.threads = threads},
                               .agreement = agreement,
                               .speedup = speedup,
                               .score = score,
                               .python = python};
  return report_of(wanted,
                   [&](const QuantizeOptions& options) { return quantize(path, feeds_of(feeds), folder, options); });
}

}  // namespace

void bind_compare(nb::module_& module) {
  module.def("compare", &compare_on_feeds);
  module.def("quantize", &quantize_file);
}

}  // namespace skerry::python
