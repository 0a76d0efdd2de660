#include "io/pipeline_file/document.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "core/file_place.hpp"
#include "io/pipeline_file/read.hpp"
#include "io/pipeline_file/values.hpp"
#include "io/sources/url.hpp"

namespace skerry::pipeline_file {
namespace {

void set_lines(Item& item, int line) {
  item.line = line;
  item.excerpt = nullptr;
  for (Item& inner : item.items) set_lines(inner, line);
}

/// Takes one key off the front of `path`. A key that the map has may hold dots, as the names of a model's inputs do.
std::string take_key(const Item& map, std::string_view& path) {
  std::string_view key = path.substr(0, path.find('.'));
  for (const Item& entry : map.items)
    if (entry.key.size() > key.size() && path.starts_with(entry.key) &&
        (path.size() == entry.key.size() || path[entry.key.size()] == '.'))
      key = entry.key;
  path.remove_prefix(std::min(key.size() + 1, path.size()));
  return std::string(key);
}

Item& list_entry(Item& list, const std::string& key, int line) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), index);
  if (error != std::errc() || *end != '\0' || index >= list.items.size())
    refuse_at(line, "'{}' is {}, so '{}' must be an entry's number, from 0", list.key, describe(list), key);
  return list.items[index];
}

void shift_lines(Item& item, int offset) {
  item.line += offset;
  for (Item& inner : item.items) shift_lines(inner, offset);
}

}

std::string read_yaml_file(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) refuse_at(0, "cannot open it: {}; check the path", std::strerror(errno));
  std::string text;
  std::array<char, 1 << 16> block{};
  while (std::feof(file.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) refuse_at(0, "cannot read it: {}; name a YAML file", std::strerror(errno));
    if (text.size() > max_file_bytes)
      refuse_at(0, "it is larger than the limit of {} MiB for a YAML file", max_file_bytes >> 20);
  }
  return text;
}

void Document::apply_setting(std::string_view setting, int line) {
  Item& root = files_.front().root;
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos || equals == 0)
    refuse_at(line, "write KEY.PATH=VALUE, as in steps.faces.score=0.7");
  std::string_view path = setting.substr(0, equals);
  Item* target = &root;
  // The map or list that had the target already.
  Item* holder = nullptr;
  for (int depth = 0; !path.empty(); ++depth) {
    if (depth == max_nesting) refuse_at(line, "the path has more keys than the limit of {}", max_nesting);
    if (target->is_null()) target->form = Item::Form::map;
    const std::string key = take_key(*target, path);
    if (target->is_scalar()) refuse_at(line, "'{}' holds {}, which has no key '{}'", target->key, target->text, key);
    holder = target;
    if (target->is_list()) {
      target = &list_entry(*target, key, line);
      continue;
    }
    if (const auto found = std::ranges::find(target->items, key, &Item::key); found != target->items.end()) {
      target = &*found;
      continue;
    }
    // A misspelt name must not make half a step or model.
    const bool inside_entry = depth == 1 && !path.empty();
    if (inside_entry && target->key == "models" && root.find("import") != nullptr) {
      models_from_settings_.push_back({.line = line, .key = key});
    } else if (inside_entry && (target->key == "steps" || target->key == "models" || target->key == "functions")) {
      refuse_at(line, "there is no '{}' among the {}; {}", key, target->key,
                suggestion(key, names_of(target->items, &Item::key)));
    }
    holder = nullptr;
    target->add(key, {.line = line});
    target = &target->items.back();
  }
  try {
    Item value = parse_yaml(setting.substr(equals + 1));
    set_lines(value, line);
    value.key = std::move(target->key);
    *target = std::move(value);
    // An input with no value is one with no type.
    if (target->is_null() && holder != nullptr && holder != root.find("inputs"))
      holder->items.erase(holder->items.begin() + (target - holder->items.data()));
  } catch (const ParseError& error) {
    throw ParseError({line}, error.what());
  }
}

bool is_url(std::string_view path) { return !io::scheme_of(path).empty(); }

Document::Document(std::string path, std::vector<std::string> settings, ReadText read_import)
    : files_{{std::move(path)}}, settings_(std::move(settings)), read_import_(read_import) {
  reading([&] {
    const std::string text = read_yaml_file(this->path());
    files_.front().root = parse_yaml(text);
    bytes_ = text.size();
    values_ = weight_of(root());
    int line = 0;
    for (const std::string& setting : settings_) apply_setting(setting, --line);
  });
}

Document::Document(Item root, std::vector<Item> imported_models)
    : files_{{.root = std::move(root)}},
      read_import_(read_yaml_file),
      models_from_settings_(std::move(imported_models)) {}

const Item& Document::add_file(const std::string& path) {
  const std::string text = about("import", Item{.key = path}, [&] { return read_import_(path); });
  return add_text(path, text);
}

const Item& Document::add_text(std::string name, std::string_view text) {
  if (bytes_ + text.size() > max_file_bytes)
    refuse("the file and its imports are larger than the limit of {} MiB", max_file_bytes >> 20);
  // No file has more lines than bytes, but for the one after its last line break.
  const int offset = static_cast<int>(bytes_ + (2 * files_.size()));
  bytes_ += text.size();
  File& file = files_.emplace_back(File{std::move(name), offset});
  try {
    file.root = parse_yaml(text);
  } catch (ParseError& error) {
    error.position.line += offset;
    throw;
  }
  shift_lines(file.root, offset);
  values_ += weight_of(file.root);
  if (values_ > max_values) refuse("the file and its imports have more values than the limit of {}", max_values);
  return file.root;
}

const Document::File& Document::file_at(int line) const {
  return *std::prev(std::ranges::upper_bound(files_, std::max(line, 0), {}, &File::offset));
}

FilePlace Document::place(int line) const {
  const File& holder = file_at(line);
  if (holder.path.empty() && &holder == &files_.front()) return {.text = "expr"};
  const std::string file = io::without_passwords(holder.path);
  const int own = line - holder.offset;
  if (line >= 0) return {file, own, own == 0 ? file : fmt::format("{}:{}", file, own)};
  const std::string& setting = settings_[static_cast<std::size_t>(-line - 1)];
  return {file, 0, fmt::format("{}, setting {}", file, io::without_passwords(setting))};
}

std::string Document::resolve(const Item& path) const {
  const std::string& text = read_text(path);
  return is_url(text) ? text : (std::filesystem::path(file_at(path.line).path).parent_path() / text).string();
}

void Document::report(const ParseError& error) const {
  FilePlace where = place(error.position.line);
  where.column = error.position.column;
  const std::string message = fmt::format("{}: {}", with_column(where), error.what());
  const ErrorContext context{.step = error.step, .file = where.file, .line = where.line, .column = where.column};
  if (error.usage) throw UsageError(message, context);
  throw Error(message, context);
}

}
