#include "views/workspace/agent_section.h"

#include "views/common/widgets/widgets.h"
#include "views/common/words.h"

#include <QApplication>
#include <QClipboard>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTimer>

namespace sandpiper {
namespace {

QString mcpConfiguration(const SessionInfo &session, const QString &tokenVariable)
{
    // A client starts its servers with few of the user's variables.
    QJsonObject variables;
    for (const char *name : {"SANDPIPER_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "DOCKER_HOST"}) {
        if (!qEnvironmentVariableIsEmpty(name))
            variables[name] = qEnvironmentVariable(name);
    }
    if (!tokenVariable.isEmpty())
        variables[tokenVariable] = "TOKEN";
    QJsonObject server{{"command", QApplication::applicationDirPath() + "/sandpiperctl"},
                       {"args", QJsonArray{"mcp", QString::fromStdString(session.address())}}};
    if (!variables.isEmpty())
        server["env"] = variables;
    const QJsonObject configuration{{"mcpServers", QJsonObject{{"sandpiper", server}}}};
    return QJsonDocument(configuration).toJson().trimmed();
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
    if (const std::string &advice = session.traits->agentTokenAdvice; !tokenVariable.isEmpty())
        use->setText(use->text() + ' ' + (advice.empty() ? tr("Replace TOKEN with the host's key.") : shown(advice)));
    setLayout(makeColumn(
        {makeRow({makeLabel(tr("Agent tools"), "heading"), Stretch(), copy}), makeRule(), use, configuration}, {}, 6));
}

} // namespace sandpiper
