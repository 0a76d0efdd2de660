// The functions and models that a file has, with those of the files and recipes that it imports.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "io/pipeline_file/document.hpp"

namespace skerry::pipeline_file {

inline constexpr std::size_t max_imports = 256;
inline constexpr std::size_t max_functions = 10'000;

struct Module;

/// An entry under `functions`, whose form has been checked.
struct Function {
  const std::string& name() const { return item->key; }

  const Item* item = nullptr;
  const Module* module = nullptr;
  /// The names under `in`.
  std::span<const Item> inputs;
  /// With their defaults.
  std::span<const Item> params;
  std::span<const Item> steps;
  const Item* out = nullptr;
};

/// A file or a recipe.
struct Module {
  /// Its own function of this name, or else an imported one, or null. It refuses a name that two imports have.
  const Function* find(const std::string& name) const;

  bool is_recipe() const { return !recipe.empty(); }

  /// As in messages.
  std::string title;
  /// Empty for a file.
  std::string recipe;
  std::vector<const Module*> imports;
  std::map<std::string, Function, std::less<>> functions;
  /// What `find` has answered, so that a module that is imported along many paths is searched once.
  mutable std::map<std::string, const Function*, std::less<>> found;
};

class Library {
 public:
  /// Reads what the document imports, which then knows the lines of those files too.
  explicit Library(Document& document);

  const Module& main() const { return modules_.front(); }
  bool has_function(std::string_view name) const { return function_names_.contains(name); }
  const std::set<std::string, std::less<>>& function_names() const { return function_names_; }
  /// The entries under `models` of all the files. An importer's keys lie on top of the imported entry of that name.
  std::span<const Item> models() const { return models_.items; }
  /// The file or recipe that a model comes from, or null if it is the main file's own.
  const Module* origin_of(const std::string& model) const;
  /// The imported files.
  const std::vector<std::string>& files() const { return files_; }

 private:
  Module& read(const Item& root, Module blank, const std::string& identity);
  const Module& import(const Item& name);
  void add_function(Module& module, const Item& item);
  void add_model(const Module& module, const Item& item);

  struct Origin {
    const Module* module = nullptr;
    std::size_t place = 0;
  };

  Document& document_;
  std::deque<Module> modules_;
  /// By recipe's name or canonical path. It is null while the module's own imports are being read.
  std::map<std::string, const Module*> known_;
  std::set<std::string, std::less<>> function_names_;
  std::size_t function_count_ = 0;
  Item models_ = Item::map();
  std::map<std::string, Origin, std::less<>> origins_;
  std::vector<std::string> files_;
};

}
