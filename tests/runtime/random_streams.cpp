// Random graphs over time, beside a serial interpreter that knows nothing of plans, islands, state or threads: each of
// its steps says what it is on a frame in terms of its inputs on that frame and others.
#include <gmock/gmock.h>

#include <deque>
#include <map>
#include <random>
#include <ranges>
#include <set>

#include "runtime/stubs.hpp"
#include "runtime/toy_ops.hpp"
#include "skerry/ops/time.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using toy::Temper;
using Inputs = std::vector<Data>;

constexpr int frame_count = 24;

/// Nothing if the step failed on that frame, or one that it reads did.
using Outcome = std::optional<Data>;

struct Expression {
  Outcome on(int frame) const {
    const auto found = known.find(frame);
    return found != known.end() ? found->second : known.emplace(frame, compute(frame)).first->second;
  }

  Value value;
  std::function<Outcome(int frame)> compute;
  /// The last is the back edge, if there is one.
  std::vector<const Expression*> reads;
  bool after_feedback = false;
  /// It looks ahead at something that depends on a feedback, so it can close no cycle.
  bool ahead_of_feedback = false;
  mutable std::map<int, Outcome> known;
};
using Step = const Expression*;

/// The frames from `last` backwards on which a step had a value.
std::vector<int> frames_with_value(Step step, int last) {
  std::vector<int> frames;
  for (int frame = last; frame >= 0; --frame)
    if (step->on(frame) && !step->on(frame)->empty()) frames.push_back(frame);
  return frames;
}

bool holds(const Data& condition) {
  if (condition.empty()) return false;
  return condition.is_list() ? !condition.list().empty() : condition.tensor().numbers()[0] != 0;
}

/// Runs a function of plain values as an op runs: for each entry of a list, and not at all on what is skipped.
Data mapped(const Inputs& inputs, const std::function<Data(const Inputs&)>& plain) {
  if (std::ranges::any_of(inputs, &Data::empty)) return {};
  if (!inputs[0].is_list()) return plain(inputs);
  List results;
  for (Inputs each = inputs; const Data& entry : inputs[0].list()) {
    each[0] = entry;
    results.push_back(mapped(each, plain));
  }
  return results;
}

/// The digest of the last `size` of these values, which are newest first.
Data window_digest(Inputs values, int size) {
  if (std::ssize(values) < size) return {};
  values.resize(size);
  std::ranges::reverse(values);
  return toy::digest(values, 0, Temper::steady);
}

class Sample {
 public:
  explicit Sample(unsigned seed) : random_(seed) {
    for (int index = 0; index < frame_count; ++index) {
      const PixelFormat format = PixelFormat::of(below(5) == 0 ? Color::bgr : Color::gray);
      frames_.push_back(below(15) == 0 ? Outcome() : noise(format, {below(8) == 0 ? 3 : 2, 2}, random_()));
    }
    const Step frame = &steps_.emplace_back(Expression{input("frame"), [this](int index) { return frames_[index]; }});
    pictures_ = {frame};
    numbers_ = {digest({frame})};
    tracks_ = {regions_from(numbers_[0])};
    lists_ = {ids(tracks_[0])};
    for (int count = 3 + below(25); count > 0; --count) add_step();
    for (Expression* open : feedbacks_) close(*open);
    for (const auto* kind : {&numbers_, &numbers_, &lists_, &pictures_}) outputs_.push_back(any_of(*kind));
    outputs_.push_back(numbers_.back());
  }

  Graph graph() const {
    Graph graph{{steps_[0].value}, {}};
    for (const Step output : outputs_) graph.outputs.push_back(output->value);
    return graph;
  }

  std::shared_ptr<Source> source() const {
    return scripted([frames = frames_](int index) -> std::optional<Frame> {
      if (index == frame_count) return std::nullopt;
      return frames[index] ? Frame{.data = *frames[index]} : Frame{.error = std::make_exception_ptr(Error("damaged"))};
    });
  }

  /// Nothing if any step that the outputs need has failed.
  std::optional<Inputs> expected(int frame) const {
    std::set<Step> seen;
    for (std::vector<Step> due = outputs_; !due.empty();) {
      const Step step = due.back();
      due.pop_back();
      if (!step->on(frame)) return std::nullopt;
      if (seen.insert(step).second) due.insert(due.end(), step->reads.begin(), step->reads.end());
    }
    Inputs outputs;
    for (const Step output : outputs_) outputs.push_back(*output->on(frame));
    return outputs;
  }

 private:
  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  /// Mostly a recent one, so that chains grow long.
  Step any_of(const std::vector<Step>& steps) {
    return steps[steps.size() - 1 - below(below(3) == 0 ? steps.size() : std::min<std::size_t>(steps.size(), 3))];
  }
  std::vector<Step>& any_kind() { return *std::array{&numbers_, &numbers_, &lists_, &tracks_, &pictures_}[below(5)]; }

