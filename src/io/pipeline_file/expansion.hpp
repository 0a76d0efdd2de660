// Spells steps out as definitions of one op each. With
//
//   functions:
//     halve: {in: [x], params: {by: 2}, steps: {y: {expr: "x / by"}}, out: y}
//   steps:
//     out: {expr: "halve(a + b, by=4)"}
//
// the step `out` gives a definition without a name for `a + b`, and then calls `halve`. A call makes a `Scope` in which
// `x` and `by` are bound to that definition and to the number 4, and declares the step "out/halve/y". It gives that
// step at once, and leaves reading it for later. So steps may stand in any order, and cycles may pass through
// functions.
#pragma once

#include "io/pipeline_file/expression.hpp"
#include "io/pipeline_file/literals.hpp"
#include "io/pipeline_file/steps.hpp"

namespace skerry::pipeline_file {

inline constexpr int max_call_depth = 32;

struct Scope;

/// What an argument or a part of an expression stands for. A word's meaning waits for its use: `f32` may be a step, a
/// model or a text.
struct Term {
  enum class Form : std::uint8_t { value, literal, word, string, list };

  bool is_numeric() const { return form == Form::literal && pipeline_file::is_numeric(*item); }
  bool is_null() const { return form == Form::literal && item->is_null(); }
  /// A value, or a word that names one.
  bool is_step() const;

  Form form = Form::value;
  /// Of a value.
  Reference reference;
  /// Of a literal, which is as YAML has it; of an expression's bare word; of its string.
  const Item* item = nullptr;
  /// Of a list that is more than numbers.
  const std::vector<Term>* entries = nullptr;
  /// Where its words are looked up.
  const Scope* scope = nullptr;
  /// Of a word.
  Position position;
  /// How deeply its lists are nested.
  int depth = 0;
};

/// The names of the main file, or of one call of a function.
struct Scope {
  /// Null if there is no such parameter.
  const Term* param(std::string_view name) const;

  const Module* module = nullptr;
  const Function* function = nullptr;
  const Scope* caller = nullptr;
  /// Stands before the names of its steps.
  std::string prefix;
  /// Those of the calling step.
  std::string pin;
  std::string tag;
  /// Inputs and steps, with their definitions.
  NameIndex steps;
  /// A function's `in`, and then its parameters, with their places in `terms`.
  NameIndex bound;
  std::vector<Term> terms;
};

/// A call of an op or a function.
struct Arguments {
  std::vector<Term> positional;
  std::vector<std::pair<std::string, Term>> keywords;
};

/// A function that decodes for a step of `detect`.
struct DecoderCall {
  const Function* function = nullptr;
  /// Its parameters that the step may set beside the keys of `detect`.
  std::vector<std::string> own_keys;
  Arguments arguments;
};

/// One of the two is null.
struct Callee {
  const Op* op = nullptr;
  const Function* function = nullptr;
};

/// The keys of a step of this op, but for those that every step has.
std::vector<std::string> keys_of(const Op& op);

class Expansion {
 public:
  Expansion(const Document& document, const Library& library, std::span<const Model> loaded, Steps& steps);

  /// Fills in the definitions and the outputs.
  void run();

 private:
  /// A step that is declared, and still to be read.
  struct Pending {
    const Scope* scope;
    const Item* item;
    std::size_t definition;
  };

  // expansion.cpp: names, terms and definitions.
  std::size_t declare(Scope& scope, const std::string& name, const Item& item);
  void declare_inputs(Scope& scope, const Item& inputs);
  Term add(Definition definition);
  Term add(const Site& site, std::string_view op, std::vector<std::pair<std::string, Reference>> arguments,
           Params params = {});
  Term literal(Item item, const Scope* scope = nullptr);
  Term list_of(std::vector<Term> entries);
  /// Counts towards the limit on all the values that functions and expressions repeat.
  void charge(std::size_t values);
  void charge(const Item& item);
  Term look_up(const Scope& scope, const Item& name, const Site& site);
  Reference reference_to(const Term& term, Integers integers, const Site& site);
  /// As YAML would have it, for an op's parameter.
  Item item_of(const Term& term);
  Callee find_callee(const Scope& scope, const std::string& name) const;
  void set_param(Definition& definition, const Param& param, const Item& given) const;
  std::size_t find_model(const Item& name) const;

  // read_step.cpp: the keys of a step.
  void read(const Pending& step);
  Term read_op_step(const Scope& scope, const Item& step, const Op& op, const Site& site);
  Term read_function_step(const Scope& scope, const Item& step, const Function& function, const Site& site);
  void read_port(const Scope& scope, const Port& port, const Item& given, Definition& step);
  /// A name or numbers, at a port.
  Term read_operand(const Scope& scope, const Item& item, const Site& site);
  /// The value of a key, in which a parameter's name stands for its value.
  Term read_term(const Scope& scope, const Item& item);

  // evaluate.cpp: expressions.
  class Evaluator;
  Term evaluate(const Scope& scope, const Item& step, const Site& site);

  // calls.cpp: ops and functions.
  Term call(const Op& op, Arguments arguments, const Site& site);
  /// The function's steps are called "NAME/STEP".
  Term call(const Function& function, const Arguments& arguments, const Site& site, const std::string& name);
  void bind(Scope& scope, const Arguments& arguments, const Site& site);
  void set_key(Definition& definition, const std::string& key, const Term& given);
  Term finish(Definition definition, DecoderCall decoder);

  // decoder_calls.cpp.
  /// It has no function unless the op is `detect`, and its `decoder` names one.
  DecoderCall decoder_call(const Op& op, const Term& decoder) const;
  Term detect_with(DecoderCall decoder, const Definition& detect);

  const Document& document_;
  const Library& library_;
  std::span<const Model> loaded_;
  Steps& steps_;
  NameIndex models_;
  std::deque<Scope> scopes_;
  std::deque<Pending> pending_;
  /// Of the step that is being read.
  const Scope* reading_ = nullptr;
  std::deque<std::vector<Term>> lists_;
  std::unordered_map<const Item*, Expression> expressions_;
  std::unordered_map<const Op*, std::vector<std::string>> keys_;
  std::size_t charged_ = 0;
};

}
