#include "core/transport/ssh/libssh2/public_key.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/ssh/packet_stream.h"

#include <openssl/sha.h>

#include <array>

namespace sandpiper::ssh {
namespace {

constexpr size_t maxKeyFileSize = mebibyte;

std::optional<PublicKey> fromPublicLine(std::string_view text)
{
    const std::vector<std::string> words = split(trimmed(text), ' ');
    const PublicKey key{words.size() > 1 ? decodeBase64(words[1]).value_or("") : ""};
    return !key.blob.empty() && key.type() == words.front() ? std::optional(key) : std::nullopt;
}

/// OpenSSH's own format leaves the public half unencrypted.
std::optional<PublicKey> fromPrivateHeader(std::string_view text)
{
    std::string encoded;
    for (const std::string &line : split(text, '\n')) {
        if (!line.starts_with('-'))
            encoded += trimmed(line);
    }
    using namespace std::string_view_literals;
    constexpr std::string_view magic = "openssh-key-v1\0"sv;
    const std::string bytes = decodeBase64(encoded).value_or("");
    if (!bytes.starts_with(magic))
        return std::nullopt;

    BinaryReader header(std::string_view(bytes).substr(magic.size()));
    header.string(); // The cipher.
    header.string(); // How its key is derived,
    header.string(); // and with what.
    header.uint32(); // The number of keys, always one.
    const PublicKey key{std::string(header.string())};
    return header.overran() ? std::nullopt : std::optional(key);
}

} // namespace

std::string PublicKey::type() const
{
    return std::string(BinaryReader(blob).string());
}

std::string PublicKey::family() const
{
    return familyOf(type());
}

std::string PublicKey::fingerprint() const
{
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char *>(blob.data()), blob.size(), digest.data());
    return "SHA256:" + replacedAll(encodeBase64(std::string(digest.begin(), digest.end())), "=", "");
}

std::string familyOf(std::string_view algorithm)
{
    if (contains(algorithm, "@"))
        return {};
    if (algorithm == "ssh-ed25519")
        return "ED25519";
    if (algorithm.starts_with("ecdsa-sha2-"))
        return "ECDSA";
    return algorithm == "ssh-rsa" || algorithm.starts_with("rsa-sha2-") ? "RSA" : "";
}

std::optional<PublicKey> publicKeyOf(const std::string &identityFile)
{
    const std::string text = readFile(identityFile, maxKeyFileSize).value_or("");
    if (std::optional<PublicKey> key = fromPrivateHeader(text))
        return key;
    // Naming a public key is how one of an agent's keys is chosen.
    if (std::optional<PublicKey> key = fromPublicLine(text))
        return key;
    return fromPublicLine(readFile(identityFile + ".pub", maxKeyFileSize).value_or(""));
}

} // namespace sandpiper::ssh
