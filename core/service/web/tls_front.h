#pragma once

#include "core/service/tls_identity.h"
#include "core/service/web/web_connection.h"

namespace sandpiper::service {

/// Ends TLS in front of the web server. Each connection is relayed through a pair of sockets, so that the rest of the
/// server is written, and compiled, for one kind of stream.
class TlsFront
{
public:
    [[nodiscard]] static Result<std::unique_ptr<TlsFront>> load(const TlsIdentity &identity);
    virtual ~TlsFront() = default;

    /// It first reads the certificate again if that has been renewed.
    virtual void serve(WebSite &site, TcpStream::socket_type socket) = 0;
};

} // namespace sandpiper::service
