// A row for each region, class, record or other value. A cell holds one number or text:
//
//   output   index  label  x1   line  zones.door  value  extra
//   cars     0      car    10                            {"region": {"box": ..., "points": ...}}
//   passed   0      car    10   2
//   visits   0      car    10         1.5
//   count                                         1
//
// `extra` takes whatever has no column. To find the columns, a specimen of each output's type is laid out as data is.
#include "io/sinks/table_rows.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/fail.hpp"

namespace skerry::io {
namespace {

using Cell = Table::Cell;
using Columns = TableRows::Columns;

/// A larger tensor goes into `extra`.
constexpr std::size_t most_elements = 16;
/// After this many errors without a good frame, the columns are fixed without one.
constexpr std::size_t most_waiting = 1000;

constexpr std::array first_columns{"source", "frame", "time", "output", "index"};
constexpr std::array last_columns{"feed", "utc", "gap", "dropped", "error", "extra"};

bool is_reserved(std::string_view name) {
  return name == "row" || std::ranges::count(first_columns, name) + std::ranges::count(last_columns, name) > 0;
}

Data specimen_of(const Type& type) {
  switch (type.kind()) {
    case Kind::tensor: {
      const Shape shape = type.shape().known() ? type.shape() : Shape();
      return std::cmp_greater(shape.elements(), most_elements) ? Data() : Tensor::of(type.dtype(), shape, {0});
    }
    case Kind::region:
      return Region();
    case Kind::classes:
      return Classes(1);
    case Kind::object:
      return Object::of(type.name(), 0);
    case Kind::record: {
      Record record;
      for (const auto& [name, field] : type.fields()) record.emplace_back(name, specimen_of(field));
      return record;
    }
    default:
      return {};
  }
}

/// Fills one row. While `growing`, it adds the columns that it lacks instead.
class RowBuilder {
 public:
  RowBuilder(Columns& columns, bool growing) : columns_(columns), growing_(growing), row_(columns.names.size()) {}

  RowBuilder(Columns& columns, const FrameInfo& frame) : RowBuilder(columns, false) {
    put("source", cell_of(frame.source));
    put("frame", frame.frame);
    put("time", frame.time);
    put("feed", std::int64_t{frame.feed});
    if (frame.utc > 0) put("utc", iso_8601(frame.utc));
  }

  void put(const std::string& name, Cell cell) {
    if (growing_) return columns_.add(name);
    if (cell == Cell()) return;
    const auto found = columns_.places.find(name);
    if (found == columns_.places.end() || row_[found->second] != Cell()) return put_extra(name, json_of(cell));
    row_[found->second] = std::move(cell);
  }

  /// One entry of an output. Of classes it takes the one of this `rank`. `about` is the region that it belongs to.
  void put_entry(const std::string& output, const Data& entry, std::size_t rank, const Region* about) {
    if (entry.kind() == Kind::record) fields_ = &entry.record();
    if (entry.kind() == Kind::classes) {
      put_class("", entry.classes()[rank]);
      put("rank", static_cast<std::int64_t>(rank));
    }
    const Region* own = region_of(entry);
    if (about != nullptr && own == nullptr) put_place("", *about);
    if (about != nullptr && own != nullptr && !own->id && !growing_) put_of_region("", "id", cell_of(about->id));
    if (entry.kind() == Kind::region) {
      put_region("", entry);
    } else if (entry.kind() == Kind::record) {
      for (const auto& [name, field] : entry.record()) {
        if (own != nullptr && name == "region") {
          put_region("", field);
        } else {
          put_field(is_reserved(name) ? fmt::format("{}.{}", output, name) : name, field);
        }
      }
    } else if (entry.kind() != Kind::classes) {
      put_field("value", entry);
    }
  }

  Row finish() {
    if (!extra_.empty()) put("extra", extra_ + '}');
    return std::move(row_);
  }

 private:
  void put_extra(const std::string& name, const std::string& json) {
    extra_ += fmt::format("{}{}: {}", extra_.empty() ? "{" : ", ", json_of(Cell(name)), json);
  }

  /// A record's own field keeps its name, so beside a field `score` the region's is `region.score`.
  void put_of_region(const std::string& prefix, const std::string& name, Cell cell) {
    const bool taken =
        prefix.empty() && fields_ != nullptr && std::ranges::count(*fields_, name, &Record::value_type::first) > 0;
    put((taken ? "region." : prefix) + name, std::move(cell));
  }

  void put_place(const std::string& prefix, const Region& region) {
    const Box box = region.box();
    put_of_region(prefix, "id", cell_of(region.id));
    put_of_region(prefix, "x1", cell_of(box.x1));
    put_of_region(prefix, "y1", cell_of(box.y1));
    put_of_region(prefix, "x2", cell_of(box.x2));
    put_of_region(prefix, "y2", cell_of(box.y2));
  }

  void put_region(const std::string& prefix, const Data& data) {
    const Region& region = data.region();
    put_of_region(prefix, "label", cell_of(region.label));
    put_of_region(prefix, "class", cell_of(region.class_id));
    put_of_region(prefix, "score", region.score ? cell_of(*region.score) : Cell());
    put_place(prefix, region);
    put_of_region(prefix, "age", region.age ? cell_of(*region.age) : Cell());
    put_of_region(prefix, "predicted", region.predicted);
    put_of_region(prefix, "parent", cell_of(region.parent));
    if (!region.points.empty() || region.mask || !region.map.axis_aligned())
      put_extra(prefix + "region", json_of(data));
  }

