#include <flatbuffers/flatbuffers.h>
#include <flatbuffers/flexbuffers.h>

#include "core/fail.hpp"
#include "fuzz.hpp"
#include "models/literal.hpp"
#include "tflite/read.hpp"

namespace skerry::fuzz {
namespace {

using namespace std::literals;

/// A zip archive of one small file.
constexpr std::string_view archive =
    "PK\3\4\24\0\0\0\0\0\0\0!\0\215\230g\31\21\0\0\0\21\0\0\0\1\0\0\0m{'names': ('a',)}PK\1\2\24\3\24\0\0\0\0\0\0\0!\0\215\230g\31\21\0\0\0\21\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\200\1\0\0\0\0mPK\5\6\0\0\0\0\1\0\1\0/\0\0\0000\0\0\0\0\0"sv;

/// One custom op on a quantised tensor, and weights that lie after the FlatBuffer. The numbers are the schema's.
std::vector<std::string> seeds() {
  using Link = flatbuffers::Offset<void>;
  flatbuffers::FlatBufferBuilder builder;
  const auto table = [&](const std::map<int, Link>& links, const std::map<int, std::uint64_t>& numbers = {}) {
    const flatbuffers::uoffset_t begun = builder.StartTable();
    for (const auto& [field, link] : links) builder.AddOffset(flatbuffers::FieldIndexToOffset(field), link);
    for (const auto& [field, number] : numbers) builder.AddElement(flatbuffers::FieldIndexToOffset(field), number);
    return Link(builder.EndTable(begun));
  };
  const auto list = [&](auto entry) { return builder.CreateVector(std::vector{entry}).Union(); };
  flexbuffers::Builder options;
  options.Map([&] { options.Int("rows", 3); });
  options.Finish();

  const Link name = builder.CreateString("name").Union();
  const Link tensor = table({{0, list(1)}, {3, name}, {4, table({{2, list(0.5F)}, {3, list(std::int64_t{3})}})}});
  const Link op = table({{2, list(0)}, {5, builder.CreateVector(options.GetBuffer()).Union()}});
  const Link graph = table({{0, list(tensor)}, {1, list(0)}, {2, list(0)}, {3, list(op)}});
  const Link code = table({{1, name}}, {{3, 32}});
  builder.Finish(table({{1, list(code)}, {2, list(graph)}, {4, list(table({}, {{1, 8}, {2, 4}}))}}), "TFL3");

  std::string model(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
  model += archive;
  invariant(tflite::describe(model).custom_ops.size() == 1 && !tflite::appended_metadata(model).empty());
  return {model};
}

void run(std::string_view input) {
  // FlatBuffers expects the alignment that a file's contents have.
  const std::string model(input);
  if (const auto metadata = parse_literal(tflite::appended_metadata(model))) python_literal(*metadata);
  for (const auto& [place, op] : tflite::describe(model).custom_ops) tflite::named_options(op);
  tflite::describe(tflite::in_older_form(model));
}

const bool added = add_target({"tflite", seeds, run});

}  // namespace
}  // namespace skerry::fuzz