  /// `compute` is asked only about frames on which the source and all of `reads` are sound.
  Expression* add(const Value& value, const std::vector<Step>& reads,
                  const std::function<Data(const Inputs&, int)>& compute) {
    const auto guarded = [this, reads, compute](int frame) -> Outcome {
      Inputs inputs;
      for (const Step read : reads) {
        if (!read->on(frame)) return std::nullopt;
        inputs.push_back(*read->on(frame));
      }
      try {
        return frames_[frame] ? Outcome(compute(inputs, frame)) : std::nullopt;
      } catch (const Error&) {
        return std::nullopt;
      }
    };
    return &steps_.emplace_back(Expression{value, guarded, reads,
                                           std::ranges::any_of(reads, &Expression::after_feedback),
                                           std::ranges::any_of(reads, &Expression::ahead_of_feedback)});
  }

  Step digest(const std::vector<Step>& reads) {
    const int salt = below(3);
    const auto temper = static_cast<Temper>(std::max(0, below(6) - 3));
    std::vector<Value> values;
    values.reserve(reads.size());
    for (const Step read : reads) values.push_back(read->value);
    return add(toy::digest(values, salt, temper), reads, [=](const Inputs& in, int) {
      return mapped(in, [=](const Inputs& each) { return toy::digest(each, salt, temper); });
    });
  }
  Step regions_from(Step number) {
    return add(toy::regions_from(number->value), {number},
               [](const Inputs& in, int) { return in[0].empty() ? Data() : toy::regions_from(in[0]); });
  }
  Step ids(Step tracks) {
    return add(toy::id_of(tracks->value), {tracks}, [](const Inputs& in, int) {
      return mapped(in, [](const Inputs& each) { return toy::id_of(each[0]); });
    });
  }

  /// Whether a value from another frame can stand on this one: a picture needs its format, and the size of `own`.
  bool fits(const Data& other, const Data& own, int frame) const {
    if (other.kind() != Kind::image) return true;
    return own.empty() ? other.image().format() == frames_[frame]->image().format() : other.type() == own.type();
  }

  void add_step() {
    const std::array<void (Sample::*)(), 8> choices{
        &Sample::add_arithmetic, &Sample::add_arithmetic, &Sample::add_gate,      &Sample::add_delay,
        &Sample::add_window,     &Sample::add_feedback,   &Sample::add_lookahead, &Sample::add_list_op};
    (this->*choices[below(choices.size())])();
  }

  void add_arithmetic() {
    const Step x = any_of(numbers_);
    if (below(4) > 0) return numbers_.push_back(digest({x, any_of(below(3) == 0 ? pictures_ : numbers_)}));
    numbers_.push_back(add(toy::accumulate(x->value), {x}, [x](const Inputs& in, int frame) {
      Data total = toy::whole(0);
      const std::vector<int> frames = frames_with_value(x, frame);
      for (const int earlier : std::views::reverse(frames))
        total = toy::digest(Inputs{*x->on(earlier), total}, 0, Temper::steady);
      return in[0].empty() ? Data() : total;
    }));
  }

  void add_list_op() {
    const Step list = any_of(lists_);
    switch (below(5)) {
      case 0:
        return tracks_.push_back(regions_from(any_of(numbers_)));
      case 1:
        return lists_.push_back(ids(any_of(tracks_)));
      case 2:
        return lists_.push_back(digest({list, any_of(numbers_)}));
      case 3:
        return lists_.push_back(add(toy::through_model(list->value, below(4)), {list}, [](const Inputs& in, int) {
          return mapped(
              in, [](const Inputs& each) { return each[0] == toy::whole(4) ? throw Error("injected") : each[0]; });
        }));
      default:
        numbers_.push_back(digest({add(count(list->value), {list}, [](const Inputs& in, int) {
          return in[0].empty() ? Data() : toy::whole(static_cast<int>(in[0].list().size()));
        })}));
    }
  }

  void add_gate() {
    std::vector<Step>& kind = any_kind();
    const Step x = any_of(kind);
    const Step other = any_of(kind);
    const Step condition = any_of(below(2) == 0 ? numbers_ : lists_);
    const int n = 2 + below(3);
    const int choice = below(4);
    if (choice == 0)
      return kind.push_back(
          add(every(x->value, n), {x}, [n](const Inputs& in, int frame) { return frame % n == 0 ? in[0] : Data(); }));
    if (choice == 1)
      return kind.push_back(add(coalesce({x->value, other->value}), {x, other},
                                [](const Inputs& in, int) { return in[in[0].empty() ? 1 : 0]; }));
    const bool wanted = choice == 2;
    kind.push_back(add(wanted ? when(x->value, condition->value) : unless(x->value, condition->value), {x, condition},
                       [wanted](const Inputs& in, int) { return holds(in[1]) == wanted ? in[0] : Data(); }));
  }

