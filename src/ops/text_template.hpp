// Text with fields for values, such as "{} cars, {:.0%} full".
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "skerry/data.hpp"

namespace skerry {

class TextTemplate {
 public:
  /// Refuses a field other than `{}`, `{:.Nf}` and `{:.N%}`, and a lone brace.
  explicit TextTemplate(std::string_view text);

  std::size_t fields() const { return fields_.size(); }
  /// Takes one value for each field. A long list or tensor shows only its start.
  std::string filled(std::span<const Data> values) const;

 private:
  struct Field {
    std::string before;
    std::optional<int> decimals;
    bool percent = false;

    std::string number(double value) const;
    std::string show(const Data& value) const;
  };

  std::vector<Field> fields_;
  std::string tail_;
};

}
