#pragma once

#include <optional>

#include "core/temporary_folder.hpp"
#include "skerry/quantize.hpp"

namespace skerry::quantizing {

/// Runs NNCF, which exists only for Python, in a process of its own.
class Converter {
 public:
  /// How many ways it has to quantise a model. The later ones keep more in float; see ATTEMPTS in convert.py.
  static constexpr int attempts = 4;
  static constexpr int all_int8_attempts = 2;

  /// Throws if the Python lacks NNCF.
  explicit Converter(const QuantizeOptions& options);

  /// From IR to IR. Gives NNCF's reason if it fails.
  std::optional<std::string> convert(const std::string& source, const std::string& samples, const std::string& target,
                                     int attempt) const;

 private:
  /// Gives the last line that it printed if it fails.
  std::optional<std::string> run_python(std::vector<std::string> arguments) const;

  const QuantizeOptions& options_;
  std::string python_;
  TemporaryFolder folder_;
};

}
