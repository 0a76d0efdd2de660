#include <fmt/core.h>

#include <algorithm>

#include "commands.hpp"
#include "console.hpp"
#include "skerry/expr.hpp"

namespace skerry::cli {

int recipes(const std::string& name) {
  const std::span<const Recipe> all = skerry::recipes();
  if (!name.empty()) {
    const auto found = std::ranges::find(all, name, &Recipe::name);
    if (found == all.end()) throw UsageError(fmt::format("there is no recipe '{}'; `skerry recipes` lists them", name));
    print(std::string(found->text));
    return 0;
  }
  for (const Recipe& recipe : all) {
    const std::string_view comment = recipe.text.substr(0, recipe.text.find('\n'));
    print(fmt::format("{:<22}{}\n", recipe.name, comment.substr(comment.find_first_not_of("# "))));
  }
  return 0;
}

}
