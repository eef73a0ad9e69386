#include "views/sessions/filter_field.h"

#include "core/base/text.h"
#include "core/monitor/session_filter.h"
#include "views/common/widgets/form_dialog.h"
#include "views/common/widgets/widgets.h"
#include "views/common/words.h"

#include <QMenu>

namespace sandpiper {
namespace {

class SaveFilterDialog final : public FormDialog
{
public:
    SaveFilterDialog(LiveFleet &live, const QString &filter, QWidget *parent)
        : FormDialog(FilterField::tr("Save the filter"), FilterField::tr("Save"), parent)
        , m_live(live)
        , m_filter(filter.toStdString())
        , m_name(makeField("filterName", FilterField::tr("Name"), FilterField::tr("Such as big-disks")))
        , m_saving(live.workers())
    {
        addField(FilterField::tr("Filter"), makeParagraph(filter));
        addField(FilterField::tr("&Name"), m_name);
        m_name->setFocus();
    }

private:
    void submit() override
    {
        const auto save = [folder = m_live.fleet().folders().settings, name = m_name->text().toStdString(),
                           text = m_filter](const Call &call) { return SessionFilter::save(folder, name, text, call); };
        showBusy(FilterField::tr("Saving…"));
        m_saving.start(Workers::inOrder, save, [this](const Result<void> &saved) {
            m_live.refreshSettings();
            if (saved)
                accept();
            else
                showOutcome(shown(saved.error()), Tone::Bad);
        });
    }

    LiveFleet &m_live;
    std::string m_filter;
    QLineEdit *m_name;
    Job m_saving;
};

} // namespace

FilterField::FilterField(LiveFleet &live)
    : m_live(live)
    , m_removing(live.workers())
{
    setObjectName("filter");
    setAccessibleName(tr("Filter sessions"));
    setPlaceholderText(tr("Filter: tenant:acme disk>1g"));
    setMaxLength(4096);
    QAction *saved = addAction(Theme::icon("bookmark"), TrailingPosition);
    saved->setText(tr("Saved filters (Down)"));
    connect(saved, &QAction::triggered, this, &FilterField::showSaved);
    addShortcut(this, Qt::Key_Down, [this] { showSaved(); });
}

void FilterField::showSaved()
{
    const std::map<std::string, std::string> &saved = m_live.preferences().savedFilters;
    QMenu *menu = makeMenu(this);
    for (const auto &[name, filter] : saved)
        menu->addAction(withoutMnemonic(shown(name) + '\t' + shown(shortened(filter, 60))), this,
                        [this, text = shown(filter)] { setText(text); });
    menu->addSeparator();

    const bool mayChange = !m_live.fleet().isReadOnly();
    menu->addAction(tr("Save this filter…"), this, [this] { (new SaveFilterDialog(m_live, text(), window()))->open(); })
        ->setEnabled(mayChange && !text().trimmed().isEmpty());
    for (const auto &[name, filter] : saved) {
        if (mayChange && shown(filter) == text().trimmed())
            menu->addAction(withoutMnemonic(tr("Delete “%1”").arg(shown(name))), this,
                            [this, chosen = name] { remove(chosen); });
    }
    popUpBelow(menu, this);
}

void FilterField::remove(const std::string &name)
{
    const auto erase = [folder = m_live.fleet().folders().settings, name](const Call &call) {
        return SessionFilter::save(folder, name, {}, call);
    };
    m_removing.start(Workers::inOrder, erase, [this](const Result<void> &erased) {
        m_live.refreshSettings();
        if (!erased)
            Q_EMIT failed(shown(erased.error()));
    });
}

} // namespace sandpiper
