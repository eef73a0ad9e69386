#include "views/files/markdown_view.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "views/common/words.h"

#include <QEvent>
#include <QTextBlock>
#include <QTextTable>

#include <algorithm>
#include <ranges>

namespace sandpiper {
namespace {

/// Qt opens a picture's file by itself, whatever loadResource() answers, so none may stay in the document.
void disarm(QTextDocument &document)
{
    std::vector<std::tuple<int, int, QTextCharFormat>> fragments;
    for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
        for (auto part = block.begin(); !part.atEnd(); ++part)
            fragments.emplace_back(part.fragment().position(), part.fragment().length(), part.fragment().charFormat());
    }
    QTextCursor cursor(&document);
    cursor.beginEditBlock();
    for (const auto &[start, length, format] : fragments | std::views::reverse) {
        cursor.setPosition(start);
        cursor.setPosition(start + length, QTextCursor::KeepAnchor);
        QTextCharFormat look;
        if (format.isImageFormat()) {
            look.setForeground(Theme::colours().muted);
            cursor.insertText(MarkdownView::tr("[picture: %1]").arg(format.toImageFormat().name().left(200)), look);
            continue;
        }
        if (format.isAnchor()) {
            look.setForeground(Theme::colours().accent);
            look.setToolTip(plainToolTip(format.anchorHref()));
        }
        if (format.fontFixedPitch() || cursor.blockFormat().hasProperty(QTextFormat::BlockCodeLanguage)) {
            look.setFontFamilies(Theme::codeFont().families());
            look.setProperty(QTextFormat::FontPixelSize, Theme::codeFont().pixelSize());
        }
        cursor.mergeCharFormat(look);
    }
    cursor.endEditBlock();
}

void spaceParagraphs(QTextDocument &document)
{
    QTextCursor cursor(&document);
    cursor.beginEditBlock();
    do {
        QTextBlockFormat format = cursor.blockFormat();
        if (cursor.currentTable() || cursor.currentList() || format.hasProperty(QTextFormat::BlockCodeLanguage))
            continue;
        format.setTopMargin(format.headingLevel() > 0 && !cursor.atStart() ? 18 : 8);
        format.setBottomMargin(8);
        cursor.setBlockFormat(format);
    } while (cursor.movePosition(QTextCursor::NextBlock));
    cursor.endEditBlock();
}

void styleTables(QTextDocument &document)
{
    for (QTextFrame *frame : document.rootFrame()->childFrames()) {
        if (auto *table = qobject_cast<QTextTable *>(frame)) {
            QTextTableFormat format = table->format();
            format.setBorderCollapse(true);
            format.setBorderBrush(Theme::colours().border);
            format.setCellSpacing(0);
            format.setCellPadding(5);
            table->setFormat(format);
        }
    }
}

} // namespace

MarkdownView::MarkdownView()
{
    setObjectName("markdown");
    setAccessibleName(tr("The document"));
    setReadOnly(true);
    setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
}

bool MarkdownView::canLayOut(std::string_view markdown)
{
    constexpr size_t maxSize = 64 * kibibyte;
    constexpr size_t maxCells = 20'000;
    // Short rows are filled up, so a few bytes can make a huge table.
    const std::vector<std::string> lines = split(markdown, '\n');
    size_t columns = 1;
    for (const std::string &line : lines)
        columns = std::max<size_t>(columns, std::ranges::count(line, '|'));
    return markdown.size() <= maxSize && columns * lines.size() <= maxCells;
}

void MarkdownView::showMarkdown(const QString &markdown)
{
    if (std::exchange(m_markdown, markdown) != markdown)
        layOut();
}

void MarkdownView::layOut()
{
    // The document is built apart from the view, which would lay its pictures out before they are taken away.
    auto *built = new QTextDocument(this);
    built->setUndoRedoEnabled(false);
    QFont base = font();
    base.setPointSizeF(base.pixelSize() * 72.0 / logicalDpiY());
    built->setDefaultFont(base);
    built->setMarkdown(m_markdown, {QTextDocument::MarkdownDialectGitHub, QTextDocument::MarkdownNoHTML});
    disarm(*built);
    styleTables(*built);
    spaceParagraphs(*built);
    built->setDocumentMargin(16);
    const std::unique_ptr<QTextDocument> former(document()->parent() == this ? document() : nullptr);
    setDocument(built);
}

void MarkdownView::changeEvent(QEvent *event)
{
    QTextEdit::changeEvent(event);
    if (event->type() == QEvent::PaletteChange && !m_markdown.isEmpty())
        layOut();
}

} // namespace sandpiper
