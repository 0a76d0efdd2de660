#pragma once

#include "program.hpp"

namespace skerry::test {

struct Patch {
  Box box;
  std::array<int, 3> rgb;
};

/// For the examples of everyday jobs, with the models of make_models.py.
class JobTest : public ProgramTest {
 protected:
  /// Copies an example's files into the folder, and made-up models under the names that it gives its own.
  void bring(const std::string& example, const std::map<std::string, std::string>& models) const;
  /// Writes a black PNG with these patches.
  void paint(const std::string& name, Size size, const std::vector<Patch>& patches) const;
  /// The first frame of a picture or a `.npy`.
  Data read(const std::string& name) const;
  std::vector<Json> lines_of(const std::string& name) const { return Outcome{.out = contents(name)}.lines(); }
};

/// A JSON array of about these numbers.
inline auto is_about(const std::vector<double>& numbers, double bound) {
  return testing::ResultOf([](const Json& array) { return array.get<std::vector<double>>(); },
                           testing::Pointwise(testing::DoubleNear(bound), numbers));
}

}
