#include "views/team/team_dialog.h"

#include "views/common/words.h"

namespace sandpiper {

TeamDialog::TeamDialog(LiveFleet &live, TeamLink &link, QWidget *parent)
    : FormDialog(tr("Your team's recorder"), tr("Follow"), parent)
    , m_live(live)
    , m_link(link)
    , m_url(makeField("url", tr("Address"), "https://recorder.example:8443"))
    , m_token(new TokenFields("SANDPIPER_TEAM_TOKEN", "pass sandpiper"))
    , m_pin(makeField("pin", tr("Pin"), tr("sha256//…, if the recorder made its own certificate")))
    , m_authority(makeField("authority", tr("CA certificate"), tr("A PEM file, if a private authority signed it")))
    , m_status(makeParagraph())
    , m_leave(makeButton("leaveTeam", tr("Leave…")))
    , m_working(live.workers())
{
    setObjectName("teamDialog");
    m_status->setObjectName("linkStatus");
    addWideField(
        makeParagraph(tr("A recorder on a server keeps the record while your computer sleeps. It is told, under your "
                         "name, what you do on the hosts that it watches, and nothing of your other hosts."),
                      "muted"));
    addField(tr("&Address"), m_url);
    addField(tr("Token"), m_token);
    addField(tr("&Pin"), m_pin);
    addField(tr("&CA file"), m_authority);
    addField(tr("Status"), m_status);
    QPushButton *tryIt = makeButton("testTeam", tr("&Test"));
    addSideButton(m_leave);
    addSideButton(tryIt);
    showStatus();
    m_url->setFocus();

    connect(tryIt, &QPushButton::clicked, this, [this] { test([] {}); });
    connect(m_leave, &QPushButton::clicked, this, &TeamDialog::askToLeave);
    connect(&link, &TeamLink::statusUpdated, this, &TeamDialog::showStatus);
    const auto load = [folders = live.fleet().folders()](const Call &) { return team::Membership::load(folders); };
    m_working.start({}, load, [this](const Result<std::optional<team::Membership>> &saved) {
        if (const std::optional<team::Membership> membership = saved.value_or(std::nullopt))
            fill(membership->config);
    });
}

void TeamDialog::fill(const HostConfig &config)
{
    m_url->setText(QString::fromStdString(config.url));
    m_token->fill(config);
    m_pin->setText(QString::fromStdString(config.option(team::pinOption)));
    m_authority->setText(QString::fromStdString(config.option(team::authorityOption)));
}

void TeamDialog::showStatus()
{
    const team::LinkStatus status = m_link.status().value_or(team::LinkStatus());
    QStringList matched;
    QStringList others;
    for (const auto &[remote, host] : status.hosts)
        (host == team::aliasOf(remote) ? others : matched) << m_live.hostTitle(host);

    QStringList lines = {status.state == team::LinkStatus::Live ? tr("Following as %1.").arg(shown(status.operatorName))
                                                                : m_link.shortfall()};
    if (!status.hosts.empty())
        lines << (matched.isEmpty() ? tr("It watches none of your hosts.")
                                    : tr("Of your hosts, it watches: %1.").arg(matched.join(", ")));
    if (!others.isEmpty())
        lines << tr("Its other hosts are shown as: %1.").arg(others.join(", "));
    if (status.unreported > 0)
        lines << tr("It has yet to be told of %n action(s) of yours.", nullptr, static_cast<int>(status.unreported));
    m_status->setText(lines.join('\n').trimmed());
    setFieldVisible(m_status, !m_status->text().isEmpty());
    setOffered(m_leave, m_link.status().has_value());
    fitHeight();
}

HostConfig TeamDialog::config() const
{
    HostConfig config{.url = m_url->text().trimmed().toStdString()};
    for (const auto &[key, field] : {std::pair(team::pinOption, m_pin), {team::authorityOption, m_authority}}) {
        if (const QString text = field->text().trimmed(); !text.isEmpty())
            config.options[key] = text.toStdString();
    }
    m_token->addTo(config);
    return config;
}

void TeamDialog::test(const std::function<void()> &passed)
{
    showBusy(tr("Connecting…"));
    const auto greet = [&fleet = m_live.fleet(), chosen = config(), token = m_token->typedToken()](const Call &call) {
        return team::testMembership(fleet, chosen, token, dialWithQt, call);
    };
    m_working.startStream(greet, [this, passed](const Result<std::string> &name) {
        if (!name)
            return showOutcome("✕ " + shown(name.error()), Tone::Bad);
        showOutcome("✓ " + tr("It knows you as %1.").arg(shown(*name)), Tone::Good);
        passed();
    });
}

QString TeamDialog::lossOfUnreported() const
{
    const auto count = static_cast<int>(m_link.status().value_or(team::LinkStatus()).unreported);
    return count == 0 ? QString()
                      : ' ' + tr("It has yet to be told of %n action(s) of yours.", nullptr, count) + ' '
                            + tr("It never will be if you leave now.");
}

void TeamDialog::submit()
{
    const auto follow = [this] { test([this] { save(TokenPlace::Keychain); }); };
    if (lossOfUnreported().isEmpty() || m_link.status().value_or(team::LinkStatus()).url == config().url)
        return follow();
    askToConfirm(this, tr("Leave your present recorder?"), lossOfUnreported().trimmed(), tr("Leave"), follow);
}

void TeamDialog::save(TokenPlace place)
{
    const std::string typed = m_token->typedToken();
    const auto token = typed.empty() ? std::nullopt : std::optional(NewToken{typed, place});
    showBusy(tr("Saving…"));
    const auto join = [&fleet = m_live.fleet(), chosen = config(), token](const Call &call) {
        return team::join(fleet, chosen, token, call);
    };
    m_working.startLong({}, join,
                        [this, needsKeychain = token && place == TokenPlace::Keychain](const Result<void> &outcome) {
                            if (!needsKeychain || !failedWith(outcome, ErrorKind::Unsupported))
                                return finish(outcome);
                            showOutcome({}, Tone::Plain);
                            askToKeepTokenInFile(this, outcome.error(), m_live.fleet().tokensFile(),
                                                 [this] { save(TokenPlace::File); });
                        });
}

void TeamDialog::askToLeave()
{
    const auto leave = [this] {
        showBusy(tr("Leaving…"));
        m_working.startLong(
            {}, [&fleet = m_live.fleet()](const Call &call) { return team::leave(fleet, call); },
            [this](const Result<void> &outcome) { finish(outcome); });
    };
    askToConfirm(this, tr("Stop following your team's recorder?"),
                 tr("Its address and your token are forgotten, and your actions are no longer reported. What has been "
                    "fetched stays.")
                     + lossOfUnreported(),
                 tr("Leave"), leave);
}

void TeamDialog::finish(const Result<void> &outcome)
{
    m_link.reconnect();
    m_live.refreshSettings();
    if (outcome)
        accept();
    else
        showOutcome(shown(outcome.error()), Tone::Bad);
}

} // namespace sandpiper
