// Turns the parts of an expression into definitions. Types are not known yet, so an operator becomes the op `operator`
// and an index the op `index`, which later lower to what suits tensors or images.
#include <algorithm>
#include <map>
#include <numbers>

#include "io/pipeline_file/expansion.hpp"
#include "io/pipeline_file/values.hpp"

namespace skerry::pipeline_file {
namespace {

/// These ops saturate or refuse some element types, so in an expression they are operators, with NumPy's rules.
std::size_t operands_as_operator(std::string_view op) {
  if (op == "min" || op == "max") return 2;
  return op == "abs" || op == "sqrt" || op == "exp" || op == "sin" || op == "cos" ? 1 : 0;
}

std::optional<double> named_number(std::string_view name) {
  if (name == "pi") return std::numbers::pi;
  if (name == "inf") return std::numeric_limits<double>::infinity();
  if (name == "nan") return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

}

class Expansion::Evaluator {
 public:
  Evaluator(Expansion& expansion, const Scope& scope, const Expression& expression, Site site)
      : expansion_(expansion), scope_(scope), expression_(expression), site_(std::move(site)) {}

  void define(std::string_view name, Term term) { locals_.emplace(name, std::move(term)); }

  Term run() {
    expansion_.charge(expression_.parts.size());
    for (const Part& part : expression_.parts) {
      site_.position = part.position;
      site_.detail = expression_.quote(part);
      try {
        terms_.push_back(term_of(part));
        if (&part == &expression_.parts.back())
          terms_.back() = {.reference = expansion_.reference_to(terms_.back(), Integers::as_i64, site_)};
      } catch (const Error&) {
        rethrow_at(site_.position, "", "", site_.detail);
      }
    }
    return terms_.back();
  }

 private:
  const Part& operand(const Part& part, std::size_t place) const { return expression_.parts[part.operands[place]]; }

  std::vector<Term> operands(const Part& part) const {
    std::vector<Term> terms;
    terms.reserve(part.operands.size());
    for (const std::size_t place : part.operands) terms.push_back(terms_[place]);
    return terms;
  }

  Term text(const Part& part, Term::Form form) {
    Term term = expansion_.literal(
        {.quoted = form != Term::Form::literal, .line = part.position.line, .text = part.text}, &scope_);
    term.form = form;
    term.position = part.position;
    return term;
  }

  Term term_of(const Part& part) {
    switch (part.form) {
      case Part::Form::literal:
        return text(part, Term::Form::literal);
      case Part::Form::string:
        return text(part, Term::Form::string);
      case Part::Form::name:
        return name(part);
      case Part::Form::list:
      case Part::Form::tuple:
        return expansion_.list_of(operands(part));
      case Part::Form::operation:
        return operation(part.text, operands(part));
      case Part::Form::call:
        return call(part);
      case Part::Form::keyword:
        return terms_[part.operands[0]];
      case Part::Form::field:
        return field(terms_[part.operands[0]], part.text);
      case Part::Form::index:
        return index(part);
      case Part::Form::slice:
      case Part::Form::ellipsis:
        break;
    }
    return {};
  }

  Term name(const Part& part) {
    if (const auto local = locals_.find(part.text); local != locals_.end()) return local->second;
    if (const Term* param = scope_.param(part.text)) return *param;
    const auto input = scope_.bound.find(part.text);
    if (input != scope_.bound.end() && scope_.terms[input->second].form != Term::Form::value)
      return scope_.terms[input->second];
    const bool is_step = input != scope_.bound.end() || scope_.steps.contains(part.text);
    if (const std::optional<double> number = named_number(part.text); number && !is_step)
      return expansion_.literal(write_param(*number));
    return text(part, Term::Form::word);
  }

  Term operation(const std::string& symbol, const std::vector<Term>& given) {
    if (std::ranges::all_of(given, &Term::is_numeric)) {
      std::vector<const Item*> items;
      for (const Term& term : given) {
        expansion_.charge(*term.item);
        items.push_back(term.item);
      }
      if (std::optional<Item> result = fold(symbol, items)) return expansion_.literal(std::move(*result));
    }
    std::vector<std::pair<std::string, Reference>> arguments;
    arguments.reserve(given.size());
    for (const Term& term : given) arguments.emplace_back("in", expansion_.reference_to(term, Integers::as_i64, site_));
    return expansion_.add(site_, "skerry:operator", std::move(arguments), {{"symbol", symbol}});
  }

  Term call(const Part& part) {
    Arguments arguments;
    for (std::size_t i = 0; i < part.operands.size(); ++i) {
      const Term& given = terms_[part.operands[i]];
      if (operand(part, i).form == Part::Form::keyword)
        arguments.keywords.emplace_back(operand(part, i).text, given);
      else if (arguments.keywords.empty())
        arguments.positional.push_back(given);
      else
        refuse_at(operand(part, i).position, "a value without a key follows one with a key; put it first");
    }
    const Callee callee = expansion_.find_callee(scope_, part.text);
    if (callee.function != nullptr)
      return expansion_.call(*callee.function, arguments, site_,
                             site_.step.empty() ? part.text : site_.step + "/" + part.text);
    const std::size_t count = operands_as_operator(part.text);
    if (count > 0 && count == arguments.positional.size() && arguments.keywords.empty())
      return operation(part.text, arguments.positional);
    return expansion_.call(*callee.op, std::move(arguments), site_);
  }

