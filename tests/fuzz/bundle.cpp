// Checksums would turn nearly every input away, so the first byte says how the rest becomes a bundle with right ones.
// The bundle is loaded and explained. It is not run: one that does pass its checksums is trusted as a program is.
#include "skerry/bundle.hpp"

#include "core/read_bytes.hpp"
#include "fuzz.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/ops/regions.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/ops/time.hpp"
#include "store/archive.hpp"
#include "support/support.hpp"

namespace skerry::fuzz {
namespace {

using store::Json;

enum Mode : char { whole_file, index_only, edits, modes };

const std::vector<Type>& format() {
  static const std::vector types{Type::image(PixelFormat::of(Color::nv12))};
  return types;
}

const std::string& good_bundle() {
  static const std::string bytes = [] {
    const Value frame = input("frame");
    const Value sum = (frame + 1).in_island("tag");
    const Value regions = to_regions(constant(Tensor::of(DType::f32, {1, 4}, {0, 0, 4, 4})));
    const test::ScratchFolder folder;
    const Graph graph{{frame}, {abs_diff(sum, previous(sum)), track(regions), crop_each(every(frame, 2), regions)}};
    save_bundle(compile(graph, {.backends = {"opencv"}}), std::array{format()}, folder / "b");
    return read_bytes(folder / "b");
  }();
  return bytes;
}

void list_values(Json& json, std::vector<Json*>& values) {
  values.push_back(&json);
  if (json.is_structured())
    for (Json& inner : json) list_values(inner, values);
}

/// Each five bytes choose a value of the content, and a number or another value to take its place.
std::string edited(std::string_view input) {
  static const store::Archive archive(store::Storage::of(good_bundle()), "bundle");
  Json content = archive.content();
  for (int count = 0; count < 8 && !input.empty(); ++count) {
    std::vector<Json*> values;
    list_values(content, values);
    const auto take_value = [&]() -> Json& {
      const unsigned high = take_byte(input);
      return *values[((high << 8) + take_byte(input)) % values.size()];
    };
    Json& place = take_value();
    const Json& other = take_value();
    const auto number = static_cast<std::int8_t>(take_byte(input));
    place = number < -64 ? other : number > 64 ? Json(std::int64_t{1} << (number - 65)) : Json(number / 8);
  }
  store::ArchiveWriter writer;
  for (const store::Blob& blob : archive.blobs()) writer.add(blob);
  std::string bytes;
  writer.write("bundle", std::move(content), [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

std::string with_index(std::string_view index) {
  std::string bytes = good_bundle().substr(0, 16);
  for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(index.size() >> shift);
  return (bytes + store::digest_of(index)).append(index);
}

std::vector<std::string> seeds() {
  const Json index{{"kind", "bundle"}, {"blobs", Json::array()}, {"content", {{"plan_version", 1}}}};
  return {char{whole_file} + good_bundle(), char{index_only} + store::to_cbor(index),
          char{edits} + std::string("\1\2\3\4\5")};
}

void run(std::string_view input) {
  const unsigned mode = take_byte(input) % modes;
  const std::string bytes = mode == edits ? edited(input) : mode == index_only ? with_index(input) : std::string(input);
  load(as_file(bytes), {.threads = 1}).explain(format());
}

const bool added = add_target({"bundle", seeds, run});

}  // namespace
}  // namespace skerry::fuzz
