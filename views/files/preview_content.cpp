#include "views/files/preview_content.h"

#include "core/base/text.h"
#include "views/code/readable_text.h"
#include "views/common/words.h"
#include "views/files/markdown_view.h"

#include <QLocale>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr size_t maxPictureFileSize = 32 * mebibyte;

bool endsWithAny(const std::string &file, std::initializer_list<std::string_view> endings)
{
    return std::ranges::any_of(endings, [name = lowercase(file)](auto ending) { return name.ends_with(ending); });
}

void renderText(PreviewContent &content, const std::string &text)
{
    const bool isWhole = content.page.isWholeFile();
    if (endsWithAny(content.file, {".md", ".markdown"})) {
        if (isWhole && MarkdownView::canLayOut(text))
            content.rendered = PreviewContent::Markdown{content.source};
        else
            content.note = QObject::tr("This is too long to format, so its source is shown.");
    } else if (endsWithAny(content.file, {".csv", ".tsv"})) {
        CsvTable table = parseCsv(text);
        if (table.isTruncated)
            content.note = QObject::tr("The table shows at most %1 columns, and %2 bytes per cell.")
                               .arg(CsvTable::maxColumns)
                               .arg(CsvTable::maxCellLength);
        content.rendered = std::move(table);
    } else if (endsWithAny(content.file, {".json", ".ipynb"}) && isWhole) {
        const std::optional<std::string> indented = indentJson(text);
        if (!indented)
            content.note = QObject::tr("This is not valid JSON, or is nested too deeply, so it is shown as it is.");
        else if (std::cmp_less(std::ranges::count(*indented, '\n'), 4 * maxLinesOnAPage))
            content.rendered = PreviewContent::Indented{readableLines(*indented)};
    }
}

PreviewContent contentOfPage(const std::string &file, FilePage page)
{
    PreviewContent content{file, std::move(page)};
    if (!content.page.encoding) {
        content.source = QString::fromStdString(hexDump(content.page.bytes, content.page.trail.back().offset));
        return content;
    }
    auto [text, hasEscapes] = content.page.encoding->decode(content.page.bytes);
    content.hasEscapes = hasEscapes;
    if (content.page.next && text.ends_with('\n'))
        text.pop_back();
    content.source = readableLines(text);
    renderText(content, text);
    return content;
}

Result<Picture> renderWhole(PreviewContent &content, Files &files, const Call &call)
{
    if (content.page.bytes.starts_with("%PDF-")) {
        if (!content.pdf)
            content.pdf = SP_TRY(PdfDocument::fetch(files, content.file, call));
        content.pdfPage = std::min(content.pdfPage, content.pdf->pageCount());
        return Picture::decode(SP_TRY(content.pdf->renderPage(content.pdfPage, call)));
    }
    return Picture::decode(content.page.next ? SP_TRY(readWholeFile(files, content.file, maxPictureFileSize, call))
                                             : content.page.bytes);
}

/// What cannot be drawn is still shown as bytes.
PreviewContent withPicture(PreviewContent content, Files &files, const Call &call)
{
    const std::string &head = content.page.bytes;
    if (!head.starts_with("%PDF-") && (content.page.encoding || !Picture::recognises(head)))
        return content;
    Result<Picture> picture = renderWhole(content, files, call);
    content.note = problemIn(picture);
    content.rendered = {};
    if (picture)
        content.rendered = std::move(*picture);
    return content;
}

} // namespace

Result<PreviewContent> PreviewContent::read(Files &files, const std::string &file, std::uint64_t line,
                                            const TextEncoding &assumed, const Call &call)
{
    return withPicture(contentOfPage(file, SP_TRY(readPageWithLine(files, file, line, assumed, call))), files, call);
}

bool PreviewContent::hasPage(int step) const
{
    if (pdf)
        return pdfPage + step >= 1 && pdfPage + step <= pdf->pageCount();
    return !std::holds_alternative<Picture>(rendered) && (step < 0 ? page.trail.size() > 1 : page.next.has_value());
}

Result<PreviewContent> PreviewContent::turn(Files &files, int step, const TextEncoding &assumed, const Call &call) const
{
    if (pdf) {
        PreviewContent turned = *this;
        turned.pdfPage += step;
        if (step == 0)
            turned.pdf.reset();
        return withPicture(std::move(turned), files, call);
    }
    std::vector<PageStart> trail = page.trail;
    if (step > 0)
        trail.push_back(page.next.value());
    else if (step < 0)
        trail.pop_back();
    if (trail.size() == 1)
        return read(files, file, 1, assumed, call);
    return contentOfPage(file, SP_TRY(readPage(files, file, page.encoding, std::move(trail), call)));
}

QString PreviewContent::placeText() const
{
    if (pdf)
        return QObject::tr("Page %1 of %2").arg(pdfPage).arg(pdf->pageCount());
    const auto number = [](std::uint64_t value) { return QLocale(QLocale::English).toString(qulonglong(value)); };
    const PageStart start = page.trail.back();
    const QString range =
        page.encoding
            ? QObject::tr("Lines %1 to %2").arg(number(start.line), number(start.line + source.count('\n')))
            : QObject::tr("Bytes %1 to %2").arg(number(start.offset + 1), number(start.offset + page.bytes.size()));
    return range + (page.next ? QObject::tr("; there is more") : QObject::tr(", the end"));
}

} // namespace sandpiper
