#include "io/pipeline_file/parse_error.hpp"

#include <algorithm>

#include "io/sources/url.hpp"

namespace skerry::pipeline_file {

void rethrow_at(Position position, std::string_view what, const std::string& key, std::string_view detail) {
  const ParseError inner = [&] {
    try {
      throw;
    } catch (const ParseError& error) {
      return error;
    } catch (const Error& error) {
      return ParseError(position, error.what(), dynamic_cast<const UsageError*>(&error) != nullptr);
    }
  }();
  const Position own = inner.position;
  const bool placed = own.column > 0 || (own.line != 0 && own.line != position.line);
  const std::string title = what.empty() ? inner.title : fmt::format("{} '{}'", what, key);
  const std::string cause = detail.empty() ? inner.what() : fmt::format("in {}: {}", detail, inner.what());
  ParseError outer(placed ? own : position, title == inner.title ? cause : fmt::format("{}: {}", title, cause),
                   inner.usage);
  outer.title = title;
  outer.step = what == "step" ? key : inner.step;
  throw ParseError(std::move(outer));
}

std::string describe(const Item& item) {
  if (item.is_list()) return fmt::format("a list of {}", item.items.size());
  if (item.is_map()) return "a map";
  if (item.is_null()) return "nothing";
  return fmt::format("'{:.60}'", io::without_passwords(item.text));
}

void check_keys(const Item& map, std::span<const std::string> known) {
  if (!map.is_map())
    refuse_at(map.line, "expected keys and values, such as '{}: ...', and found {}", known.front(), describe(map));
  for (const Item& entry : map.items) {
    if (std::ranges::find(known, entry.key) != known.end()) continue;
    const bool lacks_space = entry.is_null() && entry.key.find(':') != std::string::npos;
    refuse_at(entry.line, "unknown key '{:.60}'; {}", io::without_passwords(entry.key),
              lacks_space ? "put a space after the colon" : suggestion(entry.key, known));
  }
}

std::span<const Item> entries_of(const Item& parent, std::string_view key) {
  const Item* map = parent.find(key);
  if (map == nullptr) return {};
  if (!map->is_map()) refuse_at(map->line, "'{}' takes entries of the form 'NAME: ...', not {}", key, describe(*map));
  return map->items;
}

}
