#pragma once

#include <span>

#include "skerry/table.hpp"

namespace skerry::io {

inline constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

/// One line of CSV, with its line feed, in UTF-8 and quoted as RFC 4180 says. No text in it is a formula to a
/// spreadsheet.
std::string csv_line(std::span<const Table::Cell> cells);

/// The first line. Excel takes a file for UTF-8 only if it has a byte order mark.
std::string csv_header(std::span<const std::string> names, bool byte_order_mark);

}
