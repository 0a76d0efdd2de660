#include "support/kit_case.hpp"

#include <zlib.h>

#include "store/codec.hpp"

namespace skerry::test {
namespace {

using store::Json;

const std::string kind = "kit case";

using File = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

/// The archive's checksums find whatever is missing.
std::string unzipped(const std::string& path) {
  const File file(gzopen(path.c_str(), "rb"), gzclose);
  std::string bytes;
  std::array<char, 1 << 16> piece{};
  while (const std::size_t count = file ? gzfread(piece.data(), 1, piece.size(), file.get()) : 0)
    bytes.append(piece.data(), count);
  return bytes;
}

}  // namespace

void save(const KitCase& kit_case, const std::string& path) {
  store::Encoder encoder;
  const auto encode_all = [&](const std::vector<Data>& all) {
    return store::encode_each(all, [&](const Data& data) { return encoder.encode(data); });
  };
  const auto encode_code = [&](const PlannedIsland& island) { return encoder.archive.add(store::Blob(island.code)); };
  const auto encode_build = [&](const KitCase::Build& build) {
    return Json{{"api", build.api},
                {"block", build.block},
                {"plan", encoder.encode(build.plan)},
                {"code", store::encode_each(build.plan.islands, encode_code)}};
  };
  const auto encode_sample = [&](const Sample& sample) {
    return Json{
        {"inputs", encode_all(sample.inputs)}, {"wanted", encode_all(sample.wanted)}, {"bounds", sample.bounds}};
  };
  Json content{{"builds", store::encode_each(kit_case.builds, encode_build)},
               {"samples", store::encode_each(kit_case.samples, encode_sample)}};
  std::string bytes;
  encoder.archive.write(kind, std::move(content), [&](std::string_view piece) { bytes += piece; });
  const File file(gzopen(path.c_str(), "wb"), gzclose);
  if (!file || gzfwrite(bytes.data(), bytes.size(), 1, file.get()) != 1 || gzflush(file.get(), Z_FINISH) != Z_OK)
    fail("{}: cannot write it", path);
}

KitCase load_kit_case(const std::string& path) {
  const store::Decoder decoder{store::Archive(store::Storage::of(unzipped(path)), kind)};
  const auto decode_all = [&](const Json& all) {
    return store::decode_each(all, [&](const Json& data) { return decoder.data(data); });
  };
  const auto decode_build = [&](const Json& json) {
    KitCase::Build build{json.at("api"), json.at("block"), decoder.plan(json.at("plan"))};
    for (std::size_t index = 0; PlannedIsland& island : build.plan.islands) {
      const std::string code = decoder.archive.blob(json.at("code").at(index++)).read();
      const auto bytes = std::as_bytes(std::span(code));
      island.code.assign(bytes.begin(), bytes.end());
    }
    return build;
  };
  const auto decode_sample = [&](const Json& json) {
    return Sample{decode_all(json.at("inputs")), decode_all(json.at("wanted")), json.at("bounds")};
  };
  const Json& content = decoder.archive.content();
  return {store::decode_each(content.at("builds"), decode_build),
          store::decode_each(content.at("samples"), decode_sample)};
}

}  // namespace skerry::test
