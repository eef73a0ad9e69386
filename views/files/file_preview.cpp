#include "views/files/file_preview.h"

#include "core/base/path.h"
#include "views/common/widgets/list_model.h"
#include "views/files/encoding_choice.h"
#include "views/files/markdown_view.h"

#include <QHeaderView>
#include <QScrollBar>
#include <QTableView>

namespace sandpiper {

FilePreview::FilePreview(FileAccess &access)
    : m_access(access)
    , m_name(new ElidedLabel("heading"))
    , m_facts(new ElidedLabel("muted"))
    , m_encoding(new EncodingChoice("previewEncoding"))
    , m_source(makeButton("source", tr("Source")))
    , m_edit(makeButton("edit", tr("Edit")))
    , m_note(new Banner("previewNote"))
    , m_code(new CodeView("preview", tr("File contents")))
    , m_search(new CodeSearch(m_code))
    , m_markdown(new MarkdownView)
    , m_table(makeTable("previewTable", tr("The file as a table")))
    , m_picture(new PictureView("picture", tr("The picture")))
    , m_forms(new QStackedWidget)
    , m_pane(new StatePane("previewPane", m_forms))
    , m_pager(new QWidget)
    , m_place(new ElidedLabel("muted"))
    , m_previous(makeButton("previousPage", tr("Previous")))
    , m_next(makeButton("nextPage", tr("Next")))
    , m_reading(access.live().workers())
{
    m_facts->setObjectName("previewFacts");
    m_place->setObjectName("previewPlace");
    m_source->setCheckable(true);
    m_table->horizontalHeader()->setMaximumSectionSize(320);
    m_table->horizontalHeader()->setResizeContentsPrecision(50);
    for (QWidget *form : std::initializer_list<QWidget *>{m_code, m_markdown, m_table, m_picture})
        m_forms->addWidget(form);
    m_pager->setLayout(makeColumn({makeRule(), makeRow({Grow{m_place}, m_previous, m_next}, {12, 6, pageMargin, 6})}));
    setLayout(makeColumn({makePaneHeading({m_name, Grow{m_facts}, m_encoding, m_source, m_edit}), makeRule(), m_note,
                          m_search, Grow{m_pane}, m_pager}));

    connect(m_encoding, &EncodingChoice::chosen, this, &FilePreview::chooseEncoding);
    connect(m_source, &QPushButton::clicked, this, &FilePreview::showContent);
    connect(m_previous, &QPushButton::clicked, this, [this] { turn(-1); });
    connect(m_next, &QPushButton::clicked, this, [this] { turn(1); });
    connect(m_edit, &QPushButton::clicked, this, [this] {
        const bool isSourceShown = m_source->isHidden() || m_source->isChecked();
        const int middle = m_code->cursorForPosition(m_code->viewport()->rect().center()).blockNumber();
        const bool isCursorInView = m_code->viewport()->rect().intersects(m_code->cursorRect());
        const int line = isCursorInView ? m_code->textCursor().blockNumber() : middle;
        Q_EMIT editRequested(isSourceShown ? m_content->page.trail.back().line + line : 1);
    });
    clear();
}

void FilePreview::clear()
{
    m_reading.cancel();
    m_file.clear();
    m_assumed = {};
    m_encoding->showEncoding(m_assumed);
    m_content.reset();
    m_code->clear();
    m_forms->setCurrentWidget(m_code);
    m_source->setChecked(false);
    m_pane->showMessage({}, tr("Select a file to read it here."));
    showControls();
}

void FilePreview::showFile(const std::string &file, std::uint64_t line, const std::optional<TextEncoding> &assumed)
{
    if (file == m_file && line == 0) {
        if (m_reading.isRunning() && !m_content)
            return;
        if (m_content) {
            turn(0);
            return;
        }
    }
    if (file != m_file) {
        clear();
        m_file = file;
        showControls();
        m_pane->showContents();
        m_pane->showLoading(tr("Reading…"));
    }
    if (assumed)
        setEncoding(*assumed);
    read(line);
}

void FilePreview::setEncoding(const TextEncoding &encoding)
{
    m_encoding->showEncoding(encoding);
    m_assumed = encoding;
}

void FilePreview::chooseEncoding()
{
    const Result<TextEncoding> chosen = m_encoding->encoding();
    if (!chosen) {
        m_note->showMessage(shown(chosen.error()), Tone::Bad);
        return;
    }
    setEncoding(*chosen);
    read(0);
}

void FilePreview::read(std::uint64_t line)
{
    m_reading.start(
        m_access.key().host,
        [session = m_access.toRead(), file = m_file, line, assumed = m_assumed](const Call &call)
            -> Result<PreviewContent> { return PreviewContent::read(*SP_TRY(session), file, line, assumed, call); },
        [this, line](Result<PreviewContent> content) { take(std::move(content), line); });
}

void FilePreview::turn(int step)
{
    if (step != 0)
        m_place->setLine(tr("Reading…"));
    m_reading.start(
        m_access.key().host,
        [session = m_access.toRead(), content = m_content, step, assumed = m_assumed](const Call &call)
            -> Result<PreviewContent> { return content->turn(*SP_TRY(session), step, assumed, call); },
        [this](Result<PreviewContent> content) { take(std::move(content), 0); });
}

void FilePreview::find()
{
    if (!m_content)
        return;
    if (m_forms->currentWidget() != m_code)
        m_source->click();
    m_search->open();
}

void FilePreview::take(Result<PreviewContent> content, std::uint64_t line)
{
    if (!content) {
        m_content.reset();
        showControls();
        if (failedWith(content, ErrorKind::Invalid))
            m_pane->showMessage({}, shown(content.error()));
        else
            m_pane->showError(content.error(), {tr("Try again"), [this] { showFile(m_file); }});
        return;
    }
    const bool isSamePage = m_content && m_content->page.trail == content->page.trail;
    const int top = m_code->verticalScrollBar()->value();
    m_content = std::make_shared<PreviewContent>(std::move(*content));
    if (line > 0)
        m_source->setChecked(true);
    showContent();
    m_code->verticalScrollBar()->setValue(isSamePage ? top : 0);
    if (line > 0)
        m_code->goToLine(line);
}

void FilePreview::showContent()
{
    const auto *rendered = m_source->isChecked() ? nullptr : &m_content->rendered;
    QWidget *form = m_code;
    if (const auto *markdown = std::get_if<PreviewContent::Markdown>(rendered)) {
        m_markdown->showMarkdown(markdown->text);
        form = m_markdown;
    } else if (const auto *table = std::get_if<CsvTable>(rendered)) {
        showTable(*table);
        form = m_table;
    } else if (const auto *picture = std::get_if<Picture>(rendered)) {
        m_picture->setImage(picture->image, m_content->pdf ? PictureView::Fit::Width : PictureView::Fit::Whole);
        form = m_picture;
    } else if (const auto *indented = std::get_if<PreviewContent::Indented>(rendered)) {
        showCode(indented->text, 0);
    } else {
        showCode(m_content->source, m_content->page.encoding ? m_content->page.trail.back().line : 0);
    }
    m_forms->setCurrentWidget(form);
    m_forms->setFocusProxy(form);
    if (m_content->page.bytes.empty() && m_content->page.isWholeFile())
        m_pane->showMessage(tr("This file is empty"));
    else
        m_pane->showContents();
    showControls();
}

void FilePreview::showCode(const QString &text, std::uint64_t firstLine)
{
    // Reading an unchanged file again leaves the reader's selection.
    if (text != m_code->exactText() || firstLine != m_code->firstLine())
        m_code->showCode(text, m_content->page.encoding ? m_file : "", firstLine);
}

void FilePreview::showTable(const CsvTable &table)
{
    using Row = std::vector<std::string>;
    const auto valueOf = [](const Row &row, size_t column) { return column < row.size() ? shown(row[column]) : ""; };
    const bool hasHeading = m_content->page.trail.size() == 1 && !table.rows.empty();
    std::vector<ListModel<Row>::Column> columns;
    columns.reserve(table.columns);
    for (size_t column = 0; column < table.columns; ++column)
        columns.push_back({hasHeading ? valueOf(table.rows.front(), column) : QString::number(column + 1),
                           [=](const Row &row) { return Cell{valueOf(row, column)}; }});
    auto *model = new ListModel<Row>(std::move(columns), {}, m_table);
    model->replace({table.rows.begin() + (hasHeading ? 1 : 0), table.rows.end()});

    const std::unique_ptr<QAbstractItemModel> former(m_table->model());
    m_table->setModel(model);
    m_table->resizeColumnsToContents();
}

void FilePreview::showControls()
{
    static const PreviewContent nothing;
    const PreviewContent &content = m_content ? *m_content : nothing;
    const auto *picture = std::get_if<Picture>(&content.rendered);
    const bool isText = content.page.encoding && !content.pdf;
    m_name->setLine(m_file.empty() ? QString() : shown(path::name(m_file)));
    m_name->setToolTip(plainToolTip(shown(m_file)));
    if (content.pdf)
        m_facts->setLine("PDF");
    else if (picture)
        m_facts->setLine(picture->sizeText());
    else
        m_facts->setLine(isText ? shown(content.page.encoding->title()) : m_content ? tr("Not text") : QString());

    m_source->setVisible(!std::holds_alternative<std::monostate>(content.rendered));
    m_edit->setVisible(isText);
    setAvailable(m_edit, m_access.whyNever(FileAccess::Need::Editing));
    const bool isBinary = m_content && !content.page.encoding && !picture && !content.pdf;
    const bool isMarked = isText && content.page.encoding->hasByteOrderMark();
    m_encoding->setVisible(!isMarked && (content.hasEscapes || isBinary || m_assumed.name() != TextEncoding().name()));
    if (isText && !m_encoding->isHidden())
        m_facts->setLine({});
    if (content.hasEscapes && !isMarked)
        m_note->showMessage(tr("Some bytes are not valid %1, and are shown as escapes such as \\xe9. Choose the file's "
                               "encoding above to read them as letters.")
                                .arg(shown(content.page.encoding->name())),
                            Tone::Warning);
    else
        m_note->showMessage(content.note, Tone::Warning);
    if (m_forms->currentWidget() != m_code || !m_content)
        m_search->close();
    m_pager->setVisible(content.hasPage(-1) || content.hasPage(1));
    m_place->setLine(content.placeText());
    setUsable(m_previous, content.hasPage(-1));
    setUsable(m_next, content.hasPage(1));
}

} // namespace sandpiper
