#include "program.hpp"

namespace skerry::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Bundles : public ProgramTest {
 protected:
  /// The demo's pipeline as `mesh.yaml`, with its models beside it, and its clip's first frame as `face.png`.
  void copy_demo() const {
    ASSERT_THAT(shell(R"(cp "$root"/.deps/demo/*.tflite . && ffmpeg -v error -i clip.mp4 -frames:v 1 face.png &&
                         sed 's,../../.deps/demo/,,' "$root"/examples/face_mesh/face_mesh.yaml >mesh.yaml)"),
                Ends(0, ""));
  }

  void write_small_pipeline() const {
    folder.write("small.yaml", R"(skerry: 1
inputs: [frame]
steps:
  soft: {op: gaussian_blur, in: frame, size: 3}
  sum: {op: reduce_sum, in: soft}
outputs: [sum]
)");
    picture("gray.png", 200);
  }
};

TEST_F(Bundles, GiveTheSameResultsWithoutModelsOrPipelineFile) {
  copy_demo();
  const std::string options = " --frames 10 --results - --save picture=o.npy && /usr/bin/cksum o.npy";
  const std::string cached = "export SKERRY_CACHE=cache SKERRY_CACHE_MB=100; ";
  ASSERT_THAT(shell(cached + "skerry build mesh.yaml clip.mp4 -o mesh.bundle"), Ends(0, "wrote mesh.bundle, for i420"));
  const Outcome plain = shell(cached + "skerry run mesh.yaml clip.mp4" + options);
  ASSERT_THAT(plain.out, HasSubstr("points"));
  shell("rm -r *.tflite mesh.yaml cache");

  for (const std::string program : {R"("$program")", R"("$program"-runtime)"}) {
    const std::string command = "PATH=/nowhere TMPDIR=/nowhere " + program + " run mesh.bundle clip.mp4";
    const Outcome bundled = shell(command + options);
    EXPECT_THAT(bundled, Ends(0, "10 frames"));
    EXPECT_TRUE(bundled.out == plain.out) << program;
  }
  EXPECT_THAT(shell("skerry explain mesh.bundle clip.mp4").out, HasSubstr("the bundle's code for x86-64"));
  EXPECT_THAT(shell("skerry run mesh.bundle face.png"), Ends(2, "was built for the format 'image i420"));
  EXPECT_THAT(shell("skerry run mesh.bundle clip.mp4 --set a=1"), Ends(2, "--set cannot change the bundle"));
  EXPECT_THAT(shell("skerry run mesh.bundle clip.mp4 --results mesh.bundle"), Ends(2, "a file of the pipeline"));
  EXPECT_THAT(shell("head -c 5000 mesh.bundle >cut; skerry run cut clip.mp4"), Ends(2, "'cut': it is cut short"));
}

TEST_F(Bundles, RunOnAProgramAndALibraryThatLinkNoHalide) {
  EXPECT_THAT(shell(R"(ldd "$program")").out, HasSubstr("libHalide"));
  const std::string libraries = shell(R"(ldd "$program"-runtime)").out;
  EXPECT_THAT(libraries, HasSubstr("libskerry_runtime.so"));
  EXPECT_THAT(libraries, Not(HasSubstr("libHalide")));
}

TEST_F(Bundles, ChooseTheCodeThatAnOlderProcessorRuns) {
  write_small_pipeline();
  ASSERT_THAT(shell("skerry build small.yaml gray.png -o b"), Ends(0, ""));
  const std::string wanted = shell("skerry run b gray.png --results -").out;
  ASSERT_THAT(wanted, HasSubstr("sum"));
  // QEMU ends the program at an instruction that its processor lacks.
  const auto on = [&](const std::string& cpu, const std::string& command) {
    return shell("qemu-x86_64 -cpu " + cpu + R"( "$program"-runtime )" + command).out;
  };
  EXPECT_THAT(on("Haswell", "explain b gray.png"), HasSubstr("code for x86-64-v3\n"));
  EXPECT_EQ(on("Haswell", "run b gray.png --results -"), wanted);
  EXPECT_EQ(on("qemu64", "run b gray.png --results -"), wanted);
}

TEST_F(Bundles, TakeEachFormatOfAFolderAndAPluginsOps) {
  picture("photos/a.png", 5);
  ASSERT_THAT(shell(R"(ffmpeg -v error -i clip.mp4 -frames:v 1 photos/b.jpg &&
                       skerry build p.yaml photos --plugin "$plugin" -o b)"),
              Ends(0, "for gray u8; i420"));
  EXPECT_THAT(shell(R"(ls photos/* >list.txt; skerry build p.yaml list.txt --plugin "$plugin" -o b)"),
              Ends(0, "for gray u8; i420"));
  const std::vector<Json> lines = shell(R"("$program"-runtime run --plugin "$plugin" b photos --results -)").lines();
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_EQ(lines[1]["outputs"]["size"], 176);
  EXPECT_THAT(shell("skerry run b photos"), Ends(2, "load the plugin"));
  EXPECT_THAT(shell(R"(skerry build p.yaml photos --plugin "$plugin" -o p.yaml)"), Ends(2, "would overwrite p.yaml"));
}

TEST_F(Bundles, AreNotNeededForASecondRunToSkipCompilingAndReadingModels) {
  copy_demo();
  const std::string cached = "export SKERRY_CACHE=cache SKERRY_CACHE_MB=100; ";
  const std::string run = " run mesh.yaml face.png --results ";
  ASSERT_THAT(shell(cached + "for i in 1 2 3; do skerry" + run + "$i.jsonl & jobs+=($!); done; " +
                    "for job in ${jobs[@]}; do wait $job || exit; done; cmp 1.jsonl 2.jsonl && cmp 1.jsonl 3.jsonl"),
              Ends(0, ""));
  EXPECT_THAT(shell("ls cache/compiled").out, Not(HasSubstr("partial")));

  const char* const reader = "tensorflow_lite_frontend";
  const Outcome second = shell(cached + "PATH=/nowhere LD_DEBUG=files skerry" + run + "-");
  EXPECT_THAT(second.out, HasSubstr("points"));
  EXPECT_EQ(second.out, contents("1.jsonl"));
  EXPECT_EQ(second.err.find(reader), std::string::npos);
  const Outcome other_build = shell(cached + R"(LD_DEBUG=files "$program"-runtime)" + run + "-");
  EXPECT_NE(other_build.err.find(reader), std::string::npos);
}

}  // namespace
}  // namespace skerry::test
