#include "core/base/text.h"
#include "core/service/web/web_server.h"
#include "core/transport/http/web_socket.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <QSignalSpy>
#include <QTcpServer>
#include <QTcpSocket>
#include <QWebSocket>
#include <QWebSocketServer>

#include <future>
#include <thread>

namespace sandpiper::test {

/// Both of our ends of a WebSocket, judged by Qt's implementation.
class WebSocketTest : public QObject
{
    Q_OBJECT

    /// Our calls block, and Qt's end needs this thread's event loop meanwhile.
    template <typename Work>
    static auto aside(Work work)
    {
        auto outcome =
            std::async(std::launch::async, [&work] { return work(Call().within(Milliseconds(waitTimeout))); });
        while (outcome.wait_for(0ms) != std::future_status::ready)
            QTest::qWait(1);
        return outcome.get();
    }

    static Result<WebSocketOpening> openAt(quint16 port, Milliseconds pingInterval = 1h)
    {
        const HttpClient http({.origin = "http://127.0.0.1:" + std::to_string(port), .proxy = ""});
        return aside([&](const Call &call) {
            return openWebSocket(http, {.target = "/talk?a=1", .headers = {"X-Token: a:b"}}, call, pingInterval);
        });
    }

    Result<void> connectToQt(Milliseconds pingInterval = 1h)
    {
        m_client = SP_TRY(openAt(m_qtServer.serverPort(), pingInterval)).channel;
        m_qtPeer.reset(m_qtServer.nextPendingConnection());
        return m_client && m_qtPeer ? Result<void>() : fail(ErrorKind::Failed, "Qt refused the handshake.");
    }

    Result<std::optional<Message>> receive()
    {
        return aside([this](const Call &call) { return m_client->receive(call); });
    }

    /// Starts our server with one route, which echoes until it is told "bye".
    Result<QUrl> serveEcho(const service::WebLimits &limits = {})
    {
        m_server = SP_TRY(service::WebServer::listen("127.0.0.1", 0, limits, {}));
        const auto echo = [this](MessageChannel &client, const Call &call) {
            while (const auto message = client.receive(call).value_or(std::nullopt)) {
                if (message->bytes == "wait")
                    sleepFor(3s, call.stop);
                if (message->bytes == "bye" || !client.send(*message, call))
                    break;
            }
            m_echoEnded = true;
        };
        const auto admit = [echo](const service::WebRequest &) {
            return service::Admission{
                .work = [echo](service::WebRequest &) { return service::WebReply{.talk = echo}; }};
        };
        m_loop = std::jthread([this, admit](const std::stop_token &stop) { m_server->serve(admit, stop); });
        return QUrl(QString(m_server->address().c_str()).replace("http:", "ws:"));
    }

    QWebSocketServer m_qtServer{"judge", QWebSocketServer::NonSecureMode};
    std::unique_ptr<QWebSocket> m_qtPeer;
    std::unique_ptr<MessageChannel> m_client;
    std::atomic<bool> m_echoEnded = false;
    std::unique_ptr<service::WebServer> m_server;
    std::jthread m_loop;

private Q_SLOTS:
    void initTestCase() { QVERIFY(m_qtServer.listen(QHostAddress::LocalHost)); }

    void cleanup()
    {
        m_qtPeer.reset();
        m_client.reset();
        m_loop = {};
        m_server.reset();
        m_echoEnded = false;
    }

    void theClientExchangesWholeAndFragmentedMessages()
    {
        SP_MUST(connectToQt());
        QCOMPARE(m_qtPeer->request().rawHeader("X-Token"), "a:b");
        QCOMPARE(m_qtPeer->requestUrl().query(), "a=1");
        m_qtPeer->setOutgoingFrameSize(1000);
        connect(m_qtPeer.get(), &QWebSocket::binaryMessageReceived, m_qtPeer.get(), &QWebSocket::sendBinaryMessage);
        connect(m_qtPeer.get(), &QWebSocket::textMessageReceived, m_qtPeer.get(), &QWebSocket::sendTextMessage);
        for (const Message &sent : {Message{"héllo", true}, Message{arbitraryBytes(125)}, Message{arbitraryBytes(126)},
                                    Message{arbitraryBytes(3 * mebibyte)}}) {
            SP_MUST(aside([&](const Call &call) { return m_client->send(sent, call); }));
            const Message echoed = SP_MUST(receive()).value();
            QVERIFY(echoed.bytes == sent.bytes);
            QCOMPARE(echoed.isText, sent.isText);
        }
    }

    void theClientLosesNothingWhileItReadsSlowly()
    {
        SP_MUST(connectToQt());
        SP_REFUSED(TimedOut, m_client->receive(Call().within(10ms)));
        for (int number = 0; number < 200; ++number)
            m_qtPeer->sendTextMessage(QString::number(number));
        m_qtPeer->close();
        for (int number = 0; number < 200; ++number)
            QCOMPARE(SP_MUST(receive()).value().bytes, std::to_string(number));
        QVERIFY(!SP_MUST(receive()));
    }

    void theClientAnswersPingsWithoutBeingRead()
    {
        SP_MUST(connectToQt());
        QSignalSpy pongs(m_qtPeer.get(), &QWebSocket::pong);
        m_qtPeer->ping("anyone?");
        SP_EVENTUALLY(pongs.size() == 1);
        QCOMPARE(pongs.at(0).at(1).toByteArray(), "anyone?");
    }

