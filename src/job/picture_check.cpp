#include "job/picture_check.hpp"

#include <algorithm>

#include "io/paths.hpp"

namespace skerry::job {

void check_takes_pictures(const Pipeline& pipeline, const FeedSpec& feed) {
  const auto may_give_anything = [](const SourceSpec& each) {
    return each.source || io::extension_of(each.url) == ".npy" || each.options.depth != Depth::u8;
  };
  const std::vector<Value>& inputs = pipeline.graph().inputs;
  if (feed.sources.size() != inputs.size() || std::ranges::any_of(feed.sources, may_give_anything)) return;
  std::exception_ptr first_error;
  for (const Color color : {Color::i420, Color::bgr, Color::gray, Color::bgra}) {
    std::vector<Type> types;
    for (const SourceSpec& each : feed.sources) {
      const Type& declared = inputs[types.size()].type();
      const Type picture = declared.known() ? declared : Type::image(PixelFormat::of(color));
      types.push_back(each.constant.empty() ? picture : each.constant.type());
    }
    try {
      pipeline.output_types(types);
      return;
    } catch (const UsageError&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  std::rethrow_exception(first_error);
}

}
