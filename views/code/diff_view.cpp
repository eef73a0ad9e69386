#include "views/code/diff_view.h"

#include "core/base/formats/text_encoding.h"
#include "core/base/text.h"
#include "core/workspace/history/text_diff.h"
#include "views/code/readable_text.h"
#include "views/common/widgets/widgets.h"

#include <QScrollBar>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr size_t maxDiffRowLength = 1000;

std::optional<std::string> textToCompare(std::string_view bytes)
{
    std::optional<DecodedText> decoded = decodeFile(bytes);
    if (!decoded)
        return looksBinary(bytes) ? std::nullopt : std::optional(std::string(bytes));
    // The bytes stay as they are, so that a stray byte never compares equal to text that looks like its escape.
    return decoded->hasEscapes ? std::string(bytes) : std::move(decoded->text);
}

bool endsLinesWithReturns(std::string_view text)
{
    return std::ranges::count(text, '\n') == std::ranges::count(text, '\r');
}

class DiffLayout
{
public:
    DiffLayout(const TextDiff &diff, bool hidesReturns)
    {
        for (const DiffLine &line : diff.lines)
            m_digits = std::max(m_digits, QString::number(std::max(line.oldNumber, line.newNumber)).size());
        for (const DiffLine &line : diff.lines)
            add(line, hidesReturns && line.text.ends_with('\r') ? 1 : 0);
        levelSides();
        laidOut.isTruncated = diff.isTruncated;
    }

    LaidOutDiff laidOut;

private:
    [[nodiscard]] QString number(int line) const
    {
        return (line > 0 ? QString::number(line) : QString()).rightJustified(m_digits) + ' ';
    }

    static void append(LaidOutDiff::Column &column, const QString &text, CodeView::Margin margin)
    {
        column.lines << text;
        column.margins.push_back(std::move(margin));
    }

    void add(const DiffLine &line, size_t hiddenBytes)
    {
        constexpr std::array tones = {Tone::Plain, Tone::Good, Tone::Bad, Tone::Muted};
        constexpr std::array signs = {" ", "+", "-", " "};
        const Tone tone = tones.at(line.kind);
        const QString sign = signs.at(line.kind);
        std::string_view rest = std::string_view(line.text).substr(0, line.text.size() - hiddenBytes);
        if (line.kind == DiffLine::Same || line.kind == DiffLine::Heading)
            levelSides();

        // A long line goes on in the next row: cutting it would let a change hide at its end.
        QString oldNumber = number(line.oldNumber);
        QString newNumber = number(line.newNumber);
        do {
            const std::string_view piece = firstBytes(rest, maxDiffRowLength);
            const QString text = readableLine(piece);
            append(laidOut.unified, text, {oldNumber + newNumber + sign, tone});
            if (line.kind != DiffLine::Added)
                append(laidOut.left, text, {oldNumber + sign, tone});
            if (line.kind != DiffLine::Deleted)
                append(laidOut.right, text, {newNumber + sign, tone});
            rest.remove_prefix(piece.size());
            oldNumber = newNumber = number(0);
        } while (!rest.empty());
    }

    void levelSides()
    {
        const qsizetype height = std::max(laidOut.left.lines.size(), laidOut.right.lines.size());
        for (LaidOutDiff::Column *side : {&laidOut.left, &laidOut.right}) {
            while (side->lines.size() < height)
                append(*side, {}, {number(0) + ' ', Tone::Muted});
        }
    }

    qsizetype m_digits = 1;
};

} // namespace

Result<std::optional<LaidOutDiff>> LaidOutDiff::between(std::string_view before, std::string_view after)
{
    const std::optional<std::string> oldText = textToCompare(before);
    const std::optional<std::string> newText = textToCompare(after);
    if (!oldText || !newText)
        return std::nullopt;
    // Where only one side has them, they may be all that has changed.
    const bool hidesReturns = endsLinesWithReturns(*oldText) && endsLinesWithReturns(*newText);
    return DiffLayout(SP_TRY(diffText(*oldText, *newText, maxLines)), hidesReturns).laidOut;
}

DiffView::DiffView()
    : m_main(new CodeView("diff", tr("The diff, or its old side")))
    , m_divider(new QFrame)
    , m_right(new CodeView("diffAfter", tr("The new side of the diff")))
{
    m_divider->setProperty("role", "rule");
    m_divider->setFixedWidth(1);
    setLayout(makeRow({Grow{m_main}, m_divider, Grow{m_right}}, {}, 0));
    setFocusProxy(m_main);
    connect(m_main->verticalScrollBar(), &QScrollBar::valueChanged, m_right->verticalScrollBar(),
            &QScrollBar::setValue);
    connect(m_right->verticalScrollBar(), &QScrollBar::valueChanged, this, [this](int top) {
        if (!m_right->isHidden())
            m_main->verticalScrollBar()->setValue(top);
    });
    setSideBySide(false);
}

void DiffView::showDiff(LaidOutDiff diff)
{
    const bool isSame = diff.unified.lines == m_diff.unified.lines;
    const int top = m_main->verticalScrollBar()->value();
    m_diff = std::move(diff);
    fill();
    m_main->verticalScrollBar()->setValue(isSame ? top : 0);
}

void DiffView::setSideBySide(bool isSideBySide)
{
    m_divider->setVisible(isSideBySide);
    m_right->setVisible(isSideBySide);
    // Both sides get the same setting, so that their lines stay level.
    for (CodeView *side : {m_main, m_right})
        side->setHorizontalScrollBarPolicy(isSideBySide ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAsNeeded);
    fill();
}

void DiffView::fill()
{
    const auto show = [](CodeView *view, const LaidOutDiff::Column &column) {
        view->showLines(column.lines.join('\n'), column.margins);
    };
    show(m_right, m_right->isHidden() ? LaidOutDiff::Column() : m_diff.right);
    show(m_main, m_right->isHidden() ? m_diff.unified : m_diff.left);
}

} // namespace sandpiper