  void add_delay() {
    std::vector<Step>& kind = any_kind();
    const Step x = any_of(kind);
    if (below(2) == 0)
      return kind.push_back(add(hold(x->value), {x}, [this, x](const Inputs& in, int frame) {
        const std::vector<int> frames = frames_with_value(x, frame);
        return !frames.empty() && fits(*x->on(frames[0]), in[0], frame) ? *x->on(frames[0]) : Data();
      }));
    const bool initial = &kind == &numbers_ && below(2) == 0;
    kind.push_back(
        add(initial ? previous(x->value, 3) : previous(x->value), {x}, [=, this](const Inputs& in, int frame) {
          const std::vector<int> frames = frames_with_value(x, frame - 1);
          if (in[0].empty()) return Data();
          if (!frames.empty() && fits(*x->on(frames[0]), in[0], frame)) return *x->on(frames[0]);
          return initial ? toy::whole(3) : in[0];
        }));
  }

  void add_window() {
    const int size = 1 + below(3);
    if (const Step x = any_of(numbers_); below(2) == 0)
      return numbers_.push_back(
          add(toy::digest({window(x->value, size)}, 0, Temper::steady), {x}, [=](const Inputs&, int frame) {
            Inputs values;
            for (const int earlier : frames_with_value(x, frame)) values.push_back(*x->on(earlier));
            return window_digest(values, size);
          }));
    const Step tracks = any_of(tracks_);
    const Step x = digest({ids(tracks), any_of(numbers_)});
    const auto of_track = [=](const Data& track, int frame) {
      Inputs values;
      for (const int earlier : frames_with_value(x, frame)) {
        const std::vector<Region> regions = tracks->on(earlier)->regions();
        for (std::size_t index = 0; index < regions.size(); ++index)
          if (const Data entry = x->on(earlier)->list()[index];
              regions[index].id == track.region().id && !entry.empty())
            values.push_back(entry);
      }
      return window_digest(values, size);
    };
    lists_.push_back(add(toy::digest({window(x->value, size, tracks->value)}, 0, Temper::steady), {x, tracks},
                         [=](const Inputs& in, int frame) {
                           return mapped({in[1]}, [&](const Inputs& each) { return of_track(each[0], frame); });
                         }));
  }

  void add_lookahead() {
    std::vector<Step>& kind = any_kind();
    const Step x = any_of(kind);
    const int frames = 1 + below(3);
    Expression* made = add(upcoming(x->value, frames), {x}, [=, this](const Inputs& in, int frame) {
      for (int later = std::min(frame + frames, frame_count - 1); later > frame; --later)
        if (x->on(later) && fits(*x->on(later), in[0], frame)) return *x->on(later);
      return in[0];
    });
    made->ahead_of_feedback |= x->after_feedback;
    kind.push_back(made);
  }

  void add_feedback() {
    const bool initial = below(3) > 0;
    const std::size_t own = steps_.size();
    Expression* made = add(initial ? feedback(2) : feedback(), {}, [=, this](const Inputs&, int frame) {
      for (int earlier = frame - 1; earlier >= 0; --earlier)
        if (const Outcome last = steps_[own].reads.back()->on(earlier)) return *last;
      return initial ? toy::whole(2) : Data();
    });
    made->after_feedback = true;
    feedbacks_.push_back(made);
    const Step x = any_of(numbers_);
    numbers_.push_back(add(coalesce({made->value, x->value}), {made, x},
                           [](const Inputs& in, int) { return in[in[0].empty() ? 1 : 0]; }));
  }

  void close(Expression& open) {
    Step next = any_of(numbers_);
    while (next->ahead_of_feedback) next = any_of(numbers_);
    close_cycle(open.value, next->value);
    open.reads.push_back(next);
  }

  std::mt19937 random_;
  std::vector<Outcome> frames_;
  std::deque<Expression> steps_;
  std::vector<Step> pictures_;
  std::vector<Step> numbers_;
  std::vector<Step> tracks_;
  std::vector<Step> lists_;
  std::vector<Expression*> feedbacks_;
  std::vector<Step> outputs_;
};

TEST(RandomStreams, GiveWhatASerialInterpreterGives) {
  static unsigned seed = 0;
  int failed = 0;
  int sound = 0;
  for (const unsigned last = seed + 150; seed < last; ++seed) {
    const Sample sample(seed);
    std::map<int, std::string> errors;
    for (const int threads : {1, 2, 8}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << " on " << threads << " threads");
      std::array<int, 2> next_frame{};
      for (const Result& result :
           compile(sample.graph(), {.threads = threads}).stream({Feed{sample.source()}, Feed{sample.source()}})) {
        const int frame = next_frame.at(result.feed)++;
        const std::optional<Inputs> expected = sample.expected(frame);
        ++(expected ? sound : failed);
        ASSERT_EQ(result.frame, frame);
        ASSERT_EQ(!result.error, expected.has_value()) << "frame " << frame << ": " << result.error_message();
        ASSERT_TRUE(!expected || result.outputs() == *expected) << "frame " << frame;
        ASSERT_EQ(result.error_message(), errors.try_emplace(frame, result.error_message()).first->second);
      }
      ASSERT_THAT(next_frame, testing::Each(frame_count));
    }
  }
  EXPECT_GT(failed, sound / 10);
  EXPECT_GT(sound, failed);
}

}
}
