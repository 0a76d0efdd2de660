// Points an error at a part of an expression.
#pragma once

#include "core/fail.hpp"
#include "core/node.hpp"

namespace skerry {

/// As in "faces.yaml:12:31", or "expr, column 31" where there is no line.
inline std::string with_column(const FilePlace& place) {
  if (place.column == 0) return place.text;
  return fmt::format("{}{}{}", place.text, place.line > 0 ? ":" : ", column ", place.column);
}

/// Blames the exception being handled on a step and, if `place` is in an expression, on that part of it.
[[noreturn]] inline void rethrow_in_step(const std::string& step, const FilePlace* place) {
  if (place == nullptr || place->column == 0) rethrow_in_step(step);
  const std::string title = step.empty() ? "" : fmt::format("step '{}': ", step);
  std::rethrow_exception(within(fmt::format("{}: {}in {}", with_column(*place), title, place->detail),
                                {.step = step, .file = place->file, .line = place->line, .column = place->column},
                                std::current_exception()));
}

}
