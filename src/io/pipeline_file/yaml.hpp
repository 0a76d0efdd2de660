#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace skerry::pipeline_file {

inline constexpr std::size_t max_file_bytes = std::size_t{64} << 20;
inline constexpr int max_nesting = 32;
/// Counts what anchors and aliases copy, too.
inline constexpr std::size_t max_values = 4'000'000;
/// Text counts towards `max_values` too, or aliases of one long scalar could fill the memory.
inline constexpr std::size_t bytes_per_value = 64;

/// Both count from 1. A column of 0 stands for the whole line.
struct Position {
  int line = 0;
  int column = 0;
};

inline bool is_continuation_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

/// Walks through UTF-8 text, and counts its lines and characters.
struct TextCursor {
  bool done() const { return offset >= text.size(); }
  /// By one byte.
  void advance();

  std::string_view text;
  Position position;
  std::size_t offset = 0;
};

/// An expression as it stands in its file, so that an error can point into it.
struct Excerpt {
  /// Its line is counted from that of the key.
  Position start;
  std::string text;
};

/// One value of a YAML document, with aliases and merge keys resolved.
struct Item {
  enum class Form : std::uint8_t { scalar, list, map };

  static Item plain(std::string text) { return {.text = std::move(text)}; }
  static Item list() { return {.form = Form::list}; }
  static Item map() { return {.form = Form::map}; }

  bool is_scalar() const { return form == Form::scalar; }
  bool is_list() const { return form == Form::list; }
  bool is_map() const { return form == Form::map; }
  /// Nothing, `~` or `null`.
  bool is_null() const;

  /// The entry of a map, unless it is missing or null.
  const Item* find(std::string_view name) const;
  /// Adds an entry to a map.
  void add(std::string name, Item value);

  Form form = Form::scalar;
  bool quoted = false;
  /// From 1; in a map, the key's line. Values from setting number N, counted from 1, have -N.
  int line = 0;
  /// Its key, if it is an entry of a map.
  std::string key;
  std::string text;
  std::vector<Item> items;
  /// Of the value of a key `expr`.
  std::shared_ptr<const Excerpt> excerpt;
};

/// One value, or those of a list.
inline std::span<const Item> one_or_more(const Item& item) {
  return item.is_list() ? std::span<const Item>(item.items) : std::span<const Item>(&item, 1);
}

/// What it counts towards `max_values`, with all that it holds.
std::size_t weight_of(const Item& item);

/// Throws a `ParseError` for bad syntax, a duplicate key, a second document, and input past the limits above.
Item parse_yaml(std::string_view text);
/// The maps of the first two levels get a line for each entry.
std::string emit_yaml(const Item& root);

}
