#include "quantize/pipeline_copy.hpp"

#include <algorithm>
#include <fstream>

#include "core/fail.hpp"
#include "io/paths.hpp"
#include "io/pipeline_file/library.hpp"
#include "io/pipeline_file/read.hpp"
#include "io/pipeline_file/values.hpp"
#include "io/sinks/output_file.hpp"

namespace skerry::quantizing {
namespace {

namespace fs = std::filesystem;
using pipeline_file::Item;

constexpr std::string_view heading = "# Written by `skerry quantize`.";

/// A link keeps its own name, since a model's other files are found beside that.
std::string anchored(const std::string& path) {
  if (pipeline_file::is_url(path)) return path;
  const fs::path whole = fs::absolute(path);
  return fs::weakly_canonical(whole.parent_path()) / whole.filename();
}

Item* find(Item& map, std::string_view key) { return const_cast<Item*>(map.find(key)); }

void set(Item& map, const std::string& key, Item value) {
  std::erase_if(map.items, [&](const Item& entry) { return entry.key == key; });
  value.key = key;
  map.items.insert(map.items.begin(), std::move(value));
}

Item& map_at(Item& parent, const std::string& key) {
  if (find(parent, key) == nullptr) {
    std::erase_if(parent.items, [&](const Item& entry) { return entry.key == key; });
    parent.add(key, Item::map());
  }
  return *find(parent, key);
}

/// Between braces, YAML would write nothing as an empty text.
void spell_nulls(Item& item) {
  if (item.is_null()) item.text = "null";
  std::ranges::for_each(item.items, spell_nulls);
}

void write_yaml(const fs::path& path, Item root) {
  try {
    spell_nulls(root);
    io::OutputFile file(path);
    file.write(fmt::format("{}\n{}", heading, pipeline_file::emit_yaml(root)));
    file.commit();
  } catch (const Error&) {
    rethrow_within("cannot write " + path.string());
  }
}

}

bool PipelineCopy::has_written(const fs::path& file) {
  std::string line;
  return io::is_file(file) && std::getline(std::ifstream(file), line) && line == heading;
}

PipelineCopy::PipelineCopy(const std::string& path, const PipelineFileOptions& options, const PipelineFile& loaded)
    : name_(fs::path(path).filename()), files_read_(loaded.files) {
  pipeline_file::Document document(path, options.settings, pipeline_file::read_yaml_file);
  document.reading([&] {
    root_ = document.root();
    relocate(root_, fs::path(path).parent_path());
    // Only one file may give a model its path, so this one gives them all.
    const pipeline_file::Library library(document);
    for (const Item& model : library.models()) {
      Item& own = map_at(map_at(root_, "models"), model.key);
      if (!options.precision.empty()) set(own, "precision", Item::plain(options.precision));
      if (const Item* name = model.find("name")) set(own, "name", *name);
      if (const Item* file = model.find("path"))
        set(own, "path", pipeline_file::write_text(anchored(document.resolve(*file))));
    }
  });
}

void PipelineCopy::relocate(Item& root, const fs::path& folder) {
  if (Item* imports = find(root, "import")) {
    for (Item& name : imports->is_list() ? std::span(imports->items) : std::span(imports, 1))
      if (name.text.find_first_of("./") != std::string::npos) name.text = copy_import(folder / name.text);
  }
  if (Item* models = find(root, "models")) {
    for (Item& model : models->items) {
      std::erase_if(model.items, [](const Item& entry) { return entry.key == "path"; });
      if (Item* labels = find(model, "labels"); labels != nullptr && labels->is_scalar())
        labels->text = anchored(folder / labels->text);
    }
  }
  for (const char* key : {"functions", "steps"})
    if (Item* section = find(root, key)) relocate_arrays(*section, folder);
}

/// An array's path may be a key's value, a function's argument, or a text within an expression.
void PipelineCopy::relocate_arrays(Item& item, const fs::path& folder) const {
  for (Item& inner : item.items) relocate_arrays(inner, folder);
  const auto is_array = [&](const std::string& text) {
    return text.ends_with(".npy") ? io::is_file(folder / text)
                                  : std::ranges::count(files_read_, (folder / text).string()) > 0;
  };
  std::string& text = item.text;
  if (item.key != "expr") {
    if (item.is_scalar() && is_array(text)) text = anchored(folder / text);
    return;
  }
  for (std::size_t open = 0; (open = text.find_first_of("'\"", open)) != std::string::npos;) {
    const std::size_t close = text.find(text[open], open + 1);
    if (close == std::string::npos) return;
    std::string quoted = text.substr(open, close + 1 - open);
    if (const std::string inner = quoted.substr(1, quoted.size() - 2); is_array(inner)) {
      const std::string path = anchored(folder / inner);
      quoted = fmt::format("{0}{1}{0}", path.find('\'') == std::string::npos ? '\'' : '"', path);
    }
    text.replace(open, close + 1 - open, quoted);
    open += quoted.size();
  }
}

std::string PipelineCopy::copy_import(const fs::path& path) {
  const std::string name = fmt::format("{}.import{}.yaml", name_.stem().string(), import_names_.size() + 1);
  const auto [known, fresh] = import_names_.emplace(fs::canonical(path), name);
  if (fresh) {
    Item root = pipeline_file::parse_yaml(pipeline_file::read_yaml_file(path));
    relocate(root, path.parent_path());
    imports_.emplace(name, std::move(root));
  }
  return known->second;
}

std::vector<std::string> PipelineCopy::names() const {
  std::vector<std::string> names;
  names.reserve(imports_.size() + 1);
  for (const auto& [name, root] : imports_) names.push_back(name);
  names.push_back(name_);
  return names;
}

std::string PipelineCopy::write(const fs::path& folder, const std::map<std::string, std::string>& models) const {
  for (const auto& [name, root] : imports_) write_yaml(folder / name, root);
  Item root = root_;
  if (Item* entries = find(root, "models")) {
    for (Item& model : entries->items) {
      const Item* name = model.find("name");
      if (const auto found = models.find(name != nullptr ? name->text : model.key); found != models.end())
        set(model, "path", pipeline_file::write_text(found->second));
    }
  }
  write_yaml(folder / name_, std::move(root));
  return folder / name_;
}

}
