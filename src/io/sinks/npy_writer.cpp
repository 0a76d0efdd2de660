// Streams an output into a NumPy file, a row for each frame.
#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "io/ffmpeg/pixels.hpp"
#include "io/npy.hpp"
#include "io/sinks/earlier_rows.hpp"
#include "io/sinks/output_file.hpp"
#include "io/sinks/picture.hpp"
#include "io/sinks/writers.hpp"

namespace skerry::io {
namespace {

/// What stands for a missing value, so that row i stays frame i: NaN, or 0 where the type has none.
Tensor filler(DType dtype, const Shape& shape) {
  const bool real = dtype == DType::f16 || dtype == DType::f32 || dtype == DType::f64;
  return Tensor::of(dtype, shape, {real ? NAN : 0});
}

/// Turns an output into the array that stands for it.
class ArrayMaker {
 public:
  Tensor array_of(const Data& data) {
    if (data.kind() == Kind::tensor) return data.tensor();
    if (data.kind() == Kind::image) {
      const Image& image = data.image();
      if (!image.format().planar()) return image.tensor();
      return scaler_.convert(picture_of(image), PixelFormat::of(Color::bgr), image.size()).tensor();
    }
    if (data.is_list()) return stacked(data.list());
    if (data.kind() == Kind::record) refuse("it has several parts; make one of them an output, as STEP.NAME");
    refuse("it is a {}, not an array; write it with the results", to_string(data.type()));
  }

 private:
  Tensor stacked(const List& entries) {
    const auto first = std::ranges::find_if_not(entries, &Data::empty);
    if (first == entries.end())
      refuse("its list is empty on this frame, and so has no shape; write it with the results");
    const Type type = array_of(*first).type();
    Shape shape{static_cast<std::int64_t>(entries.size())};
    for (const std::int64_t length : type.shape()) shape.push_back(length);
    Tensor stack(type.dtype(), shape);
    for (std::int64_t i = 0; i < shape[0]; ++i) {
      const Tensor entry = entries[i].empty() ? filler(type.dtype(), type.shape()) : array_of(entries[i]);
      if (entry.type() != type)
        refuse("its list holds a {} and a {}; resize them alike", to_string(type), to_string(entry.type()));
      entry.copy_to(stack.slice(i, 1).reshaped(type.shape()));
    }
    return stack;
  }

  Scaler scaler_;
};

void check_row(const Type& row, const Type& earlier, std::int64_t frame) {
  if (row != earlier)
    refuse("frame {} is a {}, and earlier ones a {}; resize them alike, or put {{frame}} in the name", frame,
           to_string(row), to_string(earlier));
}

class NpyWriter : public Writer {
 public:
  NpyWriter(const std::string& path, bool single) : file_(path), single_(single) {
    if (!single && !file_.seekable())
      refuse("a .npy starts with its number of frames, so it cannot go into a pipe; save it to a file");
  }

  NpyWriter(const std::string& path, const EarlierRows& earlier, std::int64_t rows)
      : file_(path, earlier.bytes_for(rows)),
        single_(false),
        row_(rows > 0 ? earlier.row : Type()),
        rows_(rows),
        rows_written_(rows) {}

  void write(const Data& data, double /*time*/) override {
    if (single_ && rows_ > 0) refuse("the source should have one frame, and has more; put {{frame}} in the name");
    if (data.empty()) {
      if (row_.known()) append(filler(row_.dtype(), row_.shape()));
    } else {
      const Tensor array = arrays_.array_of(data);
      if (!row_.known()) start(array.type());
      check_row(array.type(), row_, frame_);
      append(array);
    }
    ++rows_;
    count_rows();
  }

  void write_output(const Result& result, const std::string& output) override {
    frame_ = result.frame;
    write(result[output], result.time);
  }

  void expect(const Type& type) override {
    const bool has_shape = type.kind() == Kind::tensor && !type.is_list() && type.shape().known();
    row_without_values_ = has_shape ? type : Type::tensor(DType::f32, {});
  }

  void finish() override {
    if (!row_.known() && row_without_values_.known()) start(row_without_values_);
    if (!row_.known()) fail_without_value();
    count_rows();
    file_.commit();
  }

  void keep_unfinished() override {
    if (!single_ && row_.known() && rows_written_ > 0)
      file_.keep(std::ssize(header()) + (rows_written_ * row_.bytes()));
  }

 private:
  void start(const Type& row) {
    row_ = row;
    file_.write(header());
    for (std::int64_t i = 0; i < rows_; ++i) append(filler(row.dtype(), row.shape()));
  }

  std::string header() const {
    std::vector<std::int64_t> shape(row_.shape().begin(), row_.shape().end());
    if (!single_) shape.insert(shape.begin(), rows_written_);
    return npy_header(row_.dtype(), shape);
  }

  /// After each row, so that NumPy can read what a kill leaves.
  void count_rows() const {
    if (!single_ && row_.known()) file_.overwrite(0, header());
  }

  void append(const Tensor& array) {
    file_.write({array.packed().data(), array.bytes()});
    ++rows_written_;
  }

  OutputFile file_;
  bool single_;
  Type row_;
  /// Gives its shape to an array whose rows were all left out.
  Type row_without_values_;
  /// Frames without a value count at once, but are written only when the shape of a row is known.
  std::int64_t rows_ = 0;
  std::int64_t rows_written_ = 0;
  /// For messages. It is not the row's number where rows are left out.
  std::int64_t frame_ = 0;
  ArrayMaker arrays_;
};

}

std::unique_ptr<Writer> npy_writer(const std::string& path, const SaveOptions& options) {
  return std::make_unique<NpyWriter>(path, options.source.single);
}

std::unique_ptr<Writer> resumed_npy_writer(const std::string& path, std::int64_t rows) {
  return std::make_unique<NpyWriter>(path, EarlierRows(path), rows);
}

void check_resumed_npy(const std::string& path, std::int64_t rows, const Data& data, std::int64_t frame) {
  const bool shapeless = data.is_list() ? std::ranges::all_of(data.list(), &Data::empty) : data.empty();
  if (rows > 0 && !shapeless) check_row(ArrayMaker().array_of(data).type(), EarlierRows(path).row, frame);
}

}
