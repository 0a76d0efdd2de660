// The choice of a format for results, and the two that hold any output: JSON Lines and CSV.
#include "io/sinks/result_format.hpp"

#include <cmath>
#include <mutex>

#include "io/paths.hpp"
#include "io/sinks/csv.hpp"

namespace skerry::io {
namespace {

class JsonLines : public ResultFormat {
 public:
  explicit JsonLines(std::vector<std::string> omit) : omit_(std::move(omit)) {}

  std::string text_of(const Result& result, const Remarks& remarks) override {
    return json_line(result, omit_, remarks);
  }

 private:
  std::vector<std::string> omit_;
};

class Csv : public ResultFormat {
 public:
  Csv(TableRows::Options options, bool byte_order_mark)
      : table_(std::move(options)), byte_order_mark_(byte_order_mark) {}

  std::string text_of(const Result& result, const Remarks& remarks) override {
    return lines_of([&] { return table_.rows_of(result, remarks); });
  }
  void observe(const Result& result, const Remarks& /*remarks*/) override {
    const std::scoped_lock lock(mutex_);
    table_.fix_columns(result);
  }
  std::string last_text() override {
    return lines_of([&] { return table_.waiting_rows(); });
  }
  std::string head() const override {
    const std::scoped_lock lock(mutex_);
    return csv_header(table_.columns(), byte_order_mark_);
  }

 private:
  template <class MakeRows>
  std::string lines_of(const MakeRows& make_rows) {
    std::unique_lock lock(mutex_);
    const std::vector<Row> rows = make_rows();
    lock.unlock();
    std::string text;
    for (const Row& row : rows) text += csv_line(row);
    return text;
  }

  mutable std::mutex mutex_;
  TableRows table_;
  bool byte_order_mark_;
};

}

Format format_for(const std::string& path, const std::string& chosen) {
  if (chosen.empty()) return extension_of(path) == ".csv" ? Format::csv : Format::jsonl;
  // In the order of `Format`.
  const std::vector<std::string> names{"jsonl", "csv", "csv-bom", "coco", "mot"};
  const auto found = std::ranges::find(names, chosen);
  if (found == names.end()) refuse("the results have no format '{}'; {}", chosen, suggestion(chosen, names));
  return static_cast<Format>(found - names.begin());
}

std::shared_ptr<ResultFormat> result_format(Format format, TableRows::Options options) {
  if (format == Format::jsonl) return std::make_shared<JsonLines>(std::move(options.omit));
  if (format == Format::coco) return coco_format(std::move(options.omit));
  if (format == Format::mot) return mot_format(std::move(options.omit));
  return std::make_shared<Csv>(std::move(options), format == Format::csv_bom);
}

std::size_t output_to_score(const Result& result, std::span<const std::string> omit) {
  std::vector<std::string> outputs;
  for (const std::size_t place : shown_outputs(result, omit))
    if (result.type(place).kind() == Kind::region) outputs.push_back(result.names()[place]);
  if (outputs.empty()) refuse("this format holds regions, and no output in the results has any; add one that does");
  if (outputs.size() > 1)
    refuse("this format holds one output's regions, and {} have some; leave the others out with --omit, or `omit`",
           listed(outputs));
  return place_of(result, outputs[0]);
}

std::vector<const Region*> regions_to_score(const Data& output) {
  std::vector<const Region*> regions;
  for (const Data& entry : entries_of(output)) {
    if (entry.empty()) continue;
    const Box box = entry.region().box();
    if (std::isfinite(box.width()) && std::isfinite(box.height())) regions.push_back(&entry.region());
  }
  return regions;
}

float score_of(const Region& region) { return region.score && std::isfinite(*region.score) ? *region.score : 1; }

}
