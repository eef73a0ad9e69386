#pragma once

#include "core/base/system/descriptor.h"
#include "core/model/sessions/network.h"
#include "core/transport/http/http.h"

namespace sandpiper::gateway {

/// A request that a sandbox has sent to one of its keys' addresses, as it is to be passed on.
struct KeyRequest
{
    WebAddress address;
    std::string head; ///< With the key.

    /// Returns the name of the key whose address the request is for, or nullopt for any other request.
    [[nodiscard]] static std::optional<std::string> keyNamedIn(std::string_view head);

    /// `head` is everything before the blank line. The key goes only into a header that is meant for one, because
    /// servers quote other headers in their errors.
    [[nodiscard]] static Result<KeyRequest> parse(std::string_view head, const BrokeredKey &key);
};

/// Overwrites a secret in a stream, without changing the stream's length.
class SecretScrubber
{
public:
    /// Anything shorter is no secret, and would hit ordinary words.
    static constexpr size_t minLength = 8;

    explicit SecretScrubber(std::string secret)
        : m_secret(std::move(secret))
    {}

    /// Returns what may be passed on now. An end that looks like the start of the secret is held back.
    [[nodiscard]] std::string scrub(std::string_view bytes);
    [[nodiscard]] std::string rest() const { return m_tail.substr(m_passed); }

private:
    std::string m_secret;
    std::string m_tail;  ///< The latest bytes, as far as they match the start of the secret.
    size_t m_passed = 0; ///< How many of those have been passed on.
};

/// Sends `first`, and then carries bytes both ways as they come, until the server closes. The secret is taken out of
/// what the server sends.
void relayWithKey(const Descriptor &client, ByteStream &server, std::string_view first, const std::string &secret);

} // namespace sandpiper::gateway
