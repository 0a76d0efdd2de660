// PFM, in which depth maps come: a header of text, and then rows of floats from the bottom up.
#include <algorithm>
#include <sstream>

#include "io/pictures/decoder.hpp"

namespace skerry::io {
namespace {

class PfmDecoder : public PictureDecoder {
 public:
  explicit PfmDecoder(PictureBytes& bytes) : bytes_(&bytes) {}

  Picture decode(std::int64_t /*index*/) override {
    std::istringstream header(bytes_->at(0, signature_bytes));
    header.imbue(std::locale::classic());
    std::string kind;
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    double scale = 0;
    if (!(header >> kind >> width >> height >> scale) || header.get() == EOF) fail_damaged("its header is not whole");
    const Image image(red_first(kind == "PF" ? 3 : 1, DType::f32), checked_size(width, height));
    const std::int64_t row_bytes = image.plane().stride;
    std::int64_t offset = header.tellg();
    for (int y = image.height() - 1; y >= 0; --y, offset += row_bytes) {
      std::string row = bytes_->at(offset, row_bytes);
      if (std::ssize(row) < row_bytes) fail_damaged("it ends too soon");
      // A positive scale stands for big-endian numbers.
      for (auto number = row.begin(); scale > 0 && number != row.end(); number += 4) std::reverse(number, number + 4);
      std::ranges::copy(row, image.row<char>(y));
    }
    return {image};
  }

 private:
  PictureBytes* bytes_;
};

}

std::unique_ptr<PictureDecoder> open_pfm(PictureBytes& bytes, const DecodeOptions& /*options*/) {
  return std::make_unique<PfmDecoder>(bytes);
}

}
