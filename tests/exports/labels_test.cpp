#include <gmock/gmock.h>

#include <sstream>

#include "skerry/model.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;

std::vector<std::string> labels_in(const std::string& text) {
  return read_labels(ScratchFolder().write("labels.txt", text));
}

TEST(Labels, MayNumberTheirLines) {
  for (const char* text :
       {"0  person\n1  7 up\n3  city bus\n", "0 person\n1 7 up\n\n3 city bus", "0: person\n1: 7 up\n3: city bus",
        "0,person\r\n1,7 up\r\n3,city bus\r\n", "3\tcity bus\n0\tperson\n1\t7 up",
        "  0 : person\n  1 : 7 up\n003 : city bus", " \n0  person\n1  7 up\n \n3  city bus",
        "0. person\n1. 7 up\n3. city bus", "0) person\n1) 7 up\n3) city bus", "0=person\n1=7 up\n3=city bus",
        "id;name\n0;person\n1;\"7 up\"\n3;\"city bus\"", "0: 'person'\n1: '7 up'\n3: 'city bus'",
        "{0: 'person',\n 1: '7 up',\n 3: 'city bus'}", R"({"0": "person", "1": "7 up", "3": "city bus"})"})
    EXPECT_THAT(labels_in(text), ElementsAre("person", "7 up", "", "city bus")) << text;
  EXPECT_THAT(labels_in("1 person\n2 bicycle\n4 car"), ElementsAre("", "person", "bicycle", "", "car"));
  EXPECT_THAT(labels_in("0 - cat\n1 - dog"), ElementsAre("cat", "dog"));
  EXPECT_THAT(labels_in("2\tcar\n3\tbus"), ElementsAre("", "", "car", "bus"));
  EXPECT_EQ(labels_in("0 person\n15 cat\n16 dog").at(16), "dog");
  EXPECT_THAT(labels_in("0 face"), ElementsAre("face"));
}

TEST(Labels, ThatOnlyBeginWithANumberStayWhole) {
  for (const char* text : {"0\n1\n2\n3",
                           "0\n1\n \na",
                           "7 up\ncola",
                           "7 up",
                           "1 euro",
                           "1 euro\n2 euros",
                           "1 euro\n2 euro\n3 euro",
                           "1 cent\n2 cents\n5 pence\n50 euro",
                           "0 fingers\n1 finger\n2 fingers",
                           "1:1\n4:3\n16:9",
                           "0,5 l\n1,5 l",
                           "30 km/h\n50 mph\n60 end",
                           "n01440764 tench\nn01443537 goldfish",
                           "0  a\n0  b",
                           "0  a\n99999999999  b",
                           "0  a\n4000000  b",
                           "0  a\n18446744073709551615  b",
                           "0 - 10\n11 - 20\n21 - 30",
                           "0 upright\n90 right\n180 upside down",
                           "1. cat\n2. dog",
                           "1001\tcola\n1002\twater",
                           "{\n}\na",
                           "a,b\n1,c\n2,d"}) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    EXPECT_EQ(labels_in(text), lines);
  }
}

}  // namespace
}  // namespace skerry::test
