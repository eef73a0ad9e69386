#include "views/operations/fleet_search_dialog.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "views/common/words.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QTableView>

namespace sandpiper {

FleetSearchDialog::FleetSearchDialog(LiveFleet &live, std::vector<SessionKey> keys, QWidget *parent)
    : ToolDialog(tr("Search files"), {940, 620}, parent)
    , m_live(live)
    , m_keys(std::move(keys))
    , m_text(makeField("searchText", tr("Text to search for"), tr("Text in files")))
    , m_glob(makeField("searchGlob", tr("Names to search"), tr("Names: *.py, src/**")))
    , m_matchesCase(makeCheckBox("matchCase", tr("Match case")))
    , m_isPattern(makeCheckBox("isPattern", tr("Regex")))
    , m_outcome(makeParagraph(tr("Sleeping sessions are searched too, and stay asleep."), "muted"))
    , m_notSearched(makeTextPane("notSearched", tr("What was not searched")))
    , m_searching(live.workers())
{
    const auto fileCell = [](const Match &match) {
        return Cell{shown(match.found.file)
                    + (match.found.line > 0 ? QString(":%1").arg(match.found.line) : QString())};
    };
    const auto lineCell = [](const Match &match) {
        return Cell{shown(replacedAll(std::string(trimmed(match.found.text)), "\t", " ")), {}, Tone::Muted, true};
    };
    m_model = new ListModel<Match>({{tr("Session"), [](const Match &match) { return Cell{match.address}; }},
                                    {tr("File"), fileCell},
                                    {tr("Line"), lineCell}},
                                   {}, this);

    QTableView *table = makeTable("fleetMatches", tr("Matches"));
    table->setModel(m_model);
    table->setSelectionMode(QTableView::SingleSelection);
    table->setColumnWidth(0, 220);
    table->setColumnWidth(1, 240);
    table->horizontalHeader()->setStretchLastSection(true);
    m_outcome->setObjectName("outcome");
    m_notSearched->setMaximumHeight(110);
    m_notSearched->hide();
    QPushButton *start = makeButton("startSearch", tr("Search"), "primary");
    layOut({makeLabel(tr("Search the files of %n session(s)", nullptr, static_cast<int>(m_keys.size())), "title"),
            makeRow({Grow{m_text}, m_glob, m_matchesCase, m_isPattern, start}), Grow{table}, m_notSearched,
            makeRow({Grow{m_outcome}, closeButton()})});
    m_text->setFocus();

    connect(start, &QPushButton::clicked, this, &FleetSearchDialog::search);
    for (const QLineEdit *field : {m_text, m_glob})
        connect(field, &QLineEdit::returnPressed, this, &FleetSearchDialog::search);
    connect(table, &QTableView::activated, this, [this](const QModelIndex &index) {
        const Match match = m_model->rows().at(index.row());
        accept();
        Q_EMIT matchOpened(match.key, path::join(match.workDir, match.found.file), match.found.line);
    });
    m_searching.onProgress([this](std::uint64_t done) {
        m_outcome->setText(tr("Searching session %1 of %2…").arg(done + 1).arg(m_keys.size()));
    });
}

FleetSearchDialog::~FleetSearchDialog()
{
    m_matches.close();
}

void FleetSearchDialog::search()
{
    m_searching.cancel();
    std::exchange(m_matches, {}).close();
    m_model->replace({});
    m_notSearched->hide();
    setTone(m_outcome, Tone::Muted);
    const FileQuery query{m_glob->text().trimmed().toStdString(), m_text->text().toStdString(),
                          m_isPattern->isChecked(), !m_matchesCase->isChecked()};
    if (query.glob.empty() && query.text.empty()) {
        m_outcome->setText(tr("Type some text, a file name pattern, or both."));
        return;
    }

    std::vector<std::shared_ptr<SessionHandle>> sessions;
    std::vector<Omission> unopened;
    for (const SessionKey &key : m_keys) {
        if (const Result<std::shared_ptr<SessionHandle>> session = m_live.open(key))
            sessions.push_back(*session);
        else
            unopened.push_back(
                {m_live.row(key) ? m_live.row(key)->info.address() : key.host + '/' + key.id, session.error().message});
    }
    const auto list = [this, mailbox = m_matches](const SessionInfo &session, const FileMatch &found) -> Result<void> {
        mailbox.post([this, match = Match{session.key(), shown(session.address()), session.workDir, found}] {
            m_model->append(match);
        });
        return {};
    };
    m_outcome->setText(tr("Searching…"));
    m_searching.startLong(
        {}, [sessions, query, list](const Call &call) { return searchSessions(sessions, query, list, call); },
        [this, unopened](const Result<FleetSearchReport> &report) { showReport(report, unopened); });
}

void FleetSearchDialog::showReport(const Result<FleetSearchReport> &report, std::vector<Omission> unopened)
{
    if (!report) {
        m_outcome->setText(shown(report.error()));
        setTone(m_outcome, Tone::Bad);
        return;
    }
    unopened.insert(unopened.end(), report->notSearched.begin(), report->notSearched.end());
    m_notSearched->setPlainText(tr("Not searched:") + '\n' + firstFew(linesOf(unopened), 1000));
    m_notSearched->setVisible(!unopened.empty());

    const QString tally =
        tr("Matches: %1. Searched %2 of %3 sessions.").arg(report->matches).arg(report->searched).arg(m_keys.size());
    m_outcome->setText(report->isTruncated ? tally + ' ' + tr("The search stopped there. Narrow it to see the rest.")
                                           : tally);
    setTone(m_outcome, report->isTruncated || report->searched < m_keys.size() ? Tone::Warning : Tone::Muted);
}

} // namespace sandpiper
