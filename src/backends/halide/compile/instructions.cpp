#include "backends/halide/compile/instructions.hpp"

#include <algorithm>
#include <numeric>

#include "backends/halide/compile/triples.hpp"

namespace skerry::halide {
namespace {

namespace ir = Halide::Internal;
using Halide::Int;
using Halide::Target;
using Halide::UInt;

const std::string dot_name = "skerry_dot";
const std::string halves_name = "skerry_dot_of_halves";
const std::string written_name = "skerry_as_written";
const std::string product_name = "skerry_rounded_product";
const std::string before_name = "skerry_before";
const std::string after_name = "skerry_after";
/// The table's name follows it.
const std::string lookup_name = "skerry_byte_of:";

/// The order in which the two unpacking instructions take lanes: the low halves of a register's 16-byte blocks, and
/// then the high halves. Sums are made in that order and put right once.
std::vector<int> unpacked_order(int lanes, int in_block, int in_register) {
  std::vector<int> order(lanes);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](int lane) { return std::pair(lane / in_register, lane % in_block / (in_block / 2)); });
  return order;
}

class InstructionSelector : public ir::IRMutator {
 public:
  explicit InstructionSelector(const Target& target) : target_(target) {}

 private:
  using ir::IRMutator::visit;

  Expr visit(const ir::Call* given) override {
    Expr visited = ir::IRMutator::visit(given);
    const ir::Call& call = *visited.as<ir::Call>();
    if (call.name == dot_name) return dot(call);
    if (call.name == written_name) return call.args[0];
    if (call.name == product_name) return product(call);
    if (call.is_intrinsic(ir::Call::saturating_cast) && has_avx2(target_)) return packed(call);
    if (call.name == halves_name) return products_of_halves(call);
    if (call.name == before_name || call.name == after_name) return slide(call);
    return call.name.starts_with(lookup_name) ? look_up(call) : visited;
  }

  Expr visit(const ir::Shuffle* given) override {
    Expr visited = ir::IRMutator::visit(given);
    const ir::Shuffle& shuffle = *visited.as<ir::Shuffle>();
    if (!has_avx2(target_)) return visited;
    if (shuffle.is_interleave() && shuffle.vectors.size() == 2 && shuffle.type.bits() == 16 &&
        ir::equal(shuffle.vectors[0], shuffle.vectors[1]))
      return doubled(shuffle.vectors[0]);
    return has_vbmi(target_) ? visited : by_blends(shuffle);
  }

  /// Each lane twice. Lanes that were 32 bits wide need not be packed and unpacked for that.
  static Expr doubled(const Expr& halves) {
    const int lanes = halves.type().lanes();
    const Expr words = Halide::cast(UInt(32, lanes), Halide::reinterpret(UInt(16, lanes), halves));
    return Halide::reinterpret(halves.type().with_lanes(2 * lanes), words | (words << 16));
  }

  static Expr product(const ir::Call& call) {
    return Halide::cast(call.type, Halide::rounding_shift_right(Halide::widening_mul(call.args[0], call.args[1]), 15));
  }

  /// LLVM puts the lanes of several packing instructions in order at once, and Halide after each.
  static Expr packed(const ir::Call& call) {
    const Expr& value = call.args[0];
    const Halide::Type from = value.type();
    if (!from.is_int() || from.bits() > 32 || call.type.is_float() || call.type.bits() >= from.bits()) return &call;
    const auto bound = [&](const Expr& limit) { return ir::simplify(Halide::cast(from, limit)); };
    return ir::Cast::make(call.type,
                          ir::Max::make(ir::Min::make(value, bound(call.type.max())), bound(call.type.min())));
  }

  static Expr products_of_halves(const ir::Call& call) {
    const int lanes = call.type.lanes();
    const auto split = [&](const Expr& words) { return Halide::reinterpret(Int(16, 2 * lanes), words); };
    return call.args[2] + ir::VectorReduce::make(ir::VectorReduce::Add,
                                                 Halide::widening_mul(split(call.args[0]), split(call.args[1])), lanes);
  }

