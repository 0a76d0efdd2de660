#include "models/labels.hpp"

#include <charconv>
#include <set>
#include <sstream>

#include "core/fail.hpp"
#include "io/read_lines.hpp"
#include "models/literal.hpp"

namespace skerry {
namespace {

constexpr std::size_t most_bytes = std::size_t{64} << 20;
constexpr std::size_t most_classes = std::size_t{1} << 22;

using Numbered = std::map<std::size_t, std::string>;

/// Takes a class's number off the front of the text.
std::optional<std::size_t> take_number(std::string_view& text) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || number >= most_classes) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

/// A number that is left out has an empty label.
std::vector<std::string> in_their_places(const Numbered& names) {
  std::vector<std::string> labels(names.empty() ? 0 : names.rbegin()->first + 1);
  for (const auto& [number, name] : names) labels[number] = name;
  return labels;
}

struct NumberedLine {
  std::size_t number = 0;
  std::string_view name;
  /// What parts the two could not be within a label, as it is in "7 up" and "16:9".
  bool clear = false;
};

std::optional<NumberedLine> numbered_line(std::string_view line) {
  const auto skip_blanks = [&] { line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size())); };
  skip_blanks();
  const std::optional<std::size_t> number = take_number(line);
  const std::string_view rest = line;
  skip_blanks();
  if (line.starts_with(':') || line.starts_with(',')) line.remove_prefix(1);
  skip_blanks();
  const std::string_view gap = rest.substr(0, rest.size() - line.size());
  if (!number || gap.empty() || line.empty()) return std::nullopt;
  const bool digit_next = line.front() >= '0' && line.front() <= '9';
  return NumberedLine{*number, line, gap.size() > 1 || gap == "\t" || (gap != " " && !digit_next)};
}

/// Nothing unless every line begins with a number of its own, counted from 0 or 1.
std::optional<Numbered> numbered_labels(const std::vector<std::string>& lines) {
  Numbered names;
  std::set<std::string_view> distinct;
  bool clear = true;
  bool ascending = true;
  for (const std::string& text : lines) {
    if (text.empty()) continue;
    const std::optional<NumberedLine> line = numbered_line(text);
    if (!line || !names.emplace(line->number, line->name).second) return std::nullopt;
    distinct.insert(line->name);
    clear = clear && line->clear;
    ascending = ascending && line->number == names.rbegin()->first;
  }
  if (names.empty() || names.begin()->first > 1) return std::nullopt;
  if (clear) return names;
  // Amounts, as in "1 euro" and "5 euros", repeat their units and soon leave wide gaps.
  const bool counts_classes =
      names.begin()->first == 0 || (names.size() >= 3 && names.rbegin()->first <= 2 * names.size());
  return ascending && counts_classes && 4 * distinct.size() > 3 * names.size() ? std::optional(names) : std::nullopt;
}

}  // namespace

std::vector<std::string> labels_in_metadata(const std::string& names) {
  const std::optional<pipeline_file::Item> entries = parse_literal(names);
  if (!entries) return {};
  Numbered labels;
  for (const pipeline_file::Item& entry : entries->items) {
    std::string_view key = entry.key;
    const std::optional<std::size_t> number = entries->is_map() ? take_number(key) : labels.size();
    if (!entry.is_scalar() || !number || !key.empty()) return {};
    labels[*number] = entry.text;
  }
  return in_their_places(labels);
}

Model with_own_labels(Model model) {
  const std::map<std::string, std::string>& metadata = model->info.metadata;
  if (!model->options.labels.empty() || !(metadata.contains("names") || metadata.contains("character"))) return model;
  const auto labelled = std::make_shared<ModelData>(*model);
  std::vector<std::string>& labels = labelled->options.labels;
  if (metadata.contains("names")) {
    labels = labels_in_metadata(metadata.at("names"));
  } else {
    // RapidOCR's recognisers keep their dictionary there, with a character on each line.
    std::istringstream lines(metadata.at("character"));
    for (std::string line; std::getline(lines, line);) labels.push_back(line.substr(0, line.find('\r')));
  }
  return labelled;
}

std::vector<std::string> read_labels(const std::string& path) {
  try {
    std::vector<std::string> labels = io::read_lines(path, most_bytes, "labels");
    if (labels.empty()) refuse("it is empty; put one label on each line");
    const std::optional<Numbered> numbered = numbered_labels(labels);
    return numbered ? in_their_places(*numbered) : labels;
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot read labels '{}'", path));
  }
}

}  // namespace skerry
