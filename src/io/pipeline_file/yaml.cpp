#include "io/pipeline_file/yaml.hpp"

#include <yaml.h>

#include <algorithm>
#include <unordered_map>

#include "io/pipeline_file/parse_error.hpp"

namespace skerry::pipeline_file {
namespace {

const char* chars(const yaml_char_t* text) { return reinterpret_cast<const char*>(text); }

std::size_t own_weight(const Item& item) { return 1 + ((item.text.size() + item.key.size()) / bytes_per_value); }

class Parser {
 public:
  explicit Parser(std::string_view text)
      : text_(text), cursor_{text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0), {1, 1}} {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.empty() ? "" : text.data()),
                                 text.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Item document() {
    Item root;
    next();
    while (next() == YAML_DOCUMENT_START_EVENT) {
      next();
      Item found = value(0);
      next();
      if (found.is_null()) continue;
      if (!root.is_null()) refuse_at(found.line, "a second document starts here; remove the '---' before it");
      root = std::move(found);
    }
    return root;
  }

 private:
  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) refuse_syntax();
    return event_.type;
  }

  int line() const { return static_cast<int>(event_.start_mark.line) + 1; }

  int line_at(std::size_t offset) const {
    return static_cast<int>(std::ranges::count(text_.substr(0, offset), '\n')) + 1;
  }

  [[noreturn]] void refuse_syntax() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR) {
      refuse_at(line_at(parser_.problem_offset), "this is not YAML text ({}); save the file as UTF-8", parser_.problem);
    }
    const int at = static_cast<int>(parser_.problem_mark.line) + 1;
    if (parser_.buffer.pointer < parser_.buffer.last && *parser_.buffer.pointer == '\t')
      refuse_at(at, "YAML allows no tab here; indent with spaces");
    // Text that is pasted from a web page brings these along, and nobody can see them.
    if (const std::size_t space = text_.find("\u00a0"); space != std::string_view::npos && line_at(space) <= at)
      refuse_at(at, "bad YAML: {}; replace the no-break space on line {} with a plain one", parser_.problem,
                line_at(space));
    const std::string context =
        parser_.context ? fmt::format(" {} from line {}", parser_.context, parser_.context_mark.line + 1) : "";
    refuse_at(
        at, "bad YAML at column {}: {}{}; {}", parser_.problem_mark.column + 1, parser_.problem, context,
        at == expression_line_ ? "put the whole expression in quotes" : "check the indentation, brackets and quotes");
  }

  void count(const Item& item, int depth) {
    if (depth > max_nesting) refuse_at(line(), "lists and maps are nested deeper than the limit of {}", max_nesting);
    values_ += own_weight(item);
    if (values_ > max_values)
      refuse_at(line(), "there are more values than the limit of {}, counting those that aliases repeat", max_values);
    for (const Item& inner : item.items) count(inner, depth + 1);
  }

  Item value(int depth) {
    if (event_.type == YAML_ALIAS_EVENT) return alias(depth);
    Item item{.line = line()};
    const yaml_char_t* anchor_name = nullptr;
    if (event_.type == YAML_SCALAR_EVENT) {
      const auto& scalar = event_.data.scalar;
      anchor_name = scalar.anchor;
      item.text.assign(chars(scalar.value), scalar.length);
      item.quoted = scalar.plain_implicit == 0 && (!scalar.tag || chars(scalar.tag) == std::string_view(YAML_STR_TAG));
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      anchor_name = event_.data.sequence_start.anchor;
      item.form = Item::Form::list;
    } else {
      anchor_name = event_.data.mapping_start.anchor;
      item.form = Item::Form::map;
    }
    const std::string anchor = anchor_name ? chars(anchor_name) : "";
    count(item, depth);
    if (item.is_list())
      while (next() != YAML_SEQUENCE_END_EVENT) item.items.push_back(value(depth + 1));
    if (item.is_map()) read_entries(item, depth + 1);
    if (!anchor.empty()) {
      count(item, depth);
      anchors_[anchor] = item;
    }
    return item;
  }

  Item alias(int depth) {
    const char* name = chars(event_.data.alias.anchor);
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) refuse_at(line(), "the alias *{0} needs a complete value marked &{0} before it", name);
    count(found->second, depth);
    return found->second;
  }

  std::size_t advance_to(const yaml_mark_t& mark) {
    const std::pair wanted(static_cast<int>(mark.line) + 1, static_cast<int>(mark.column) + 1);
    while (!cursor_.done() && std::pair(cursor_.position.line, cursor_.position.column) < wanted) cursor_.advance();
    return cursor_.offset;
  }

  /// The scalar that has just been parsed, from after its opening quote or its block's header.
  std::shared_ptr<const Excerpt> excerpt(int key_line) {
    if (event_.type != YAML_SCALAR_EVENT || parser_.encoding != YAML_UTF8_ENCODING) return nullptr;
    const std::size_t begin = advance_to(event_.start_mark);
    TextCursor scalar{.position = cursor_.position};
    scalar.text = cursor_.text.substr(begin, advance_to(event_.end_mark) - begin);
    const yaml_scalar_style_t style = event_.data.scalar.style;
    if (style != YAML_PLAIN_SCALAR_STYLE) {
      const bool block = style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
      const std::size_t opening = scalar.text.find_first_of(block ? "\r\n" : "'\"");
      while (!scalar.done() && scalar.offset <= opening) scalar.advance();
    }
    scalar.position.line -= key_line;
    return std::make_shared<const Excerpt>(Excerpt{scalar.position, std::string(scalar.text.substr(scalar.offset))});
  }

  void read_entries(Item& map, int depth) {
    std::unordered_map<std::string, int> lines;
    std::vector<Item> merged;
    while (next() != YAML_MAPPING_END_EVENT) {
      const int at = line();
      Item key = value(depth);
      if (!key.is_scalar()) refuse_at(at, "a key must be a name, not {}", describe(key));
      if (const auto [first, fresh] = lines.emplace(key.text, at); !fresh)
        refuse_at(at, "duplicate key {}, first on line {}; remove or rename one", describe(key), first->second);
      if (key.text == "expr") expression_line_ = at;
      next();
      Item entry = value(depth);
      entry.line = at;
      entry.excerpt = key.text == "expr" ? excerpt(at) : nullptr;
      if (key.text != "<<" || key.quoted)
        map.add(std::move(key.text), std::move(entry));
      else if (entry.is_list())
        merged = std::move(entry.items);
      else
        merged.push_back(std::move(entry));
    }
    for (Item& other : merged) {
      if (!other.is_map()) refuse_at(other.line, "'<<' merges maps, not {}", describe(other));
      for (Item& entry : other.items)
        if (lines.emplace(entry.key, entry.line).second) map.items.push_back(std::move(entry));
    }
  }

  std::string_view text_;
  TextCursor cursor_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::unordered_map<std::string, Item> anchors_;
  std::size_t values_ = 0;
  /// Of the last key `expr`.
  int expression_line_ = 0;
};