  /// The arguments are the neighbour, the middle, and the middle's place.
  static Expr slide(const ir::Call& call) {
    const auto* places = call.args[2].as<ir::Ramp>();
    if (places == nullptr || !ir::is_const_one(places->stride)) return call.args[0];
    const int lanes = call.type.lanes();
    const bool before = call.name == before_name;
    const Expr edge = ir::Broadcast::make(ir::extract_lane(call.args[0], before ? 0 : lanes - 1), lanes);
    std::vector<int> taken(lanes);
    std::iota(taken.begin(), taken.end(), before ? lanes - 1 : 1);
    return before ? ir::Shuffle::make({edge, call.args[1]}, taken) : ir::Shuffle::make({call.args[1], edge}, taken);
  }

  /// The arguments are a term, its weight, the next term, and so on.
  Expr dot(const ir::Call& call) const {
    const int lanes = call.type.lanes();
    const int bytes = call.args[0].type().bytes();
    // Channels that were shuffled apart can be shuffled into any order at no more cost.
    const int in_block = 16 / bytes;
    const std::vector<int> order = unpacked_order(
        lanes, in_block,
        bytes == 2 || call.args[0].as<ir::Load>() ? target_.natural_vector_size(Int(8 * bytes)) : in_block);
    std::vector<int> paired;
    std::vector<int> restored(lanes);
    for (int k = 0; k < lanes; ++k) {
      paired.insert(paired.end(), {order[k], lanes + order[k]});
      restored[order[k]] = k;
    }
    Expr sum;
    for (std::size_t k = 0; k < call.args.size(); k += 4) {
      const Expr products = Halide::widening_mul(ir::Shuffle::make({call.args[k], call.args[k + 2]}, paired),
                                                 ir::Shuffle::make_interleave({call.args[k + 1], call.args[k + 3]}));
      const Expr pairs = Halide::reinterpret(
          call.type.with_code(Halide::Type::UInt),
          ir::VectorReduce::make(bytes == 1 ? ir::VectorReduce::SaturatingAdd : ir::VectorReduce::Add, products,
                                 lanes));
      sum = sum.defined() ? sum + pairs : pairs;
    }
    return Halide::reinterpret(call.type, ir::Shuffle::make({sum}, restored));
  }

  /// Halide cannot shuffle by a variable, so the vector goes through the stack to `platform/x86/lookups.cpp`.
  Expr look_up(const ir::Call& call) const {
    const bool wide = has_vbmi(target_);
    const int lanes = call.type.lanes();
    const int copies = std::max(1, (wide ? 64 : 32) / lanes);
    const Expr levels = ir::Call::make(Halide::Handle(), ir::Call::make_struct, std::vector<Expr>(copies, call.args[0]),
                                       ir::Call::Intrinsic);
    const Expr table = host_of(call.name.substr(lookup_name.size()));
    const std::string entries = ir::unique_name("entries");
    return ir::Let::make(entries,
                         ir::Call::make(Halide::Handle(), wide ? "skerry_look_up_vbmi" : "skerry_look_up_avx2",
                                        {table, levels, copies * lanes}, ir::Call::Extern),
                         ir::Load::make(call.type, entries, lanes == 1 ? Expr(0) : ir::Ramp::make(0, 1, lanes), {}, {},
                                        ir::const_true(lanes), {}));
  }

  Target target_;
};

}  // namespace

bool has_avx2(const Target& target) {
  return target.arch == Target::X86 && !target.has_gpu_feature() && target.natural_vector_size<std::uint8_t>() >= 32;
}

bool has_vbmi(const Target& target) {
  return target.features_any_of(
      {Target::AVX512_Cannonlake, Target::AVX512_Zen4, Target::AVX512_Zen5, Target::AVX512_SapphireRapids});
}

