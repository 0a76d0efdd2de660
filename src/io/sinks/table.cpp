#include "skerry/table.hpp"

#include "io/sinks/table_rows.hpp"

namespace skerry {

struct Table::Impl {
  io::TableRows maker{io::TableRows::Options()};
  std::vector<io::Row> rows;
};

Table::Table() : impl_(std::make_unique<Impl>()) {}
Table::Table(Table&& other) noexcept = default;
Table& Table::operator=(Table&& other) noexcept = default;
Table::~Table() = default;

void Table::add(const Result& result) {
  for (io::Row& row : impl_->maker.rows_of(result)) impl_->rows.push_back(std::move(row));
}

std::vector<Table::Column> Table::columns() const {
  // In a copy, so that a later result can still fix the columns.
  io::TableRows maker = impl_->maker;
  const std::vector<io::Row> waiting = maker.waiting_rows();
  std::vector<Column> columns;
  for (const std::string& name : maker.columns()) {
    Column column{name};
    for (const io::Row& row : impl_->rows) column.cells.push_back(row[columns.size()]);
    for (const io::Row& row : waiting) column.cells.push_back(row[columns.size()]);
    columns.push_back(std::move(column));
  }
  return columns;
}

}
