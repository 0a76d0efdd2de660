// Pipelines whose outputs give what a test has written down.
#pragma once

#include <map>

#include "fixture.hpp"

namespace skerry::test {

struct Script {
  std::string name;
  Type type;
  /// Its value on each frame. An exception fails the frame.
  std::function<Data(std::int64_t frame)> value;
};

/// These values, and after them skipped ones.
Script script(std::string name, Type type, std::vector<Data> values);
/// A step with that name, which takes the frame.
Value scripted(const Value& frame, Script script);

class ScriptedJob : public JobFixture {
 protected:
  /// Makes `pipeline` one with these outputs, and then `frame`.
  void give(const std::vector<Script>& scripts);
  /// A feed of this many frames, at 25 a second.
  static FeedSpec clip(int frames, const std::string& name = "clip");
  /// The rows of a CSV file without quotes, each as its cells that are not empty.
  using Cells = std::map<std::string, std::string>;
  std::vector<Cells> rows(const std::string& name) const;
  std::vector<std::string> column(const std::string& name, const std::string& column) const;
};

inline const Type regions = Type::list(Type::region());
inline const Type real = Type::tensor(DType::f32, {});
inline const Type whole = Type::tensor(DType::i64, {});

Tensor number(double value, DType dtype = DType::f32);
Object word(std::string text);
/// A region from 10, 20 to 40, 60, with a score of 0.5.
Region thing(int class_id, std::string label, std::optional<std::int64_t> id = {});

inline const Type crossings_type =
    Type::list(Type::record({{"region", Type::region()}, {"line", whole}, {"direction", whole}, {"count", whole}}));
Record crossing(const Region& region, int line, int direction, int count = 1);

inline const Type events_type = Type::list(Type::record({{"event", Type::object("word")},
                                                         {"region", Type::region()},
                                                         {"start", real},
                                                         {"end", real},
                                                         {"score", real},
                                                         {"zones", Type::record({{"door", real}, {"till", real}})},
                                                         {"picture", Type::image(PixelFormat::of(Color::gray))}}));
Record began(const Region& region, double start);
Record ended(const Region& region, double start, double end, double at_door);

}
