#include "views/files/file_preview.h"

#include "core/base/units.h"
#include "views/common/words.h"

#include <QPlainTextEdit>
#include <QStringDecoder>

namespace sandpiper {
namespace {

constexpr size_t previewSize = 256 * kibibyte;

/// Laying out one endless line would stall the window.
constexpr qsizetype longestPreviewLine = 4000;

/// UTF-8 unless a byte order mark says otherwise. Nothing if it is not text.
std::optional<QString> decodeText(std::string_view bytes)
{
    const QByteArrayView data(bytes);
    const QString text = QStringDecoder(QStringConverter::encodingForData(data).value_or(QStringConverter::Utf8))(data);
    return text.contains(QChar::Null) ? std::nullopt : std::optional(text);
}

/// Keeps lines and tabs, and shows every other control character for what it is.
QString fitForReading(const QString &text)
{
    QStringList lines;
    for (QStringView line : qTokenize(text, u'\n')) {
        if (line.endsWith('\r'))
            line.chop(1);
        QStringList pieces;
        for (const QStringView piece : line.left(longestPreviewLine).split('\t'))
            pieces << shown(piece.toUtf8().toStdString());
        lines << pieces.join('\t');
        if (line.size() > longestPreviewLine)
            lines.back() += FilePreview::tr(" … (%1 more characters)").arg(line.size() - longestPreviewLine);
    }
    return lines.join('\n');
}

} // namespace

FilePreview::FilePreview(Workers &workers)
    : m_name(new ElidedLabel("heading"))
    , m_note(new Banner("previewNote"))
    , m_text(makeTextPane("preview", tr("File contents")))
    , m_pane(new StatePane("previewPane", m_text))
    , m_reading(workers)
{
    m_text->setLineWrapMode(QPlainTextEdit::NoWrap);
    setLayout(makeColumn({makeRow({m_name}, {12, 8, 12, 8}), makeRule(), m_note, Grow{m_pane}}));
    clear();
}

void FilePreview::clear()
{
    m_reading.cancel();
    m_name->setLine({});
    m_note->say({});
    m_text->clear();
    m_pane->showMessage({}, tr("Select a file to read it here."));
}

void FilePreview::showFile(const std::shared_ptr<SessionHandle> &session, const std::string &file)
{
    // Reading the same file again leaves it in view, and the reader's place in it, unless it has changed.
    if (m_name->text() != shown(file)) {
        clear();
        m_name->setLine(shown(file));
        m_pane->showContents();
        m_pane->showLoading(tr("Reading…"));
    }
    // One byte more than is shown tells whether there is more.
    const auto readHead = [session, file](const Call &call) -> Result<std::string> {
        std::string head;
        SP_TRY(session->read(file, previewSize + 1, collectInto(head, previewSize + 1), call));
        return head;
    };
    m_reading.start(session->info().host, readHead, [this](const Result<std::string> &head) { showHead(head); });
}

void FilePreview::showHead(const Result<std::string> &head)
{
    m_note->say({});
    if (failedWith(head, ErrorKind::Invalid)) {
        m_pane->showMessage({}, shown(head.error()));
        return;
    }
    if (!head) {
        m_pane->showError(head.error());
        return;
    }

    const std::optional<QString> text = decodeText(std::string_view(*head).substr(0, previewSize));
    if (!text) {
        m_pane->showMessage(tr("This file is not text"), tr("Download it to open it in another program."));
    } else if (head->empty()) {
        m_pane->showMessage(tr("This file is empty"));
    } else {
        if (const QString readable = fitForReading(*text);
            readable != m_text->document()->toRawText().replace(QChar::ParagraphSeparator, '\n'))
            m_text->setPlainText(readable);
        m_pane->showContents();
        if (head->size() > previewSize)
            m_note->say(
                tr("This is the first %1. Download the file for the rest.").arg(shown(formatSize(previewSize))));
    }
}

} // namespace sandpiper
