// A table of results, as a list for each column.
#include "skerry/table.hpp"

#include <array>
#include <charconv>

#include "binding.hpp"

namespace skerry::python {
namespace {

struct ToPython {
  nb::object operator()(std::monostate /*nothing*/) const { return nb::none(); }
  /// By its shortest digits, so that a score is 0.9 here as it is in the file, and not 0.8999999761581421.
  nb::object operator()(float number) const {
    std::array<char, 32> digits{};
    double wide = number;
    std::from_chars(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr, wide);
    return nb::float_(wide);
  }
  template <class T>
  nb::object operator()(const T& value) const {
    return nb::cast(value);
  }
};

nb::dict columns_of(Table& table) {
  nb::dict columns;
  for (const Table::Column& column : table.columns()) {
    nb::list cells;
    for (const Table::Cell& cell : column.cells) cells.append(std::visit(ToPython(), cell));
    columns[nb::cast(column.name)] = cells;
  }
  return columns;
}

}  // namespace

void bind_table(nb::module_& module) {
  bind_class<Table>(module, "Table")
      .def(nb::init<>())
      .def("add", [](Table& table, const Result& result) { unlocked([&] { table.add(result); }); })
      .def("columns", &columns_of);
}

}  // namespace skerry::python
