#pragma once

#include "fixture.hpp"
#include "serve/service.hpp"

namespace skerry::test {

/// A server without HTTP, on a camera that the test feeds frame by frame.
class ServiceFixture : public JobFixture {
 protected:
  /// From the text of a pipeline file after its first line. The op `spot` gives a region round a picture's bright
  /// pixels, and `brighten` adds 10 to a picture and counts its runs in `brightened`.
  Pipeline pipeline_of(const std::string& yaml) const;
  void serve(const std::string& yaml, std::vector<FeedSpec> feeds, JobOptions job = {},
             const ServerOptions& options = {});
  void reload(const std::string& yaml, const std::vector<FeedSpec>& feeds);

  /// Gives the camera a frame with a spot at this column, and returns its line of the results.
  Json show(int column);
  /// A source's newest picture, decoded. It is empty if there is none.
  Data snapshot(const std::string& source = "camera", int width = 0);
  static Image decoded(const std::string& jpeg);

  static std::atomic<int> brightened;
  std::shared_ptr<PushSource> camera = std::make_shared<PushSource>("camera", true);
  std::optional<serve::Service> service;
  std::optional<serve::LineBroadcast::Listener> listener;
  int shown = 0;
};

/// 160 by 120 and gray, at level 50, with a square of 40 at level 200 from this column and row 40 on.
Image spot_at(int column);

}
