// Recognition: matches an embedding against a gallery of known ones.
#include "ops/gallery.hpp"

#include "core/fail.hpp"
#include "core/node.hpp"

namespace skerry {
namespace {

Type infer_match_gallery(const Operation& operation) {
  for (const Type& input : operation.inputs)
    if (input.kind() != Kind::tensor) refuse("it takes a vector, such as infer_each gives, and a tensor as 'gallery'");
  check_gallery(operation.inputs[0].shape(), operation.inputs[1].shape(), operation.params);
  return Type::classes();
}

const Op& match_gallery_op = define_shadowable_op({
    .name = "match_gallery",
    .doc = "Matches a vector against a gallery by cosine similarity. Gives classes, as classify does: the best names "
           "with their similarities, and none if nothing is similar enough. A class's number is its name's first row.",
    .ports = {{.doc = "A vector, such as a face's embedding."},
              {.name = "gallery", .doc = "A tensor with a known vector in each row."}},
    .params = {{.name = "names",
                .kind = ParamKind::texts,
                .doc = "The name of each row. Of several rows with one name, the most similar counts.",
                .optional = true},
               {.name = "score", .doc = "The minimum similarity.", .fallback = 0.5, .min = -1, .max = 1},
               {.name = "top",
                .kind = ParamKind::integer,
                .doc = "The maximum number of names to give.",
                .fallback = 1,
                .min = 1}},
    .infer = infer_match_gallery,
});

}

void check_gallery(const Shape& vector, const Shape& gallery, const Params& params) {
  if (gallery.size() < 2)
    refuse("'gallery' takes a row for each known vector, as in 3x256, not {}", to_string(gallery));
  const Shape row(std::span(gallery.begin() + 1, gallery.end()));
  if (vector.known() && row.known() && vector.elements() != row.elements())
    refuse("the vector has {} numbers, and the gallery's rows {}; make the gallery with the same model",
           vector.elements(), row.elements());
  if (params.has("names") && gallery[0] != any_size && gallery[0] != std::ssize(params.texts("names")))
    refuse("the gallery has {} rows, and there are {} 'names'; give one for each row", gallery[0],
           params.texts("names").size());
}

}
