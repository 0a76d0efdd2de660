#include "io/sinks/csv.hpp"

#include "io/sinks/result_json.hpp"

namespace skerry::io {
namespace {

void append_text(std::string& line, const std::string& given) {
  std::string text = valid_utf8(given);
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, 1, '\'');
  // Some spreadsheets also split at semicolons and tabs, and what follows one could be a formula.
  if (text.find_first_of("\",;\t\r\n") == std::string::npos) {
    line += text;
    return;
  }
  line += '"';
  for (const char c : text) line.append(c == '"' ? 2 : 1, c);
  line += '"';
}

}

std::string csv_line(std::span<const Table::Cell> cells) {
  std::string line;
  for (const Table::Cell& cell : cells) {
    if (&cell != cells.data()) line += ',';
    if (const auto* text = std::get_if<std::string>(&cell)) {
      append_text(line, *text);
    } else if (cell != Table::Cell()) {
      line += json_of(cell);
    }
  }
  return line + '\n';
}

std::string csv_header(std::span<const std::string> names, bool byte_order_mark) {
  return std::string(byte_order_mark ? utf8_mark : "") + csv_line(std::vector<Table::Cell>(names.begin(), names.end()));
}

}
