#include "views/assurance/isolation_section.h"

#include "views/assurance/limits_dialog.h"
#include "views/assurance/network_dialog.h"
#include "views/assurance/verify_dialog.h"
#include "views/common/words.h"

#include <ranges>

namespace sandpiper {

IsolationSection::IsolationSection(LiveFleet &live, SessionKey key)
    : m_live(live)
    , m_key(std::move(key))
    , m_summary(makeParagraph())
    , m_rows(new QWidget)
    , m_changeNetwork(makeButton("changeNetwork", tr("Network…")))
    , m_changeLimits(makeButton("changeLimits", tr("Limits…")))
    , m_verify(makeButton("verify", tr("Verify…")))
{
    m_summary->setObjectName("isolation");
    m_summary->setContentsMargins(10, 6, 0, 6);
    m_rows->setLayout(makeColumn({}, {10, 0, 0, 0}, 6));
    QBoxLayout *top = makeRow(
        {makeLabel(tr("Isolation"), "heading"), Stretch(), m_changeNetwork, m_changeLimits, m_verify}, {10, 0, 0, 4});
    top->addStrut(30);
    setLayout(makeColumn({top, makeRule(), m_summary, m_rows}));

    connect(m_verify, &QPushButton::clicked, this, [this] { (new VerifyDialog(m_live, m_key, this))->open(); });
    connect(m_changeNetwork, &QPushButton::clicked, this, [this] {
        auto *dialog = new NetworkDialog(m_live, m_key, {}, this);
        connect(dialog, &QDialog::finished, this, &IsolationSection::settingsChanged);
        dialog->open();
    });
    connect(m_changeLimits, &QPushButton::clicked, this, [this] {
        auto *dialog = new LimitsDialog(m_live, m_key, m_limits, this);
        connect(dialog, &QDialog::finished, this, &IsolationSection::settingsChanged);
        dialog->open();
    });
    refresh({});
}

void IsolationSection::refresh(const std::optional<ResourceLimits> &limits)
{
    const SessionRow *row = m_live.row(m_key);
    const SessionInfo info = row ? row->info : SessionInfo();
    showExposures(info.exposures.value_or(std::vector<Exposure>()));

    QString summary = tr("Based on its settings. Use Verify to test them.");
    if (!info.isolated)
        summary = tr("This is not a sandbox: programs here have the account's full access.");
    else if (!info.exposures)
        summary = info.traits->isolationAdvice.empty()
                      ? tr("Not known")
                      : tr("Not known: its service does not report this. %1").arg(shown(info.traits->isolationAdvice));
    else if (info.danger())
        summary = tr("It is not contained: its settings give it a way out to its host.");
    else if (info.container.info)
        summary = tr("Based on the settings of its container, %1.").arg(shown(info.container.info->address()));
    else if (info.exposures->empty())
        summary = tr("Sandpiper found no risks in its settings. Use Verify to test them.");
    m_summary->setText(summary);
    setTone(m_summary, info.danger() ? Tone::Bad : !info.isolated ? Tone::Warning : Tone::Muted);

    const auto session = m_live.open(m_key);
    const auto changeable = session.and_then([](const auto &open) { return open->allows(Ability::Limits); });
    m_limits = limits.value_or(ResourceLimits());
    m_changeLimits->setVisible(limits && !info.container.info);
    setAvailable(m_changeLimits, problemIn(changeable));
    m_changeNetwork->setVisible(row && row->info.abilities.has(Ability::Network));
    m_verify->setVisible(session && (*session)->examination());
}

void IsolationSection::showExposures(const std::vector<Exposure> &exposures)
{
    constexpr size_t maxShown = 30;
    if (std::exchange(m_shown, exposures) == exposures)
        return;
    qDeleteAll(m_rows->findChildren<QWidget *>(Qt::FindDirectChildrenOnly));
    for (const Exposure &exposure : exposures | std::views::take(maxShown)) {
        QLabel *title = makeLabel((exposure.isDangerous() ? "✕ " : "▲ ") + shown(exposure.title()));
        title->setObjectName(shown(exposure.name()));
        title->setFixedWidth(165);
        title->setAlignment(Qt::AlignTop);
        setTone(title, exposure.isDangerous() ? Tone::Bad : Tone::Warning);
        auto *line = new QWidget;
        line->setLayout(makeRow({title, Grow{makeParagraph(shown(exposure.explanation()))}}));
        m_rows->layout()->addWidget(line);
    }
}

} // namespace sandpiper
