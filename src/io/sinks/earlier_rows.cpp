#include "io/sinks/earlier_rows.hpp"

#include <filesystem>

#include "core/fail.hpp"
#include "io/npy.hpp"
#include "io/sinks/output_file.hpp"

namespace skerry::io {

EarlierRows::EarlierRows(const std::string& path) {
  const std::string earlier = earlier_file(path);
  std::error_code missing;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(earlier, missing));
  offset = std::ssize(npy_header(DType::u8, {}));
  if (missing || (size < offset && !is_finished(path))) return;
  const NpyLayout layout = read_npy_layout(earlier);
  const Shape& shape = layout.type.shape();
  if (layout.offset != offset || shape.empty())
    refuse("cannot resume it, since no run of Skerry wrote it; choose another name");
  row = Type::tensor(layout.type.dtype(), Shape(std::span(shape.begin() + 1, shape.end())));
  count = row.bytes() > 0 ? (size - offset) / row.bytes() : 0;
}

std::int64_t EarlierRows::bytes_for(std::int64_t rows) const {
  if (rows < 0 || rows > count) refuse("cannot resume it after {} rows, since it has {}", rows, count);
  return rows == 0 ? 0 : offset + (rows * row.bytes());
}

}
