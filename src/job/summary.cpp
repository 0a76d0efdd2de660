#include "job/summary.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "io/sinks/csv.hpp"
#include "io/sinks/table_rows.hpp"

namespace skerry::job {
namespace {

using Cell = Table::Cell;
using Fields = std::vector<std::pair<std::string, Cell>>;

/// The numbers were mostly floats, so more digits than these would be noise.
Cell rounded(double number) { return std::isfinite(number * 1e6) ? std::round(number * 1e6) / 1e6 : Cell(); }

Fields fields_of(const std::string& output, const Group& group, const Total& total) {
  Fields fields{{"output", output}};
  for (std::size_t i = 0; i < Group::keys.size(); ++i)
    if (group.cells[i] != Cell()) fields.emplace_back(Group::keys[i], group.cells[i]);
  fields.emplace_back("count", total.count);
  for (const auto& [name, measure] : total.measures) {
    if (name == "seconds") fields.emplace_back(name, rounded(measure.sum));
    fields.emplace_back("mean_" + name, rounded(measure.mean()));
    fields.emplace_back("max_" + name, rounded(measure.max));
  }
  return fields;
}

/// In the order of the outputs. One that gave nothing has a count of 0.
std::vector<Fields> rows_of(const SourceTotals& totals) {
  std::vector<Fields> rows;
  for (const std::string& output : totals.outputs) {
    const auto found = totals.groups.find(output);
    if (found == totals.groups.end()) {
      rows.push_back({{"output", output}, {"count", std::int64_t{0}}});
      continue;
    }
    for (const auto& [group, total] : found->second) rows.push_back(fields_of(output, group, total));
  }
  return rows;
}

Fields counts_of(const SourceTotals& totals) {
  return {{"frames", totals.frames}, {"dropped", totals.dropped}, {"errors", totals.errors}};
}

std::string members_of(const Fields& fields) {
  std::string text;
  for (const auto& [name, cell] : fields)
    text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", io::json_of(Cell(name)), io::json_of(cell));
  return text;
}

}

std::string json_rows(const SourceTotals& totals) {
  std::string rows;
  for (const Fields& row : rows_of(totals))
    rows += fmt::format("{}\n    {{{}}}", rows.empty() ? "" : ",", members_of(row));
  return fmt::format("[{}\n  ]", rows);
}

void Summary::add(int feed, std::string source, SourceTotals totals) {
  const std::scoped_lock lock(mutex_);
  sources_[feed] = {std::move(source), std::move(totals)};
}

std::string Summary::json() const {
  const std::scoped_lock lock(mutex_);
  std::string sources;
  for (const auto& [feed, source] : sources_) {
    sources += fmt::format("{}\n  {{{}, {}, \"totals\": {}}}", sources.empty() ? "" : ",",
                           members_of({{"source", source.name}, {"feed", std::int64_t{feed}}}),
                           members_of(counts_of(source.totals)), json_rows(source.totals));
  }
  return fmt::format("{{\"sources\": [{}\n]}}\n", sources);
}

std::string Summary::csv(bool byte_order_mark) const {
  const std::scoped_lock lock(mutex_);
  io::TableRows::Columns columns;
  columns.add("source");
  columns.add("feed");
  columns.add("output");
  for (const char* key : Group::keys) columns.add(key);
  columns.add("count");
  std::vector<Fields> rows;
  for (const auto& [feed, source] : sources_) {
    std::vector<Fields> own = rows_of(source.totals);
    // A source that gave no frame is shown too.
    if (own.empty()) own.emplace_back();
    for (Fields& row : own) {
      for (const auto& [name, cell] : row) columns.add(name);
      row.emplace_back("source", source.name);
      row.emplace_back("feed", std::int64_t{feed});
      std::ranges::move(counts_of(source.totals), std::back_inserter(row));
      rows.push_back(std::move(row));
    }
  }
  for (const auto& [name, cell] : counts_of({})) columns.add(name);

  std::string text = io::csv_header(columns.names, byte_order_mark);
  for (const Fields& fields : rows) {
    io::Row row(columns.names.size());
    for (const auto& [name, cell] : fields) row[columns.places.at(name)] = cell;
    text += io::csv_line(row);
  }
  return text;
}

}