std::optional<Expr> dot_in_pairs(const Target& target, Halide::Type type, const std::vector<Expr>& terms,
                                 const std::vector<double>& weights) {
  const Halide::Type narrow = terms.at(0).type();
  if (!has_avx2(target) || type.is_float() || type.bits() != 2 * narrow.bits()) return std::nullopt;
  if (narrow != UInt(8) && narrow != Int(16)) return std::nullopt;
  std::vector<Expr> arguments;
  for (std::size_t k = 0; k < terms.size(); k += 2) {
    const std::size_t next = std::min(k + 1, terms.size() - 1);
    const double a = weights[k];
    const double b = next > k ? weights[next] : 0;
    // The instruction for bytes saturates.
    if (narrow == UInt(8) && std::max({std::abs(a), std::abs(b), std::abs(a + b) - 1}) > 127) return std::nullopt;
    if (std::max(std::abs(a), std::abs(b)) > 32767) return std::nullopt;
    const Halide::Type weight = Int(narrow.bits());
    arguments.insert(arguments.end(), {terms[k], saturate(weight, Expr(a)), terms[next], saturate(weight, Expr(b))});
  }
  return ir::Call::make(type, dot_name, arguments, ir::Call::PureExtern);
}

Expr halves(const Expr& low, const Expr& high) {
  const auto bits = [](const Expr& half) { return Halide::cast<std::uint32_t>(Halide::cast<std::uint16_t>(half)); };
  return Halide::reinterpret<int>(bits(low) | (bits(high) << 16));
}

Expr dot_of_halves(const Target& target, const Expr& a, const Expr& b, const Expr& addend) {
  if (has_avx2(target)) return ir::Call::make(Int(32), halves_name, {a, b, addend}, ir::Call::PureExtern);
  const auto low = [](const Expr& word) { return Halide::cast<int>(Halide::cast<std::int16_t>(word)); };
  return (low(a) * low(b)) + ((a >> 16) * (b >> 16)) + addend;
}

Func routine_stage(const std::string& name, const std::vector<Halide::ExternFuncArgument>& arguments, Halide::Type type,
                   const std::vector<Var>& variables, const Expr& reads) {
  Func func;
  func.define_extern(name, arguments, type, variables);
  func.function().extern_definition_proxy_expr() = reads;
  return func;
}

std::optional<Expr> byte_of_table(const Target& target, const Halide::ImageParam& table, const Expr& level) {
  if (!has_avx2(target) || table.type() != UInt(8)) return std::nullopt;
  return ir::Call::make(UInt(8), lookup_name + table.name(), {level}, ir::Call::PureExtern);
}

Expr neighbour(const Target& target, const std::function<Expr(Expr)>& at, const Expr& i, int offset) {
  if (!has_avx2(target) || std::abs(offset) != 1) return at(i + offset);
  return ir::Call::make(at(i).type(), offset < 0 ? before_name : after_name, {at(i + offset), at(i), i},
                        ir::Call::PureExtern);
}

Expr as_written(const Expr& value) { return ir::Call::make(value.type(), written_name, {value}, ir::Call::PureExtern); }

// Halide takes the plain form for a shift that must not overflow, and spends five instructions on it.
Expr descale(const Expr& value, int bits) {
  const Halide::Type wrapping = value.type().with_code(Halide::Type::UInt);
  const Expr sum = Halide::reinterpret(wrapping, value) + (Halide::cast(wrapping, 1) << (bits - 1));
  return as_written(Halide::reinterpret(value.type(), sum)) >> bits;
}

// Halide's own form spends three more instructions on that one case.
Expr rounded_product(const Expr& a, const Expr& b) {
  return ir::Call::make(Int(16), product_name, {a, b}, ir::Call::PureExtern);
}

// The instructions that pack saturate from signed numbers, so a plain cast must clear the high bits first.
Expr narrow(Halide::Type type, const Expr& value) {
  if (value.type().bits() > 32 || value.type().bits() == type.bits()) return Halide::cast(type, value);
  return Halide::saturating_cast(type, as_written(Halide::reinterpret(Int(value.type().bits()), value)));
}

Expr host_of(const std::string& name) {
  const Expr buffer = ir::Variable::make(Halide::type_of<halide_buffer_t*>(), name + ".buffer");
  return ir::Call::make(Halide::Handle(), ir::Call::buffer_get_host, {buffer}, ir::Call::Extern);
}

void select_instructions(Halide::Pipeline& pipeline, const Target& target) {
  pipeline.add_custom_lowering_pass(new InstructionSelector(target));  // The pipeline deletes it.
}

}  // namespace skerry::halide
