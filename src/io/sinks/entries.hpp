// Reading a result's outputs entry by entry, for tables, totals and files.
#pragma once

#include <span>

#include "core/entries.hpp"
#include "skerry/table.hpp"

namespace skerry::io {

/// Whether it is skipped or has nothing in it, as a list without entries. The number 0 is something.
bool is_blank(const Data& data);

/// A record's field, or null for any other entry and a record without it.
const Data* field_of(const Data& entry, std::string_view name);

/// An entry's own region: itself, or its field `region`. Null if it has none.
const Region* region_of(const Data& entry);
/// Whether the entries of this type have one.
bool has_regions(const Type& type);

/// An output's place among the result's, or their number if there is none of that name.
std::size_t place_of(const Result& result, std::string_view output);

/// The places of the outputs that results show: those that are neither images, nor in `omit`, nor listed before.
std::vector<std::size_t> shown_outputs(const Result& result, std::span<const std::string> omit = {});

/// NaN and infinity give empty cells.
Table::Cell cell_of(float number);
std::vector<Table::Cell> cells_of(const Tensor& tensor);
/// A JSON string, number or truth as itself, and any other JSON as text.
Table::Cell cell_of(const Object& object);
/// Empty text and a missing number give empty cells.
inline Table::Cell cell_of(const std::string& text) { return text.empty() ? Table::Cell() : text; }
inline Table::Cell cell_of(std::optional<std::int64_t> number) { return number ? *number : Table::Cell(); }

}