class Emitter {
 public:
  Emitter() {
    if (yaml_emitter_initialize(&emitter_) == 0) throw std::bad_alloc();
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, 120);
    yaml_emitter_set_output(&emitter_, append, &text_);
  }
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  ~Emitter() { yaml_emitter_delete(&emitter_); }

  std::string document(const Item& root) {
    emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
    value(root, 0);
    emit(yaml_document_end_event_initialize(&event_, 1));
    emit(yaml_stream_end_event_initialize(&event_));
    if (text_.size() > max_file_bytes || values_ > max_values)
      refuse("it would pass the limit of {} MiB or {} values; make large constants inputs", max_file_bytes >> 20,
             max_values);
    return std::move(text_);
  }

 private:
  static int append(void* text, unsigned char* bytes, std::size_t size) {
    static_cast<std::string*>(text)->append(chars(bytes), size);
    return 1;
  }

  void emit(int initialised) {
    if (initialised == 0) refuse("a name or a text is not valid UTF-8");
    if (yaml_emitter_emit(&emitter_, &event_) == 0) fail("{}", emitter_.problem ? emitter_.problem : "out of memory");
  }

  void scalar(const std::string& text, bool quoted) {
    values_ += 1 + (text.size() / bytes_per_value);
    emit(yaml_scalar_event_initialize(&event_, nullptr, nullptr, reinterpret_cast<const yaml_char_t*>(text.data()),
                                      static_cast<int>(text.size()), 1, 1,
                                      quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE));
  }

  void value(const Item& item, int depth) {
    if (item.is_scalar()) return scalar(item.text, item.quoted);
    ++values_;
    if (item.is_list()) {
      emit(yaml_sequence_start_event_initialize(&event_, nullptr, nullptr, 1, YAML_FLOW_SEQUENCE_STYLE));
      for (const Item& inner : item.items) value(inner, depth + 1);
      return emit(yaml_sequence_end_event_initialize(&event_));
    }
    const auto style = depth < 2 ? YAML_BLOCK_MAPPING_STYLE : YAML_FLOW_MAPPING_STYLE;
    emit(yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1, style));
    for (const Item& entry : item.items) {
      scalar(entry.key, entry.key == "<<");
      value(entry, depth + 1);
    }
    emit(yaml_mapping_end_event_initialize(&event_));
  }

  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
  std::string text_;
  std::size_t values_ = 0;
};

}

void TextCursor::advance() {
  const char byte = text[offset++];
  if (byte == '\n' || (byte == '\r' && (done() || text[offset] != '\n')))
    position = {position.line + 1, 1};
  else if (done() || !is_continuation_byte(text[offset]))
    ++position.column;
}

std::size_t weight_of(const Item& item) {
  std::size_t weight = own_weight(item);
  for (const Item& inner : item.items) weight += weight_of(inner);
  return weight;
}

bool Item::is_null() const {
  return is_scalar() && !quoted && (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL");
}

const Item* Item::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Item::key);
  return found == items.end() || found->is_null() ? nullptr : &*found;
}

void Item::add(std::string name, Item value) {
  value.key = std::move(name);
  items.push_back(std::move(value));
}

Item parse_yaml(std::string_view text) { return Parser(text).document(); }

std::string emit_yaml(const Item& root) { return Emitter().document(root); }

}
