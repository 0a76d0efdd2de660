#include "io/sources/url.hpp"

#include "media.hpp"

namespace skerry::test {
namespace {

using namespace testing;
using io::without_passwords;

TEST(Url, PasswordsAreHiddenWhereverTheyStand) {
  EXPECT_EQ(without_passwords("rtsp://me:p@ss/w#rd@cam:554/1"), "rtsp://me:***@cam:554/1");
  EXPECT_EQ(without_passwords("rtsp://me:12345@cam/1"), "rtsp://me:***@cam/1");
  EXPECT_EQ(without_passwords("http://cam/v?user=me&PWD=abc&token=x"), "http://cam/v?user=me&PWD=***&token=***");
  EXPECT_EQ(without_passwords("rtsp://cam/user=me&password=abc&channel=1"),
            "rtsp://cam/user=me&password=***&channel=1");
  EXPECT_EQ(without_passwords("http://cam/v?psw=abc&auth=bWU6YWJj"), "http://cam/v?psw=***&auth=***");
  EXPECT_THAT(error_of([] { open("rstp://me:abc@cam/1"); }),
              StartsWith("rstp://me:***@cam/1: URLs of the kind 'rstp'"));
}

TEST(Url, WhatChoosesAStreamStays) {
  for (const std::string harmless :
       {"http://cam:8080/@me/v", "rtsp://me@cam:554/1", "udp://[::1]:5000", "a:b@c.mp4", "http://cam/?action=stream",
        "rtsp://cam/cam/realmonitor?channel=1&subtype=0", "rtsp://cam/FrontDoorCamera01?tcp", "rtmp://host/live/door",
        "http://cam/video.cgi?resolution=640x480&x=12&y=", "https://host/2026-03-01/3f2a9c1e7b4d8a6f0c5e.mp4",
        "http://nvr/play?file=2026/door.mp4&start=1772357400&id=front-door", "rtsp://cam/stream=0.sdp?real_stream",
        "http://"})
    EXPECT_EQ(without_passwords(harmless), harmless);
}

TEST(Url, SecretsOfAnyNameAreHiddenAndStillTellSourcesApart) {
  for (const std::string form :
       {"https://a.blob/c/v.mp4?sv=2024-11-04&sig=@%3D&sp=r",
        "https://s3/v.mp4?X-Amz-Credential=@%2Fus&X-Amz-Expires=60", "https://cdn/v.m3u8?hdnts=exp=1~hmac=@",
        "http://cam/v?unheard_of=@", "http://cam/v?@", "http://cam/v?@==", "http://cam/v#@", "http://cam/v?stream=@",
        "https://drive/get?id=@", "https://cdn/@/index.m3u8", "http://cam/v.cgi;jsessionid=@",
        "rtsps://nvr:7441/@?enableSrtp", "rtmp://host/live/@", "srt://host:9000?streamid=#!::r=door,s=@"}) {
    const auto name_with = [&](const std::string& secret) {
      return without_passwords(std::string(form).replace(form.find('@'), 1, secret));
    };
    const std::string name = name_with("q7Xk2mP9vB4nR8sT1w");
    EXPECT_THAT(name, Not(HasSubstr("q7Xk")));
    EXPECT_NE(name, name_with("z3Lk2mP9vB4nR8sT1w"));
    EXPECT_EQ(without_passwords(name), name);
  }
  EXPECT_THAT(without_passwords("https://q7Xk2mP9vB4nR8sT1w:@host/v?code=4711&p=abc"),
              MatchesRegex(R"(https://\*{3}[0-9a-f]{10}:\*{3}@host/v\?code=\*{3}[0-9a-f]{10}&p=\*{3}[0-9a-f]{10})"));
}

TEST(Url, TheNameThatAnEarlierReleaseWroteBecomesThePresentOne) {
  EXPECT_EQ(without_passwords("https://me:***@s3/v?X-Amz-Date=20260301&X-Amz-Signature=***&sig=abc"),
            without_passwords("https://me:pw@s3/v?X-Amz-Date=20260301&X-Amz-Signature=0a1b&sig=abc"));
}

TEST(Url, AMessageKeepsItsWordsAndLosesEveryPieceOfASecret) {
  const std::string url = "rtsp://me:open/sesame@cam/v?sig=abcdef";
  EXPECT_EQ(io::without_secrets_of(url, "no stream '/sesame@cam', key abcdef (see 'http://cdn/a.ts?token=zz'): 404"),
            "no stream '/***@cam', key *** (see 'http://cdn/a.ts?token=***'): 404");
  EXPECT_EQ(io::without_secrets_of(url, "cannot fetch " + url + ": 503"),
            "cannot fetch " + without_passwords(url) + ": 503");
}

}
}