  Term field(const Term& whole, const std::string& name) {
    return expansion_.add(site_, "field", {{"in", expansion_.reference_to(whole, Integers::as_f64, site_)}},
                          {{"name", name}});
  }

  std::optional<std::int64_t> slice_bound(const Part& slice, std::size_t place) const {
    const Term& bound = terms_[slice.operands[place]];
    if (bound.is_null()) return std::nullopt;
    if (const auto number = bound.is_numeric() ? integer_of(*bound.item) : std::nullopt) return number;
    if (bound.is_numeric())
      refuse_at(operand(slice, place).position, "a slice takes whole numbers, not {}; divide with //",
                describe(*bound.item));
    refuse_at(operand(slice, place).position,
              "a slice takes whole numbers that are known when the file is read; to choose by a step's value, index "
              "with booleans, as in x[arange(100) < n]");
  }

  /// An entry of the pattern that the op `index` takes. "$" stands for a tensor, which joins the arguments.
  std::string subscript(std::size_t place, std::vector<std::pair<std::string, Reference>>& arguments) {
    const Part& part = expression_.parts[place];
    const Term& term = terms_[place];
    if (part.form == Part::Form::ellipsis) return "...";
    if (part.form == Part::Form::slice) {
      const auto bound = [&](std::size_t which) {
        const std::optional<std::int64_t> number = slice_bound(part, which);
        return number ? std::to_string(*number) : "";
      };
      return fmt::format("{}:{}:{}", bound(0), bound(1), bound(2));
    }
    if (term.is_null()) return "None";
    if (const auto number = term.is_numeric() ? integer_of(*term.item) : std::nullopt) return std::to_string(*number);
    Reference tensor = expansion_.reference_to(term, Integers::as_i64, site_);
    if (!tensor.definition && tensor.numbers.elements() == 0)
      tensor.numbers = Tensor(DType::i64, tensor.numbers.shape());
    arguments.emplace_back("in", std::move(tensor));
    return "$";
  }

  /// A string, or a parameter whose text is no number and names no step.
  static bool names_a_field(const Term& term) {
    if (term.form != Term::Form::literal) return term.form == Term::Form::string;
    if (!term.item->is_scalar() || term.is_null()) return false;
    if (term.is_numeric()) return term.item->quoted;
    return !term.is_step();
  }

  Term index(const Part& part) {
    const Term& whole = terms_[part.operands[0]];
    std::span<const std::size_t> places = std::span(part.operands).subspan(1);
    if (places.size() == 1) {
      const Term& only = terms_[places[0]];
      if (names_a_field(only)) return field(whole, only.item->text);
      const auto number = only.is_numeric() ? integer_of(*only.item) : std::nullopt;
      if (number && whole.is_numeric() && whole.item->is_list()) {
        const std::int64_t length = std::ssize(whole.item->items);
        if (*number < -length || *number >= length) refuse("the list has {} entries, and none at {}", length, *number);
        return expansion_.literal(whole.item->items[*number < 0 ? *number + length : *number]);
      }
      if (const Part& slice = operand(part, 1);
          slice.form == Part::Form::slice && whole.is_numeric() && whole.item->is_list())
        return expansion_.literal(
            sliced(*whole.item, slice_bound(slice, 0), slice_bound(slice, 1), slice_bound(slice, 2)));
      if (const Part& tuple = operand(part, 1); tuple.form == Part::Form::tuple && !tuple.operands.empty())
        places = tuple.operands;
    }
    std::vector<std::pair<std::string, Reference>> arguments{
        {"in", expansion_.reference_to(whole, Integers::as_i64, site_)}};
    std::string pattern;
    for (const std::size_t place : places) pattern += (pattern.empty() ? "" : ",") + subscript(place, arguments);
    return expansion_.add(site_, "skerry:index", std::move(arguments), {{"pattern", pattern}});
  }

  Expansion& expansion_;
  const Scope& scope_;
  const Expression& expression_;
  Site site_;
  std::map<std::string_view, Term> locals_;
  /// For each part so far.
  std::vector<Term> terms_;
};

Term Expansion::evaluate(const Scope& scope, const Item& step, const Site& site) {
  const Item* text = step.find("expr");
  auto parsed = expressions_.find(text);
  if (parsed == expressions_.end()) parsed = expressions_.emplace(text, parse_expression(*text)).first;
  Evaluator evaluator(*this, scope, parsed->second, site);
  for (const Item& local : entries_of(step, "in")) evaluator.define(local.key, read_operand(scope, local, site));
  Term result = evaluator.run();
  // The main file's steps are read once each.
  if (scope.function == nullptr) expressions_.erase(parsed);
  return result;
}

}
