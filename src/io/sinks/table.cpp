#include "skerry/table.hpp"

#include "io/sinks/table_rows.hpp"

namespace skerry {

struct Table::Impl {
  void append(const std::vector<std::string>& names, std::vector<io::Row> rows) {
    if (columns.empty())
      for (const std::string& name : names) columns.push_back({name});
    for (io::Row& row : rows)
      for (std::size_t i = 0; i < row.size(); ++i) columns[i].cells.push_back(std::move(row[i]));
  }

  io::TableRows maker{io::TableRows::Options()};
  std::vector<Column> columns;
};

Table::Table() : impl_(std::make_unique<Impl>()) {}
Table::Table(Table&& other) noexcept = default;
Table& Table::operator=(Table&& other) noexcept = default;
Table::~Table() = default;

void Table::add(const Result& result) {
  if (impl_->maker.columns().empty()) impl_->columns.clear();
  impl_->append(impl_->maker.columns(), impl_->maker.rows_of(result));
}

const std::vector<Table::Column>& Table::columns() {
  if (impl_->maker.columns().empty()) {
    // A copy shows the errors so far, so that the first good result can still fix the columns.
    io::TableRows so_far = impl_->maker;
    impl_->columns.clear();
    impl_->append(so_far.columns(), so_far.waiting_rows());
  }
  return impl_->columns;
}

}
