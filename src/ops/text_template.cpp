#include "ops/text_template.hpp"

#include <cmath>
#include <utility>

#include "core/fail.hpp"

namespace skerry {
namespace {

constexpr std::size_t most_entries = 32;

template <class Entries, class Show>
std::string joined(const Entries& entries, std::string_view separator, const Show& show) {
  std::string text;
  for (std::size_t i = 0; i < entries.size() && i <= most_entries; ++i) {
    if (i > 0) text += separator;
    text += i < most_entries ? show(entries[i]) : "...";
  }
  return text;
}

std::string name_of(const std::string& label, std::optional<int> class_id) {
  if (!label.empty()) return label;
  return class_id ? fmt::format("class {}", *class_id) : "-";
}

}

TextTemplate::TextTemplate(std::string_view text) {
  while (!text.empty()) {
    const bool doubled = text.starts_with("{{") || text.starts_with("}}");
    std::size_t length = doubled ? 2 : 1;
    if (doubled || (text[0] != '{' && text[0] != '}')) {
      tail_ += text[0];
    } else if (text.starts_with("{}")) {
      fields_.push_back({std::exchange(tail_, {})});
      length = 2;
    } else if (text.starts_with("{:.") && text.size() > 5 && text[3] >= '0' && text[3] <= '9' &&
               (text.substr(4, 2) == "f}" || text.substr(4, 2) == "%}")) {
      fields_.push_back({std::exchange(tail_, {}), text[3] - '0', text[4] == '%'});
      length = 6;
    } else {
      refuse("'text' has a brace that starts no field; write {{}}, {{:.2f}} or {{:.0%}}, or double it for a brace");
    }
    text.remove_prefix(length);
  }
}

std::string TextTemplate::Field::number(double value) const {
  if (decimals) return fmt::format("{:.{}f}{}", percent ? 100 * value : value, *decimals, percent ? "%" : "");
  return value == std::floor(value) && std::abs(value) < 1e15 ? fmt::format("{:.0f}", value)
                                                              : fmt::format("{:g}", value);
}

std::string TextTemplate::Field::show(const Data& value) const {
  if (value.is_list()) return joined(value.list(), ", ", [&](const Data& entry) { return show(entry); });
  if (value.kind() == Kind::tensor) return joined(value.tensor().numbers(), " ", [&](double x) { return number(x); });
  // A field with decimals asks for a number, and the score is the one that these have.
  if (value.kind() == Kind::region) {
    const Region& region = value.region();
    if (!decimals) return name_of(region.label, region.class_id);
    if (region.score) return number(*region.score);
  } else if (value.kind() == Kind::classes && !value.classes().empty()) {
    const ClassScore& best = value.classes()[0];
    return decimals ? number(best.score) : name_of(best.label, best.class_id);
  }
  return "-";
}

std::string TextTemplate::filled(std::span<const Data> values) const {
  invariant(values.size() == fields_.size());
  std::string text;
  for (std::size_t i = 0; i < fields_.size(); ++i) text += fields_[i].before + fields_[i].show(values[i]);
  return text + tail_;
}

}
