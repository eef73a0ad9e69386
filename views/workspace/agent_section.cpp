#include "views/workspace/agent_section.h"

#include "views/common/widgets.h"

#include <QApplication>
#include <QClipboard>
#include <QJsonArray>
#include <QJsonDocument>
#include <QTimer>

namespace sandpiper {
namespace {

QString inJson(const QString &text)
{
    const QString list = QJsonDocument(QJsonArray{text}).toJson(QJsonDocument::Compact);
    return list.mid(1, list.size() - 2);
}

QString mcpConfiguration(const SessionInfo &session, const QString &tokenVariable)
{
    // A client starts its servers with few of the user's variables.
    QStringList variables;
    for (const char *name : {"SANDPIPER_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "DOCKER_HOST"}) {
        if (!qEnvironmentVariableIsEmpty(name))
            variables << inJson(name) + ": " + inJson(qEnvironmentVariable(name));
    }
    if (!tokenVariable.isEmpty())
        variables << inJson(tokenVariable) + ": \"TOKEN\"";
    return QString("{\"mcpServers\": {\"sandpiper\": {\n  \"command\": %1,\n  \"args\": [\"mcp\", %2]%3\n}}}")
        .arg(inJson(QApplication::applicationDirPath() + "/sandpiperctl"),
             inJson(QString::fromStdString(session.address())),
             variables.isEmpty() ? QString() : ",\n  \"env\": {" + variables.join(", ") + "}");
}

} // namespace

AgentSection::AgentSection(const SessionInfo &session, const QString &tokenVariable)
{
    QLabel *configuration = makeParagraph(mcpConfiguration(session, tokenVariable));
    configuration->setObjectName("mcpConfiguration");
    configuration->setFont(Theme::codeFont());
    configuration->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QPushButton *copy = makeButton("copyMcp", tr("Copy"));
    copy->setAccessibleName(tr("Copy the MCP configuration"));
    connect(copy, &QPushButton::clicked, this, [copy, configuration] {
        QApplication::clipboard()->setText(configuration->text());
        copy->setText(tr("Copied"));
        QTimer::singleShot(2s, copy, [copy] { copy->setText(tr("Copy")); });
    });
    QLabel *use = makeParagraph(
        tr("Paste this into an MCP client to let its agent work here, under the rules in Policy › Permissions."),
        "muted");
    if (!tokenVariable.isEmpty())
        use->setText(
            use->text() + ' '
            + (session.isPooled()
                   ? tr("For TOKEN put the service's token: an operator's would free the agent of the service's rules.")
                   : tr("For TOKEN put the host's key.")));
    setLayout(makeColumn(
        {makeRow({makeLabel(tr("Agent tools"), "heading"), Stretch(), copy}), makeRule(), use, configuration}, {}, 6));
}

} // namespace sandpiper
