#include "views/images/runtime_dialog.h"

#include "core/base/text.h"
#include "views/common/words.h"

namespace sandpiper {

RuntimeDialog::RuntimeDialog(LiveFleet &live, std::optional<Runtime> seen, QWidget *parent)
    : FormDialog(seen ? tr("Edit runtime") : tr("New runtime"), tr("Save"), parent)
    , m_store(live.fleet().runtimes())
    , m_seen(std::move(seen))
    , m_saving(live.workers())
{
    const Runtime runtime = m_seen.value_or(Runtime());
    m_name = addLine("name", tr("&Name"), {}, runtime.name);
    m_description = addLine("description", tr("&Description"), {}, runtime.description);
    m_base = addLine("base", tr("&Base image"), tr("Such as python:3.12-slim"), runtime.base);
    m_system = addLine("system", tr("&apt or apk"), tr("Such as git jq"), joined(runtime.system, " "));
    m_pip = addLine("pip", tr("&pip"), tr("Such as httpx pandas==2.2.3"), joined(runtime.pip, " "));
    m_npm = addLine("npm", tr("np&m"), tr("Such as typescript vite@5"), joined(runtime.npm, " "));
    if (m_seen)
        addField({}, makeParagraph(tr("Change the name to save a copy."), "muted"));
    m_name->setFocus();
}

QLineEdit *RuntimeDialog::addLine(const QString &name, const QString &label, const QString &hint,
                                  const std::string &text)
{
    QLineEdit *line = makeField(name, QString(label).remove('&'), hint);
    line->setText(QString::fromStdString(text));
    line->setCursorPosition(0);
    addField(label, line);
    return line;
}

Runtime RuntimeDialog::typed() const
{
    const auto text = [](const QLineEdit *line) { return line->text().simplified().toStdString(); };
    return {lowercase(text(m_name)),    text(m_description),     text(m_base),
            split(text(m_system), ' '), split(text(m_pip), ' '), split(text(m_npm), ' ')};
}

void RuntimeDialog::submit()
{
    const Runtime runtime = typed();
    const std::optional<Runtime> replaced = m_seen && m_seen->name == runtime.name ? m_seen : std::nullopt;
    showBusy(tr("Saving…"));
    m_saving.start(
        Workers::inOrder,
        [store = m_store, runtime, replaced](const Call &call) { return store.save(runtime, replaced, call); },
        [this](const Result<void> &saved) {
            if (saved)
                accept();
            else
                showOutcome(shown(saved.error()), Tone::Bad);
        });
}

} // namespace sandpiper
