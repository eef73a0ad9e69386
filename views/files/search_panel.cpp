#include "views/files/search_panel.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QTableView>

namespace sandpiper {
namespace {

std::vector<ListModel<FileMatch>::Column> matchColumns()
{
    const auto placeCell = [](const FileMatch &match) {
        return Cell{shown(match.file) + (match.line > 0 ? QString(":%1").arg(match.line) : QString())};
    };
    const auto textCell = [](const FileMatch &match) {
        return Cell{shown(replacedAll(std::string(trimmed(match.text)), "\t", " ")), {}, Tone::Muted, true};
    };
    return {{SearchPanel::tr("File"), placeCell}, {SearchPanel::tr("Line"), textCell}};
}

/// The end of a path says more than its start.
class PathDelegate : public ToneKeepingDelegate
{
public:
    using ToneKeepingDelegate::ToneKeepingDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem *option, const QModelIndex &index) const override
    {
        ToneKeepingDelegate::initStyleOption(option, index);
        option->textElideMode = Qt::ElideLeft;
    }
};

} // namespace

SearchPanel::SearchPanel(FileAccess &access)
    : m_access(access)
    , m_text(makeField("searchText", tr("Text to search for"), tr("Text in files")))
    , m_glob(makeField("searchGlob", tr("Names to search"), tr("Names: *.py, src/**")))
    , m_matchesCase(makeCheckBox("matchCase", tr("Match case")))
    , m_isPattern(makeCheckBox("isPattern", tr("Regex")))
    , m_everywhere(makeCheckBox("everywhere", tr("Dependencies")))
    , m_encoding(new EncodingChoice("searchEncoding"))
    , m_model(new ListModel<FileMatch>(matchColumns(), {}, this))
    , m_table(makeTable("matches", tr("Matches")))
    , m_report(new Banner("searchReport"))
    , m_searching(access.live().workers())
{
    m_isPattern->setToolTip(tr("Treat the text as a regular expression (RE2 syntax)"));
    m_everywhere->setToolTip(tr("Also search .git, node_modules and similar folders"));
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setItemDelegateForColumn(0, new PathDelegate(m_table));
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_table->horizontalHeader()->hide();
    QPushButton *start = makeButton("startSearch", tr("Search"));
    setLayout(
        makeColumn({makeColumn({makeRow({Grow{m_text}, Grow{m_glob}, start}),
                                makeRow({m_matchesCase, m_isPattern, m_everywhere, Stretch()}, {}, 14), m_encoding},
                               {pageMargin, 10, 12, 10}, 8),
                    makeRule(), m_report, Grow{m_table}}));
    setFocusProxy(m_text);
    // The encoding choice appears once a search has met a file that needs it.
    m_encoding->hide();

    connect(m_encoding, &EncodingChoice::chosen, this, &SearchPanel::search);
    connect(start, &QPushButton::clicked, this, &SearchPanel::search);
    for (const QLineEdit *field : {m_text, m_glob})
        connect(field, &QLineEdit::returnPressed, this, &SearchPanel::search);
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex &row) {
        if (row.isValid())
            Q_EMIT matchChosen(fileAt(row), m_model->rows().at(row.row()).line);
    });
    connect(m_table, &QTableView::activated, this,
            [this](const QModelIndex &row) { Q_EMIT matchOpened(fileAt(row), m_model->rows().at(row.row()).line); });
    m_searching.onProgress([this](std::uint64_t filesSeen) { showProgress(filesSeen); });
}

SearchPanel::~SearchPanel()
{
    m_matches.close();
}

std::string SearchPanel::fileAt(const QModelIndex &index) const
{
    return path::join(m_root, m_model->rows().at(index.row()).file);
}

void SearchPanel::search()
{
    stop();
    m_model->replace({});
    const Result<TextEncoding> encoding = m_encoding->encoding();
    if (!encoding) {
        m_report->showMessage(shown(encoding.error()), Tone::Bad);
        return;
    }
    m_assumed = *encoding;
    FileQuery query{m_glob->text().trimmed().toStdString(), m_text->text().toStdString(), m_isPattern->isChecked(),
                    !m_matchesCase->isChecked(), m_everywhere->isChecked()};
    query.encoding = m_assumed;
    const auto session = m_access.toRead();
    if (!session || (query.glob.empty() && query.text.empty())) {
        m_report->showMessage(session ? tr("Type some text, a file name pattern, or both.") : shown(session.error()),
                              Tone::Warning);
        return;
    }

    m_root = (*session)->info().workDir;
    m_table->setColumnHidden(1, query.text.empty());
    const auto list = [this, mailbox = m_matches](const FileMatch &match) -> Result<void> {
        mailbox.post([this, match] { m_model->append(match); });
        return {};
    };
    showProgress(0);
    m_searching.startLong(
        m_access.key().host,
        [session = *session, root = m_root, query, list](const Call &call) {
            return searchFiles(*session, root, query, list, call);
        },
        [this](const Result<FileSearchReport> &report) { showReport(report); });
}

void SearchPanel::stop()
{
    m_searching.cancel();
    std::exchange(m_matches, {}).close();
}

void SearchPanel::showProgress(std::uint64_t filesSeen)
{
    const auto giveUp = [this] {
        stop();
        m_report->showMessage(tr("The search was stopped, so there may be more matches."), Tone::Warning);
    };
    m_report->showMessage(tr("Searching… %n file(s) so far.", nullptr, filesSeen), Tone::Plain, {tr("Stop"), giveUp});
}

void SearchPanel::showReport(const Result<FileSearchReport> &report)
{
    if (!report) {
        m_report->showMessage(shown(report.error()), Tone::Bad);
        return;
    }
    QStringList lines;
    if (report->isTruncated)
        lines << tr("The search stopped at %1 matches. Narrow it to see the rest.").arg(report->matches);
    else if (report->matches == 0)
        lines << tr("No matches in %1.").arg(shown(m_root));
    else
        lines << (report->matches == 1 ? tr("1 match.") : tr("%1 matches.").arg(report->matches));
    if (!report->notSearched.empty())
        lines << tr("Not searched: %1").arg(firstFew(linesOf(report->notSearched), 2));
    if (const std::string note = report->encodingNote(m_assumed); !note.empty()) {
        lines << tr("%1 Choose the right encoding above.").arg(shown(note));
        m_encoding->show();
    }
    m_report->showMessage(lines.join('\n'), report->isTruncated ? Tone::Warning : Tone::Plain);
}

} // namespace sandpiper
