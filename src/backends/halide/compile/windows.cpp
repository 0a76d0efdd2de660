#include "backends/halide/compile/windows.hpp"

#include "backends/halide/compile/instructions.hpp"
#include "backends/halide/compile/prefetch.hpp"

namespace skerry::halide {
namespace {

/// The element at i and y, moved along one axis.
using Shifted = std::function<Expr(const Expr& i, const Expr& y, int by)>;
/// Puts in memory a formula for runs of `span` elements that start anywhere in a window, and reads it back.
using KeepRuns = std::function<Shifted(const std::function<Expr(Expr i, Expr y)>& runs, int span)>;

/// Folds runs of 4 elements, of 16, and so on, and makes the window from a few of them. Offsets start at 0.
/// A sum of 21 is five runs of 4 and one element, and a sum of 50 is three runs of 16 and two elements.
std::function<Expr(Expr, Expr)> fold_line(const Shifted& single, int length, const TypeOfFold& type_of_fold,
                                          const Combine& combine, bool may_overlap, const KeepRuns& keep) {
  constexpr int radix = 4;
  // Fewer taps than this are cheaper than one more trip through memory.
  constexpr int max_taps = 9;
  std::vector<Shifted> runs{single};
  int longest = 1;
  for (; length / longest > max_taps; longest *= radix) {
    const auto longer = [&](Expr i, Expr y) {
      std::vector<Expr> parts(radix);
      for (int k = 0; k < radix; ++k)
        parts[k] = Halide::cast(type_of_fold(longest * radix), runs.back()(i, y, k * longest));
      return fold(parts, combine);
    };
    runs.push_back(keep(longer, longest * radix));
  }
  return [=](Expr i, Expr y) {
    std::vector<Expr> parts;
    int covered = 0;
    for (int level = static_cast<int>(runs.size()) - 1, span = longest; covered < length; --level, span /= radix) {
      for (; covered + span <= length; covered += span) parts.push_back(runs[level](i, y, covered));
      if (!may_overlap || covered == length) continue;
      parts.push_back(runs[level](i, y, length - span));
      covered = length;
    }
    for (Expr& part : parts) part = Halide::cast(type_of_fold(length), part);
    return fold(parts, combine);
  };
}

}  // namespace

Border border_of(const Params& params) {
  const std::string& name = params.text("border");
  if (name == "constant") return {Border::Mode::constant};
  if (name == "replicate") return {Border::Mode::replicate};
  if (name == "wrap") return {Border::Mode::wrap};
  return {name == "reflect" ? Border::Mode::reflect : Border::Mode::reflect_101};
}

Expr fold(std::vector<Expr> terms, const Combine& combine) {
  for (std::size_t step = 1; step < terms.size(); step *= 2)
    for (std::size_t k = 0; k + step < terms.size(); k += 2 * step) terms[k] = combine(terms[k], terms[k + step]);
  return terms.at(0);
}

Tap vertical_taps(Stages& stages, const Pixels& stored, const Border& border, Offsets offsets, const Expr& i,
                  const Expr& y) {
  return [=, &stages](const Expr& offset) {
    const Expr row = y + offset;
    Expr value = stored.element(i, stages.row_inside(row, y + offsets.first, y + offsets.last, stored.height, border));
    // The other rows are in the cache from the turns before.
    if (stored.memory.is_image_param() && Halide::Internal::is_const(Halide::Internal::simplify(offset), offsets.last))
      value =
          with_prefetch(stages.target(), stored.memory.image_param, i, Halide::min(row + 1, stored.height - 1), value);
    if (border.mode != Border::Mode::constant) return value;
    return Halide::select(row >= 0 && row < stored.height, value, saturate(value.type(), Expr(border.value)));
  };
}

Pixels like_pixels(const Pixels& like, int cost, const std::function<Expr(Expr, Expr)>& element) {
  Pixels pixels = Pixels::by_element(like.width, like.height, like.channels, element);
  pixels.cost = cost;
  return pixels;
}

Pixels filter_separably(const NodeBuilder& node, const Border& border, const Separable& filter) {
  Stages& stages = node.stages();
  const Pixels in = node.stored(0);
  stages.add_halo(filter.rows.length() - 1);
  const Pixels columns = like_pixels(in, 2 * filter.rows.length(), [&](Expr i, Expr y) {
    return filter.vertical(vertical_taps(stages, in, border, filter.rows, i, y));
  });
  const Pixels row =
      stages.keep_with_border(columns, Keep::row, {border.mode, filter.outside}, filter.columns.margin());
  return like_pixels(in, 2 * filter.columns.length(), [&](Expr i, Expr y) {
    return filter.horizontal([&](const Expr& offset) { return row.element(i + (offset * in.channels), y); });
  });
}

Pixels fold_rectangle(const NodeBuilder& node, const Border& border, Size size, const TypeOfFold& type_of_fold,
                      const Combine& combine, bool may_overlap) {
  constexpr int cost = 6;
  Stages& stages = node.stages();
  const Offsets rows = Offsets::of(size.height);
  const Offsets columns = Offsets::of(size.width);
  stages.add_halo(rows.length() - 1);
  // Rows of wide elements outgrow the first-level cache, so a small window is quicker without a row of its own.
  if (node.image(0).type().bytes() >= 4 && size.width * size.height <= 9 && !node.image(0).in_memory()) {
    const Pixels around = node.bordered(0, border, columns.margin());
    return like_pixels(around, size.width * size.height, [&](Expr i, Expr y) {
      const auto column = [&](const Expr& at) {
        std::vector<Expr> terms;
        for (int dy = rows.first; dy <= rows.last; ++dy)
          terms.push_back(Halide::cast(type_of_fold(size.width * size.height), around.element(at, y + dy)));
        return fold(terms, combine);
      };
      std::vector<Expr> terms;
      for (int dx = columns.first; dx <= columns.last; ++dx)
        terms.push_back(neighbour(stages.target(), column, i, dx * around.channels));
      return fold(terms, combine);
    });
  }

  const Pixels in = node.stored(0);
  const Shifted below = [&](const Expr& i, const Expr& y, int by) {
    return vertical_taps(stages, in, border, rows, i, y)(rows.first + by);
  };
  const KeepRuns keep_strip = [&](const auto& runs, int /*span*/) -> Shifted {
    return [kept = stages.keep(like_pixels(in, cost, runs), Keep::strip)](const Expr& i, const Expr& y, int by) {
      return kept.element(i, y + by);
    };
  };
  Pixels vertical =
      like_pixels(in, cost, fold_line(below, size.height, type_of_fold, combine, may_overlap, keep_strip));
  if (size.width == 1) return vertical;

  const Pixels row = stages.keep_with_border(vertical, Keep::row, border, columns.margin());
  const auto along = [&](const Pixels& kept, int first) -> Shifted {
    return [=](const Expr& i, const Expr& y, int by) { return kept.element(i + ((first + by) * kept.channels), y); };
  };
  const KeepRuns keep_row = [&](const auto& runs, int span) {
    Pixels longer = like_pixels(in, cost, runs);
    longer.width += size.width - span;
    return along(stages.keep(longer, Keep::window), 0);
  };
  const TypeOfFold of_columns = [=](int count) { return type_of_fold(count * size.height); };
  return like_pixels(in, cost,
                     fold_line(along(row, columns.first), size.width, of_columns, combine, may_overlap, keep_row));
}

}  // namespace skerry::halide