    void theClientSaysGoodbye()
    {
        SP_MUST(connectToQt());
        QSignalSpy closing(m_qtPeer.get(), &QWebSocket::aboutToClose);

        aside([this](const Call &) { m_client.reset(); });
        SP_EVENTUALLY(!closing.empty());
        QCOMPARE(m_qtPeer->closeCode(), QWebSocketProtocol::CloseCodeNormal);
        QVERIFY(m_qtPeer->error() != QAbstractSocket::RemoteHostClosedError);
    }

    void theClientPingsAndAnswersClose()
    {
        // Qt shows neither of these, so the bytes are watched on their way.
        QTcpServer tap;
        QVERIFY(tap.listen(QHostAddress::LocalHost));
        QTcpSocket onward;
        QTcpSocket *fromClient = nullptr;
        QByteArray sent;
        onward.connectToHost(QHostAddress::LocalHost, m_qtServer.serverPort());
        connect(&onward, &QTcpSocket::readyRead, &tap, [&] { fromClient->write(onward.readAll()); });
        connect(&tap, &QTcpServer::newConnection, &tap, [&] {
            fromClient = tap.nextPendingConnection();
            connect(fromClient, &QTcpSocket::readyRead, &onward, [&] {
                const QByteArray bytes = fromClient->readAll();
                sent += bytes;
                onward.write(bytes);
            });
        });
        m_client = SP_MUST(openAt(tap.serverPort(), 20ms)).channel;
        m_qtPeer.reset(m_qtServer.nextPendingConnection());
        const auto frames = [&sent] { return sent.mid(sent.indexOf("\r\n\r\n") + 4); };
        constexpr int pingSize = 6;
        SP_EVENTUALLY(frames().size() >= 3 * pingSize);
        QVERIFY(frames().startsWith("\x89\x80") && frames().mid(pingSize).startsWith("\x89\x80"));

        m_qtPeer->close(QWebSocketProtocol::CloseCodeGoingAway);
        QVERIFY(!SP_MUST(receive()));
        SP_EVENTUALLY(frames().right(8).startsWith("\x88\x82"));
    }

    void theClientRefusesAnOversizedMessageAndALostConnection()
    {
        SP_MUST(connectToQt());
        m_qtPeer->sendBinaryMessage(QByteArray(16 * mebibyte + 1, 'x'));
        SP_REFUSED(TooLarge, receive());

        SP_MUST(connectToQt());
        m_qtPeer->abort();
        SP_REFUSED(Unreachable, receive());
    }

    void theClientChecksTheHandshake()
    {
        QTcpServer impostor;
        QVERIFY(impostor.listen(QHostAddress::LocalHost));
        QByteArray answer = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                            "Sec-WebSocket-Accept: d3Jvbmc=\r\n\r\n";
        connect(&impostor, &QTcpServer::newConnection, this, [&] { impostor.nextPendingConnection()->write(answer); });
        SP_REFUSED(Malformed, openAt(impostor.serverPort()));

        answer = "HTTP/1.1 403 Forbidden\r\nTransfer-Encoding: chunked\r\n\r\n7\r\nnot you\r\n0\r\n\r\n";
        const WebSocketOpening refused = SP_MUST(openAt(impostor.serverPort()));
        QCOMPARE(refused.status, 403);
        QCOMPARE(refused.refusal, "not you"s);
        QVERIFY(!refused.channel);
    }

    void theServerEchoesFragmentsAnswersPingsAndCloses()
    {
        QWebSocket judge;
        QSignalSpy echoes(&judge, &QWebSocket::binaryMessageReceived);
        QSignalSpy pongs(&judge, &QWebSocket::pong);
        judge.setOutgoingFrameSize(1000);
        judge.open(SP_MUST(serveEcho()));
        SP_EVENTUALLY(judge.state() == QAbstractSocket::ConnectedState);
        const QByteArray sent = QByteArray::fromStdString(arbitraryBytes(200'000));
        judge.sendBinaryMessage(sent);
        judge.ping();
        SP_EVENTUALLY(echoes.size() == 1 && pongs.size() == 1);
        QCOMPARE(echoes.at(0).at(0).toByteArray(), sent);

        judge.sendTextMessage("bye");
        SP_EVENTUALLY(judge.state() == QAbstractSocket::UnconnectedState);
        QCOMPARE(judge.closeCode(), QWebSocketProtocol::CloseCodeNormal);
    }

    void theServerKeepsAClientWhoseInputBacksUp()
    {
        QWebSocket judge;
        QSignalSpy echoes(&judge, &QWebSocket::textMessageReceived);
        judge.open(SP_MUST(serveEcho({.bodyTime = 2s})));
        SP_EVENTUALLY(judge.state() == QAbstractSocket::ConnectedState);
        judge.sendTextMessage("wait");
        for (int count = 0; count < 100; ++count)
            judge.sendTextMessage("typed ahead");
        SP_EVENTUALLY(echoes.size() == 101);
    }

    void theServerEndsATalkThatSendsTooMuch()
    {
        QWebSocket judge;
        judge.open(SP_MUST(serveEcho()));
        SP_EVENTUALLY(judge.state() == QAbstractSocket::ConnectedState);
        judge.sendBinaryMessage(QByteArray(mebibyte + 1, 'x'));
        SP_EVENTUALLY(m_echoEnded && judge.state() == QAbstractSocket::UnconnectedState);
        QCOMPARE(judge.closeCode(), QWebSocketProtocol::CloseCodeTooMuchData);
    }
};

SP_REGISTER_TEST(WebSocketTest)

} // namespace sandpiper::test

#include "web_socket_test.moc"
