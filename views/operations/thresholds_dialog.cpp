#include "views/operations/thresholds_dialog.h"

#include "core/base/text.h"
#include "views/common/words.h"

#include <QComboBox>

namespace sandpiper {

ThresholdsDialog::ThresholdsDialog(LiveFleet &live, const std::string &host, const std::string &tenant, QWidget *parent)
    : FormDialog(tr("Alert thresholds"), tr("Save"), parent)
    , m_live(live)
    , m_host(makeChoice("thresholdHost", tr("Host")))
    , m_tenant(makeField("thresholdTenant", tr("Tenant"), tr("Any tenant")))
    , m_saving(live.workers())
{
    m_host->addItem(tr("Any host"), QString());
    for (const HostStatus &status : live.hosts())
        m_host->addItem(shown(status.entry.title), shown(status.entry.config.name));
    m_host->setCurrentIndex(std::max(m_host->findData(shown(host)), 0));
    m_tenant->setText(shown(tenant));
    addField(tr("&Host"), m_host);
    addField(tr("&Tenant"), m_tenant);

    const std::array labels = {tr("&CPU above"), tr("&For over"), tr("&Disk growth"), tr("&Approvals")};
    for (size_t place = 0; place < m_fields.size(); ++place)
        addField(labels.at(place), m_fields.at(place) = makeField(shown(ThresholdRule::keys.at(place)),
                                                                  QString(labels.at(place)).remove('&')));

    QStringList notes = {tr("100% is one core, and disk growth counts within an hour. Approvals is how long a call may "
                            "wait. An empty field takes the wider setting.")};
    QStringList scopes;
    for (const ThresholdRule &rule : live.preferences().thresholds) {
        if (!(rule.host + rule.tenant).empty())
            scopes << shown(rule.host + (rule.host.empty() || rule.tenant.empty() ? "" : ", "))
                          + (rule.tenant.empty() ? QString() : tr("tenant %1").arg(shown(rule.tenant)));
    }
    if (!scopes.isEmpty())
        notes << tr("These have their own: %1.").arg(scopes.join("; "));
    addField({}, makeParagraph(notes.join(' '), "muted"));

    connect(m_host, &QComboBox::currentIndexChanged, this, &ThresholdsDialog::showRule);
    connect(m_tenant, &QLineEdit::textChanged, this, &ThresholdsDialog::showRule);
    showRule();
}

ThresholdRule ThresholdsDialog::chosenScope() const
{
    return {m_host->currentData().toString().toStdString(), m_tenant->text().trimmed().toStdString()};
}

void ThresholdsDialog::showRule()
{
    const ThresholdRule scope = chosenScope();
    std::vector<ThresholdRule> rules = m_live.preferences().thresholds;
    const ThresholdRule own = ruleFor(rules, scope.host, scope.tenant);
    putRule(rules, scope);
    const ThresholdRule wider = ThresholdRule::of(thresholdsFor(rules, scope.host, scope.tenant));
    for (size_t place = 0; place < m_fields.size(); ++place) {
        QLineEdit *field = m_fields.at(place);
        field->setPlaceholderText(shown(wider.text(ThresholdRule::keys.at(place))));
        // What was typed stays when the host or the tenant is chosen afterwards.
        if (!field->isModified())
            field->setText(shown(own.text(ThresholdRule::keys.at(place))));
    }
}

void ThresholdsDialog::submit()
{
    ThresholdRule rule = chosenScope();
    for (size_t place = 0; place < m_fields.size(); ++place) {
        QLineEdit *field = m_fields.at(place);
        if (const Result<void> set = rule.set(ThresholdRule::keys.at(place), field->text().toStdString()); !set) {
            showOutcome(field->accessibleName() + ": " + shown(set.error()), Tone::Bad);
            field->setFocus();
            return;
        }
    }
    const auto save = [&fleet = m_live.fleet(), rule](const Call &call) -> Result<void> {
        SP_TRY(fleet.checkWritable());
        const auto change = [&rule](Preferences &preferences) -> Result<void> {
            putRule(preferences.thresholds, rule);
            return {};
        };
        return editPreferences(fleet.folders().settings, change, call);
    };
    showBusy(tr("Saving…"));
    m_saving.start(Workers::inOrder, save, [this](const Result<void> &saved) {
        m_live.refreshSettings();
        if (saved)
            accept();
        else
            showOutcome(shown(saved.error()), Tone::Bad);
    });
}

} // namespace sandpiper
