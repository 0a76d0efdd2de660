// A picture that was sent to the server, from its bytes to its result.
#include "serve/sent_picture.hpp"

#include <utility>

#include "api/pipeline_impl.hpp"
#include "io/sources/picture_source.hpp"
#include "serve/service.hpp"

namespace skerry::serve {
namespace {

/// It stands for the source in the result.
constexpr const char* name = "request";

class OneFrame : public Source {
 public:
  explicit OneFrame(Frame frame) : frame_(std::move(frame)) {}

  SourceInfo info() const override { return {.name = name, .single = true, .frames = 1}; }
  std::optional<Frame> read() override { return std::exchange(frame_, {}); }

 private:
  std::optional<Frame> frame_;
};

}

Frame decode_picture(std::string file, const OpenOptions& options, std::int64_t max_pixels) {
  const io::PixelLimit limit(max_pixels);
  // With the name of a JPEG, one that has more behind it, as a phone's does, is not taken for a video.
  const char* extension = file.starts_with("\xFF\xD8") ? ".jpg" : "";
  const std::unique_ptr<io::PictureBytes> bytes = io::PictureBytes::in_memory(std::move(file), extension);
  try {
    const io::OpenDecoder open = io::decoder_for(*bytes);
    if (open == nullptr) fail("it is no picture that Skerry reads; send the file of a JPEG or a PNG, say, as the body");
    return io::frame_of(open(*bytes, {.first_only = true, .upright = options.upright})->decode(0), options, name);
  } catch (const io::TooManyPixels& error) {
    throw TooLarge(fmt::format("{}: {}", name, error.what()));
  } catch (const Error& error) {
    refuse("{}: {}", name, error.what());
  }
}

Result run_picture(const Pipeline& pipeline, Frame frame, const FeedSpec* like, const StreamOptions& options) {
  const std::vector<InputSpec>& inputs = pipeline.impl().runtime.inputs();
  Feed feed(inputs.size());
  std::vector<std::string> open;
  const auto picture = std::make_shared<OneFrame>(std::move(frame));
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (like != nullptr && !like->sources[index].constant.empty()) {
      feed[index] = std::make_shared<OneFrame>(Frame{.data = like->sources[index].constant});
    } else if (inputs[index].used) {
      feed[index] = picture;
      open.push_back(inputs[index].name);
    }
  }
  if (open.size() > 1)
    refuse("the pipeline needs {}, and a picture is only one of them; add a source whose constants give the others",
           listed(open));
  if (open.empty()) refuse("no input of the pipeline is left for a picture; give it one that an output needs");
  return pipeline.stream({std::move(feed)}, options).pull().value();  // NOLINT(bugprone-unchecked-optional-access)
}

}
