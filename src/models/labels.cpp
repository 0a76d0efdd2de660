#include "models/labels.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <span>
#include <sstream>

#include "core/fail.hpp"
#include "io/read_lines.hpp"
#include "models/literal.hpp"

namespace skerry {
namespace {

constexpr std::size_t most_bytes = std::size_t{64} << 20;
constexpr std::size_t most_left_out = std::size_t{1} << 16;

using Numbered = std::map<std::size_t, std::string>;

/// Takes a class's number off the front of the text.
std::optional<std::size_t> take_number(std::string_view& text) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

/// A number that is left out has an empty label. None if so many are that the numbers cannot be those of classes.
std::vector<std::string> in_their_places(const Numbered& names) {
  if (names.empty() || names.rbegin()->first >= names.size() + most_left_out) return {};
  std::vector<std::string> labels(names.rbegin()->first + 1);
  for (const auto& [number, name] : names) labels[number] = name;
  return labels;
}

struct NumberedLine {
  std::size_t number = 0;
  std::string_view name;
  /// What parts the two could not be within a label, as it is in "7 up" and "16:9".
  bool clear = false;
  /// As in "1. cat", which may count lines and not classes.
  bool ordinal = false;
};

std::string_view unquoted(std::string_view name) {
  const bool quoted = name.size() > 2 && name.front() == name.back() && (name.front() == '"' || name.front() == '\'');
  return quoted ? name.substr(1, name.size() - 2) : name;
}

std::optional<NumberedLine> numbered_line(std::string_view line) {
  const auto skip_blanks = [&] { line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size())); };
  skip_blanks();
  const std::optional<std::size_t> number = take_number(line);
  const std::string_view rest = line;
  skip_blanks();
  const bool ordinal = line.starts_with(". ") || line.starts_with(") ");
  const bool dash = line.starts_with("- ");
  if (ordinal || dash || line.find_first_of(":,;=") == 0) line.remove_prefix(1);
  skip_blanks();
  const std::string_view gap = rest.substr(0, rest.size() - line.size());
  if (!number || gap.empty() || line.empty()) return std::nullopt;
  const bool digit_next = line.front() >= '0' && line.front() <= '9';
  // "0 - 10" is a range.
  if (dash && digit_next) return std::nullopt;
  return NumberedLine{*number, unquoted(line), gap.size() > 1 || gap == "\t" || (gap != " " && !digit_next), ordinal};
}

/// Tells "0 person" from amounts, as in "1 euro" and "90 left", which repeat their units or leave wide gaps.
bool count_classes(const std::vector<NumberedLine>& lines) {
  std::set<std::string_view> names;
  for (const NumberedLine& line : lines) names.insert(line.name);
  if (!std::ranges::is_sorted(lines, {}, &NumberedLine::number) || 4 * names.size() <= 3 * lines.size()) return false;
  const bool dense = lines.back().number <= 2 * lines.size();
  if (lines.front().number > 0) return lines.front().number == 1 && lines.size() >= 3 && dense;
  const auto follows = [](const NumberedLine& a, const NumberedLine& b) { return b.number == a.number + 1; };
  return dense || std::ranges::adjacent_find(lines, follows) != lines.end();
}

/// None unless every line begins with a class's number. After a header, there must be no doubt of that.
std::vector<std::string> numbered_labels(std::span<const std::string> texts, bool after_header) {
  std::vector<NumberedLine> lines;
  Numbered names;
  for (const std::string& text : texts) {
    if (text.find_first_not_of(" \t") == std::string::npos) continue;
    const std::optional<NumberedLine> line = numbered_line(text);
    if (!line || !names.emplace(line->number, line->name).second) return {};
    lines.push_back(*line);
  }
  if (lines.empty()) return {};
  const std::size_t lowest = names.begin()->first;
  const bool clear = std::ranges::all_of(lines, &NumberedLine::clear);
  if (after_header && (!clear || lines.size() < 2)) return {};
  // Numbers that start far up, such as years or product codes, are a part of their labels.
  if (lowest > (after_header || lines.front().ordinal ? 0 : lines.size())) return {};
  return clear || count_classes(lines) ? in_their_places(names) : std::vector<std::string>();
}

/// None if the lines are the labels as they stand.
std::vector<std::string> labels_by_number(std::span<const std::string> lines) {
  if (lines.front().starts_with('{')) {
    std::string text;
    for (const std::string& line : lines) text += line + '\n';
    return labels_in_metadata(text);
  }
  const bool has_header = !numbered_line(lines.front()) && lines.front().find_first_of(",;\t") != std::string::npos;
  return numbered_labels(lines.subspan(has_header ? 1 : 0), has_header);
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
    const std::vector<std::string> numbered = labels_by_number(labels);
    return numbered.empty() ? labels : numbered;
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot read labels '{}'", path));
  }
}

}  // namespace skerry
