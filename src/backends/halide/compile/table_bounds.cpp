#include "backends/halide/compile/table_bounds.hpp"

#include "backends/halide/load/sampling_tables.hpp"

namespace skerry::halide {

Expr table_entry(const Halide::ImageParam& table, int index) {
  // Halide does not turn a call into a load in the size of storage that it hoists.
  namespace ir = Halide::Internal;
  return ir::Load::make(table.type(), table.name(), index, {}, table.parameter(), ir::const_true(), {});
}

Columns source_columns(const NodeBuilder& node, int plane) {
  const Halide::ImageParam ranges = node.table(source_columns_table);
  return {table_entry(ranges, first_column_entry(plane)), table_entry(ranges, column_count_entry(plane))};
}

Expr near_row_line(const Halide::ImageParam& line, const Expr& row, const Expr& y) {
  const Expr middle = table_entry(line, line_start) + (table_entry(line, line_slope) * Halide::cast<double>(y));
  const auto inside = [&](const Expr& at) {
    return Halide::cast<int>(Halide::max(Halide::min(at, table_entry(line, line_last_row)), 0));
  };
  const Expr reach = table_entry(line, line_reach);
  return Halide::unsafe_promise_clamped(row, inside(Halide::ceil(middle - reach)), inside(middle + reach));
}

}  // namespace skerry::halide
