#include "io/sinks/file_names.hpp"

#include <algorithm>
#include <filesystem>

#include "core/entries.hpp"
#include "core/fail.hpp"
#include "core/node.hpp"
#include "io/sources/url.hpp"

namespace skerry::io {
namespace {

namespace fs = std::filesystem;

std::size_t place_of(const Result& result, const std::string& output) {
  return std::ranges::find(result.names(), output) - result.names().begin();
}

/// The regions that the entries of an output were cut from.
const Data& regions_behind(const Result& result, const std::string& output) {
  const std::vector<Value>& values = result.values();
  const std::size_t place = place_of(result, output);
  const Node* node = place < values.size() ? &values[place].node() : nullptr;
  for (; node != nullptr && !node->inputs.empty(); node = &node->inputs[0].node()) {
    const std::optional<std::size_t> port = node->operation.find("regions");
    if (port_of(node->operation, 0).entries == Entries::forwarded &&
        (node->operation.op->stateful || timing_of(node->operation).lookahead > 0))
      refuse("{{id}} is not known for entries from another frame, as {} gives; use {{index}}",
             node->operation.op->name);
    if (port_of(node->operation, 0).entries == Entries::forwarded && node->operation.op->sized_by_data)
      refuse("{{id}} is not known for entries that {} has chosen; choose among the regions first, or use {{index}}",
             node->operation.op->name);
    if (!port || port_of(node->operation, *port).entries != Entries::kept) continue;
    const Value& regions = node->inputs[*port];
    if (std::ranges::any_of(values, [&](const Value& value) { return &value.node() == &regions.node(); }))
      return result[regions];
    refuse("{{id}} comes from its regions; add '{}' to the outputs", regions.name());
  }
  refuse("{{id}} is for the entries of crop_each, infer_each or events; use {{index}}");
}

}

std::string filled(std::string_view pattern, const std::map<std::string_view, std::string>& fields) {
  std::string path;
  while (!pattern.empty()) {
    const auto field = fields.find(pattern.substr(0, pattern.find('}') + 1));
    path += field == fields.end() ? pattern.substr(0, 1) : field->second;
    pattern.remove_prefix(field == fields.end() ? 1 : field->first.size());
  }
  return path;
}

std::string short_name(const std::string& source, bool within_folder) {
  if (source == "-") return "stdin";
  if (const std::string scheme = scheme_of(source); !scheme.empty()) {
    const std::size_t login_end = source.rfind('@');
    std::string name = source.substr(login_end != std::string::npos ? login_end + 1 : scheme.size() + 3);
    std::ranges::replace_if(name, [](unsigned char c) { return !std::isalnum(c) && c != '.' && c != '-'; }, '_');
    return name.substr(0, 100);
  }
  const fs::path path = fs::path(source).lexically_normal();
  const bool stays_inside = within_folder && path.is_relative() && !path.native().starts_with("..");
  const std::string name = stays_inside ? path.parent_path() / path.stem() : path.stem();
  return name.empty() || name == "." || name == ".." ? "source" : name;
}

std::string whole_name(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name == "." || name == ".." ? "source" : name;
}

std::string numbered(const std::string& path, int number) {
  return fs::path(path).replace_extension(fmt::format("{}{}", number, fs::path(path).extension().native()));
}

const Data* field_of(const Data& entry, std::string_view name) {
  if (entry.kind() != Kind::record) return nullptr;
  const auto field = std::ranges::find(entry.record(), name, &Record::value_type::first);
  return field == entry.record().end() ? nullptr : &field->second;
}

std::vector<std::optional<std::int64_t>> ids_behind(const Result& result, const std::string& output) {
  const std::span<const Data> entries = entries_of(result[output]);
  const Type type = result.type(place_of(result, output));
  const bool own =
      type.kind() == Kind::record && std::ranges::count(type.fields(), "region", &Type::Fields::value_type::first) > 0;
  const std::span<const Data> regions = own ? entries : entries_of(regions_behind(result, output));
  std::vector<std::optional<std::int64_t>> ids(entries.size());
  for (std::size_t i = 0; i < ids.size() && regions.size() == ids.size(); ++i) {
    const Data* region = own ? field_of(regions[i], "region") : &regions[i];
    if (region != nullptr && region->kind() == Kind::region) ids[i] = region->region().id;
  }
  return ids;
}

}
