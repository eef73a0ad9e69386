#include "views/sessions/welcome.h"

#include "views/common/words.h"

#include <algorithm>

namespace sandpiper {
namespace {

QFrame *makeWayIn(const QString &title, const QString &explanation, QWidget *action)
{
    auto *card = new QFrame;
    card->setProperty("role", "card");
    QBoxLayout *words = makeColumn({makeLabel(title, "heading"), makeParagraph(explanation, "muted")}, {}, 4);
    QBoxLayout *row = makeRow({words, action}, {16, 14, 16, 14}, 20);
    row->setStretchFactor(words, 1);
    card->setLayout(row);
    return card;
}

} // namespace

Welcome::Welcome()
    : m_found(makeParagraph({}, "muted"))
{
    setObjectName("welcome");
    m_found->setObjectName("found");
    QPushButton *create = makeButton("welcomeCreate", tr("Create a sandbox"));
    QPushButton *run = makeButton("welcomeRun", tr("Run an agent…"), "primary");
    QPushButton *addHost = makeButton("welcomeAddHost", tr("Add a host…"));
    QLabel *command = makeParagraph("sandpiperctl mcp HOST/SESSION", "hint");
    command->setFont(Theme::codeFont());
    command->setWordWrap(false);
    command->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    connect(create, &QPushButton::clicked, this, &Welcome::sandboxRequested);
    connect(addHost, &QPushButton::clicked, this, &Welcome::hostRequested);
    connect(run, &QPushButton::clicked, this, &Welcome::agentRequested);
    setFocusProxy(run);

    auto *sheet = new QWidget;
    sheet->setMaximumWidth(720);
    sheet->setLayout(makeColumn(
        {Stretch(), makeLabel(tr("Welcome to Sandpiper"), "figure"), m_found,
         makeWayIn(tr("Run an agent on your project"),
                   tr("Codex, Claude Code or any other program gets its own copy, and your keys stay outside."), run),
         makeWayIn(tr("Try an empty sandbox"),
                   tr("It needs no engine, no image and no root, and opens with a terminal."), create),
         makeWayIn(tr("Watch your agents' hosts"),
                   tr("Docker, Podman, sandboxd, an SSH host, Kubernetes, Daytona or a folder."), addHost),
         makeWayIn(
             tr("Give a sandbox to an agent"),
             tr("Set this command as the agent's MCP server. Calls that need your approval wait under Approvals."),
             command),
         Stretch(), Stretch()},
        {}, 12));
    QBoxLayout *centred = makeRow({Stretch(), sheet, Stretch()}, {pageMargin, 0, pageMargin, 0});
    centred->setStretchFactor(sheet, 100);
    setLayout(centred);
}

bool Welcome::isDue(const LiveFleet &live)
{
    const auto hasAnswered = [](const HostStatus &host) { return host.health != HostHealth::Connecting; };
    const auto isSaved = [](const HostStatus &host) { return host.entry.saved; };
    return live.rows().empty() && !live.hosts().empty() && !live.fleet().isReadOnly()
           && std::ranges::all_of(live.hosts(), hasAnswered) && std::ranges::none_of(live.hosts(), isSaved);
}

void Welcome::showHosts(const std::vector<HostStatus> &hosts)
{
    QStringList engines;
    for (const HostStatus &host : hosts) {
        if (host.entry.config.name != localHostName && host.health == HostHealth::Live)
            engines << shown(host.entry.title);
    }
    m_found->setText(engines.isEmpty()
                         ? tr("No sandboxes yet, and neither Docker nor Podman is responding on this computer.")
                         : tr("No sandboxes yet. Those that agents start on %1 will appear here automatically.")
                               .arg(engines.join(", ")));
}

} // namespace sandpiper
