#include "core/kernel_table.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>

#include "core/backends.hpp"
#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/node.hpp"
#include "core/pixel_aspect.hpp"
#include "core/type_rules.hpp"

namespace skerry {
namespace {

/// An island's inputs on later frames, as the arguments of its op. An op that looks ahead is alone in its island.
struct LaterArguments {
  LaterArguments(std::span<const LaterFrame> ahead, const std::vector<int>& arguments) {
    data.reserve(ahead.size() * arguments.size());
    for (const LaterFrame& later : ahead) {
      for (const int argument : arguments) data.push_back(later.inputs[argument]);
      frames.push_back({std::span(data).last(arguments.size()), later.frame, later.time, later.clock});
    }
  }

  std::vector<Data> data;
  std::vector<LaterFrame> frames;
};

/// Runs an island's kernels in order, and frees each value after its last reader.
class KernelSequence : public Executable {
 public:
  KernelSequence(const Island& island, std::vector<const Kernel*> kernels)
      : island_(island),
        kernels_(std::move(kernels)),
        last_reader_(island.inputs.size() + island.nodes.size()),
        output_index_(last_reader_.size(), -1) {
    for (std::size_t node = 0; node < island.nodes.size(); ++node) {
      for (const int argument : island.nodes[node].arguments) last_reader_[argument] = node;
      if (island.nodes[node].operation.op->stateful) stateful_.push_back(node);
    }
    for (int index = 0; index < std::ssize(island.outputs); ++index) output_index_[island.outputs[index]] = index;
    const std::vector<int>& first = island.nodes[0].arguments;
    direct_ = island.nodes.size() == 1 && first.size() == island.inputs.size() && std::ranges::is_sorted(first);
  }

  void run(Call& call) const override {
    if (direct_) return run_kernel(0, call, call);
    std::vector<Data> values(call.inputs.begin(), call.inputs.end());
    values.resize(last_reader_.size());
    std::vector<Data> inputs;
    std::vector<Type> types;
    for (std::size_t node = 0; node < kernels_.size(); ++node) {
      const auto& [operation, arguments] = island_.nodes[node];
      const std::size_t number = call.inputs.size() + node;
      Data& output = output_index_[number] < 0 ? values[number] : call.outputs[output_index_[number]];
      inputs.clear();
      types.clear();
      for (const int argument : arguments) {
        inputs.push_back(values[argument]);
        types.push_back(call.types[argument]);
      }
      types.push_back(call.types[number]);
      if (skips(operation, inputs)) {
        output = {};
      } else {
        if (output.empty() && !forwards(*operation.op)) output = allocate_output(types.back());
        std::any no_state;
        Call single{inputs,     {&output, 1}, types,    operation.op->stateful ? state_of(node, call) : no_state,
                    call.frame, call.time,    call.tick};
        const LaterArguments later(call.ahead, arguments);
        single.ahead = later.frames;
        single.clock = call.clock;
        single.last = call.last;
        run_kernel(node, single, call);
      }
      if (&output != &values[number]) values[number] = output;
      for (const int argument : arguments)
        if (last_reader_[argument] == node) values[argument] = {};
    }
  }

 private:
  /// A lone stateful op has the island's state to itself, and so finds it again whatever else another plan puts there.
  std::any& state_of(std::size_t node, Call& call) const {
    if (stateful_.size() == 1) return call.state;
    if (!call.state.has_value()) call.state = std::vector<std::any>(stateful_.size());
    return std::any_cast<std::vector<std::any>&>(call.state)[std::ranges::find(stateful_, node) - stateful_.begin()];
  }

  void run_kernel(std::size_t node, Call& call, Call& of_island) const {
    const Operation& operation = island_.nodes[node].operation;
    try {
      kernels_[node]->run(operation, call);
      check_output(call);
      pass_on_pixel_aspect(operation, call);
    } catch (...) {
      of_island.culprit = node;
      if (operation.op->internal) throw;
      rethrow_within(operation.op->name);
    }
    if (call.note.empty() || of_island.culprit) return;
    of_island.note = call.note;
    of_island.culprit = node;
  }

  static void check_output(const Call& call) {
    const Data& output = call.outputs[0];
    if (output.is_list()) return check_length(output.list().size());
    // The next kernel trusts the type rule with its memory.
    if (!call.types.back().admits(output.type()))
      fail("its kernel gave {}, and its type rule {}; make them agree", to_string(output.type()),
           to_string(call.types.back()));
  }

  const Island& island_;
  std::vector<const Kernel*> kernels_;
  std::vector<std::size_t> last_reader_;
  std::vector<int> output_index_;
  /// The nodes that keep state.
  std::vector<std::size_t> stateful_;
  /// The island's call is already that of its only kernel.
  bool direct_ = false;
};

class KernelTable : public Backend {
 public:
  explicit KernelTable(std::string name) : name_(std::move(name)) {}

  void add(Kernel kernel) {
    const std::scoped_lock lock(mutex_);
    std::list<Kernel>& kernels = kernels_[kernel.op];
    kernels.push_front(std::move(kernel));
  }

  std::string name() const override { return name_; }
  Verdict supports(const Operation& operation) const override { return choose(operation).second; }

  std::unique_ptr<Executable> load(const Island& island, const Bytes& /*code*/) const override {
    std::vector<const Kernel*> kernels;
    for (const Island::Node& node : island.nodes) {
      kernels.push_back(choose(node.operation).first);
      if (kernels.back() == nullptr) fail("the backend '{}' has no kernel for '{}'", name_, node.operation.op->name);
    }
    return std::make_unique<KernelSequence>(island, std::move(kernels));
  }

 private:
  std::pair<const Kernel*, Verdict> choose(const Operation& operation) const {
    const std::scoped_lock lock(mutex_);
    Verdict verdict = Verdict::no("");
    const auto found = kernels_.find(kernel_key(*operation.op));
    if (found == kernels_.end()) return {nullptr, verdict};
    for (const Kernel& kernel : found->second) {
      verdict = kernel.supports ? kernel.supports(operation) : Verdict::yes();
      if (verdict.answer != Verdict::Answer::no) return {&kernel, verdict};
    }
    return {nullptr, verdict};
  }

  std::string name_;
  mutable std::mutex mutex_;
  std::map<std::string, std::list<Kernel>> kernels_;
};

}

bool add_kernel(const std::string& table, Kernel kernel) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<KernelTable>> tables;
  if (!kernel.run) refuse("the kernel for '{}' needs a function to run", kernel.op);
  const std::scoped_lock lock(mutex);
  std::shared_ptr<KernelTable>& entry = tables[table];
  if (!entry) add_builtin_backend(entry = std::make_shared<KernelTable>(table));
  entry->add(std::move(kernel));
  return true;
}

void define_kernel(Kernel kernel) {
  kernel.op = kernel_key(find_op(kernel.op));
  add_kernel("user", std::move(kernel));
}

bool runs_op_by_op(const Backend& backend) { return dynamic_cast<const KernelTable*>(&backend) != nullptr; }

Data allocate_output(const Type& type, MemorySpace space) {
  if (type.is_list()) return {};
  if (type.kind() == Kind::image && type.size().known())
    return Image(type.format(), type.size(), space).with_pixel_aspect(type.pixel_aspect());
  if (type.kind() == Kind::tensor && type.shape().known()) return Tensor(type.dtype(), type.shape(), space);
  return {};
}

bool skips(const Operation& operation, std::span<const Data> inputs) {
  for (std::size_t index = 0; index < inputs.size(); ++index)
    if (unusable(inputs[index]) && !port_of(operation, index).whole) return true;
  return false;
}

}
