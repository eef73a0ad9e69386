#pragma once

#include "tests/support/desk.h"

#include <QJsonArray>
#include <QJsonObject>

namespace sandpiper::test {

/// An agent that has `sandpiperctl mcp` through the official client. Its waits keep the event loop running.
class McpAgent
{
public:
    /// `arguments` follow "mcp".
    McpAgent(const Desk &desk, const QStringList &arguments, const QString &mode = "auto");
    ~McpAgent();

    [[nodiscard]] static std::string whyUnavailable();

    /// With a blank before and after each name.
    [[nodiscard]] std::string tools();

    /// A result's text, after "! " if it is marked as an error. An image is its type, a colon and its bytes.
    [[nodiscard]] std::string call(const QString &tool, const QJsonObject &arguments = {});

    /// The two halves of call().
    void begin(const QString &tool, const QJsonObject &arguments);
    [[nodiscard]] std::string result();

    /// The last answer as a whole, with "version" and "reports".
    QJsonObject last;

private:
    void send(const QJsonArray &line);
    [[nodiscard]] QJsonObject receive();

    QProcess m_client;
};

} // namespace sandpiper::test
