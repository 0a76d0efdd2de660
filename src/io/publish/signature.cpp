#include "io/publish/signature.hpp"

#include <array>
#include <memory>

#include "core/fail.hpp"

extern "C" {
#include <libavutil/base64.h>
#include <libavutil/hmac.h>
}

namespace skerry::io::publish {

std::string signing_key(const std::string& secret) {
  constexpr std::string_view prefix = "whsec_";
  if (!secret.starts_with(prefix)) return secret;
  std::string key(secret.size(), '\0');
  const int size = av_base64_decode(reinterpret_cast<std::uint8_t*>(key.data()), secret.c_str() + prefix.size(),
                                    static_cast<int>(key.size()));
  if (size <= 0)
    refuse("the webhooks' secret begins with whsec_, and the rest is not Base64; copy it again, or make a new one");
  key.resize(size);
  return key;
}

std::string signature(const std::string& key, const std::string& id, std::time_t time, const std::string& body) {
  const std::unique_ptr<AVHMAC, void (*)(AVHMAC*)> hmac(av_hmac_alloc(AV_HMAC_SHA256), av_hmac_free);
  if (!hmac) throw std::bad_alloc();
  const auto bytes = [](const std::string& text) { return reinterpret_cast<const std::uint8_t*>(text.data()); };
  const std::string head = fmt::format("{}.{}.", id, time);
  av_hmac_init(hmac.get(), bytes(key), key.size());
  av_hmac_update(hmac.get(), bytes(head), head.size());
  av_hmac_update(hmac.get(), bytes(body), body.size());
  constexpr int size = 32;
  std::array<std::uint8_t, size> digest{};
  av_hmac_final(hmac.get(), digest.data(), size);
  std::array<char, AV_BASE64_SIZE(size)> text{};
  av_base64_encode(text.data(), text.size(), digest.data(), size);
  return fmt::format("v1,{}", text.data());
}

}
