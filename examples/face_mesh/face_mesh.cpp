// The work of face_mesh.yaml, in C++.
#include <cstdio>
#include <skerry/skerry.hpp>

namespace sk = skerry;

int main(int argc, char** argv) try {
  if (argc != 4) throw sk::UsageError("usage: example_face_mesh MODEL_FOLDER VIDEO OUT.mp4");
  const std::string folder = argv[1];
  const sk::Model blazeface =
      sk::load_model(folder + "/face_detection_short_range.tflite",
                     {.input = {{"color", "rgb"}, {"fit", "letterbox"}, {"scale", 2.0 / 255}, {"mean", 1}}});
  const sk::Model landmarks =
      sk::load_model(folder + "/face_landmark.tflite", {.input = {{"color", "rgb"}, {"scale", 1.0 / 255}}});

  const sk::Value frame = sk::input("frame");
  const sk::Value faces = sk::detect(blazeface, frame, {.decoder = "blazeface", .score = 0.5, .merge = "weighted"});
  const sk::Value squares = sk::align(faces, {.scale = 1.5, .square = true, .level = {{0, 1}}});
  const sk::Value mesh = sk::to_points(sk::infer_each(landmarks, frame, squares)["conv2d_21"], {.values = 3});
  const sk::Value picture = sk::draw(frame, mesh, {.boxes = false, .labels = false}).named("picture");
  const sk::Pipeline pipeline = sk::compile({{frame}, {mesh, picture}});

  const auto video = sk::open(argv[2]);
  const auto writer = sk::save("picture", argv[3], {.source = video->info()});
  for (const sk::Result& result : pipeline.stream(video)) {
    for (const sk::Region& face : result[mesh].regions())
      std::printf("%.3f s: the tip of a nose at %.1f, %.1f\n", result.time, face.points[1].x, face.points[1].y);
    writer->write(result);
  }
  writer->finish();
} catch (const sk::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
