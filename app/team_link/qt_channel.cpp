#include "app/team_link/qt_channel.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/team/protocol.h"

#include <QCoreApplication>
#include <QCryptographicHash>
#include <QNetworkProxy>
#include <QSslKey>
#include <QTimer>

namespace sandpiper {
namespace {

std::string pinOf(const QSslCertificate &certificate)
{
    return "sha256//"
           + QCryptographicHash::hash(certificate.publicKey().toDer(), QCryptographicHash::Sha256)
                 .toBase64()
                 .toStdString();
}

QNetworkProxy proxyFor(const team::Destination &destination)
{
    if (destination.isLoopback)
        return QNetworkProxy::NoProxy;
    const QNetworkProxyQuery query{QUrl(QString::fromStdString(destination.endpoint.origin))};
    return QNetworkProxyFactory::systemProxyForQuery(query).value(0, QNetworkProxy::NoProxy);
}

} // namespace

QtChannel::QtChannel()
{
    m_socket.setMaxAllowedIncomingMessageSize(team::maxNewsBytes);
    m_socket.setMaxAllowedIncomingFrameSize(team::maxNewsBytes);
    QObject::connect(&m_socket, &QWebSocket::connected, &m_loop, &QEventLoop::quit);
    QObject::connect(&m_socket, &QWebSocket::textMessageReceived, &m_loop, [this](const QString &text) {
        m_unread.push_back({text.toStdString(), true});
        m_loop.quit();
    });
    QObject::connect(&m_socket, &QWebSocket::stateChanged, &m_loop, [this](QAbstractSocket::SocketState state) {
        m_isOver = state == QAbstractSocket::UnconnectedState;
        m_loop.quit();
    });
}

QtChannel::~QtChannel()
{
    m_socket.disconnect(&m_loop);
    m_socket.close();
    m_socket.abort();
}

Result<void> QtChannel::open(const team::Destination &destination, const Call &call)
{
    SP_TRY(trust(destination.endpoint));
    m_socket.setProxy(proxyFor(destination));
    QUrl url(QString::fromStdString(destination.endpoint.origin + destination.target));
    url.setScheme(url.scheme() == "https" ? "wss" : "ws");
    QNetworkRequest request(url);
    request.setHeader(QNetworkRequest::UserAgentHeader, userAgent);
    request.setRawHeader("Authorization", QByteArray::fromStdString("Bearer " + destination.token));
    m_socket.open(request);

    // A handshake that is turned down may leave the connection open, with only an error to show for it.
    const auto hasFailed = [this] { return m_isOver || m_socket.error() != QAbstractSocket::UnknownSocketError; };
    SP_TRY(runUntil([&] { return m_socket.isValid() || hasFailed(); }, call));
    return m_socket.isValid() || !m_unread.empty() ? Result<void>() : whyNotOpen(destination);
}

Result<void> QtChannel::trust(const HttpEndpoint &endpoint)
{
    const TlsFiles &tls = endpoint.tls;
    QSslConfiguration configuration = m_socket.sslConfiguration();
    // With no authority to trust, every certificate has errors, and so none gets past the pin.
    if (!tls.pin.empty())
        configuration.setCaCertificates({});
    if (!tls.authority.empty()) {
        configuration.setCaCertificates(
            QSslCertificate::fromData(QByteArray::fromStdString(SP_TRY(readFile(tls.authority, mebibyte)))));
        if (configuration.caCertificates().isEmpty())
            return fail(ErrorKind::Invalid, printable(tls.authority) + " is not a certificate in PEM format.");
    }
    m_socket.setSslConfiguration(configuration);

    QObject::connect(&m_socket, &QWebSocket::sslErrors, &m_loop,
                     [this, pin = tls.pin, place = endpoint.origin](const QList<QSslError> &errors) {
                         if (pin.empty())
                             m_distrust = {ErrorKind::Denied, "The certificate of " + place + " is not trusted.",
                                           errors.value(0).errorString().toStdString(),
                                           "Enter its pin, or the CA certificate that signed it."};
                         else if (pinOf(m_socket.sslConfiguration().peerCertificate()) == pin)
                             m_socket.ignoreSslErrors();
                         else
                             m_distrust = notThePinnedKey(place).value();
                     });
    return {};
}

Failure QtChannel::whyNotOpen(const team::Destination &destination) const
{
    if (m_distrust)
        return Failure(*m_distrust);
    const std::string detail = m_socket.errorString().remove("QWebSocketPrivate::processHandshake: ").toStdString();
    const std::string &place = destination.endpoint.origin;
    // Qt gives the same code to a handshake that is turned down, so the text must tell them apart.
    if (m_socket.error() == QAbstractSocket::ConnectionRefusedError
        && m_socket.errorString() == QCoreApplication::translate("QNativeSocketEngine", "Connection refused"))
        return fail(ErrorKind::Unreachable, "Nothing is listening at " + place + ".");
    switch (m_socket.error()) {
    case QAbstractSocket::HostNotFoundError:
        return fail(ErrorKind::Unreachable, "The name in " + place + " could not be found.", {},
                    "Check its spelling and your network.");
    case QAbstractSocket::ProxyAuthenticationRequiredError:
    case QAbstractSocket::ProxyConnectionRefusedError:
    case QAbstractSocket::ProxyConnectionClosedError:
    case QAbstractSocket::ProxyConnectionTimeoutError:
    case QAbstractSocket::ProxyNotFoundError:
    case QAbstractSocket::ProxyProtocolError:
        return fail(ErrorKind::Unreachable, "The system's proxy did not let Sandpiper through to " + place + ".",
                    detail);
    default:
        return team::noRecorderAt(destination, detail);
    }
}

Result<std::optional<Message>> QtChannel::receive(const Call &call)
{
    SP_TRY(runUntil([this] { return !m_unread.empty() || m_isOver; }, call));
    if (m_unread.empty())
        return fail(ErrorKind::Unreachable, "The connection to the team's recorder was lost.");
    Message message = std::move(m_unread.front());
    m_unread.pop_front();
    return message;
}

Result<void> QtChannel::send(const Message &message, const Call &)
{
    // If the connection has ended, the next receive() says so after the last message, which may give the reason.
    m_socket.sendTextMessage(QString::fromStdString(message.bytes));
    m_socket.flush();
    return {};
}

Result<void> QtChannel::runUntil(const std::function<bool()> &isDone, const Call &call)
{
    const std::stop_callback interrupt(
        call.stop, [this] { QMetaObject::invokeMethod(&m_loop, &QEventLoop::quit, Qt::QueuedConnection); });
    QTimer timeout;
    timeout.callOnTimeout(&m_loop, &QEventLoop::quit);
    while (!isDone()) {
        SP_TRY(call.check());
        timeout.start(std::min(call.pollTimeout(), 250));
        m_loop.exec();
    }
    return {};
}

} // namespace sandpiper