  void put_class(const std::string& prefix, const ClassScore& each) {
    put(prefix + "label", cell_of(each.label));
    put(prefix + "class", std::int64_t{each.class_id});
    put(prefix + "score", cell_of(each.score));
  }

  void put_tensor(const std::string& name, const Tensor& tensor) {
    const std::size_t count = tensor.elements();
    if (count == 0) return;
    if (count == 1) return put(name, cells_of(tensor)[0]);
    const auto column = [&](std::size_t element) { return fmt::format("{}.{}", name, element); };
    const bool fits = columns_.places.contains(column(count - 1)) && count <= most_elements;
    if (!growing_ && !fits) return put_extra(name, json_of(Data(tensor)));
    std::size_t element = 0;
    for (Cell& cell : cells_of(tensor)) put(column(element++), std::move(cell));
  }

  void put_field(const std::string& name, const Data& data) {
    if (data.is_list()) return put_extra(name, json_of(data));
    switch (data.kind()) {
      case Kind::tensor:
        return put_tensor(name, data.tensor());
      case Kind::region:
        return put_region(name + '.', data);
      case Kind::object:
        return put(name, cell_of(data.object()));
      case Kind::classes:
        if (!data.classes().empty()) put_class(name + '.', data.classes()[0]);
        if (data.classes().size() > 1) put_extra(name, json_of(data));
        return;
      case Kind::record:
        for (const auto& [inner, field] : data.record()) put_field(fmt::format("{}.{}", name, inner), field);
        return;
      default:
        return;
    }
  }

  Columns& columns_;
  bool growing_;
  Row row_;
  std::string extra_;
  /// Set if the entry is a record.
  const Record* fields_ = nullptr;
};

}

void Columns::add(const std::string& name) {
  if (places.emplace(name, names.size()).second) names.push_back(name);
}

void TableRows::add_first_columns() {
  for (const char* name : first_columns) columns_.add(name);
  columns_.add("label");
}

void TableRows::add_last_columns() {
  if (options_.indexes_arrays) columns_.add("row");
  for (const char* name : last_columns) columns_.add(name);
}

void TableRows::fix_columns(const Result& result) {
  regions_.follow(result);
  if (!columns_.names.empty()) return;
  const Region region;
  add_first_columns();
  for (const std::size_t place : shown_outputs(result, options_.omit)) {
    const std::string& output = result.names()[place];
    RowBuilder(columns_, true)
        .put_entry(output, specimen_of(result.type(place)), 0, regions_.knows(output) ? &region : nullptr);
  }
  add_last_columns();
}

std::vector<Row> TableRows::waiting_rows() {
  if (columns_.names.empty()) {
    add_first_columns();
    RowBuilder(columns_, true).put_entry("", Region(), 0, nullptr);
    add_last_columns();
  }
  std::vector<Row> rows;
  for (const auto& [frame, error] : std::exchange(waiting_, {})) {
    RowBuilder row(columns_, frame);
    if (frame.gap > 0) row.put("gap", frame.gap);
    if (frame.dropped > 0) row.put("dropped", frame.dropped);
    row.put("error", cell_of(error));
    rows.push_back(row.finish());
  }
  return rows;
}

std::vector<Row> TableRows::rows_of(const Result& result, const Remarks& remarks) {
  std::string error = remarks.unsaved.outputs.empty() ? result.error_message() : remarks.unsaved.message;
  if (result.error || !error.empty() || result.gap > 0 || result.dropped > 0)
    waiting_.push_back({static_cast<const FrameInfo&>(result), std::move(error)});
  if (result.error)
    return columns_.names.empty() && waiting_.size() < most_waiting ? std::vector<Row>() : waiting_rows();

  fix_columns(result);
  std::vector<Row> rows = waiting_rows();
  std::map<std::string, std::int64_t> saved_rows(remarks.rows.begin(), remarks.rows.end());
  for (const std::size_t place : shown_outputs(result, options_.omit)) {
    const std::string& output = result.names()[place];
    const Data& data = result.outputs()[place];
    const auto saved_row = saved_rows.extract(output);
    const std::span<const Data> entries = entries_of(data);
    for (std::size_t index = 0; index < entries.size(); ++index) {
      const Data& entry = entries[index];
      if (is_blank(entry)) continue;
      const std::size_t ranks = entry.kind() == Kind::classes ? entry.classes().size() : 1;
      for (std::size_t rank = 0; rank < ranks; ++rank) {
        RowBuilder row(columns_, result);
        row.put("output", output);
        if (data.is_list()) row.put("index", static_cast<std::int64_t>(index));
        if (saved_row) row.put("row", saved_row.mapped());
        row.put_entry(output, entry, rank, regions_.find(result, place, index));
        rows.push_back(row.finish());
      }
    }
  }
  // These outputs are not shown, but their arrays need an index all the same.
  for (const auto& [output, saved_row] : saved_rows) {
    RowBuilder row(columns_, result);
    row.put("output", output);
    row.put("row", saved_row);
    rows.push_back(row.finish());
  }
  return rows;
}

}
