#include "views/code/code_view.h"

#include "views/code/highlighter.h"

#include <QPainter>
#include <QTextBlock>

namespace sandpiper {
namespace {

constexpr int gutterPadding = 16;
constexpr int gutterGap = 5;

} // namespace

CodeView::CodeView(const QString &name, const QString &description)
    : m_gutter(new QWidget(this))
    , m_highlighter(new Highlighter(document()))
{
    setObjectName(name);
    setAccessibleName(description);
    setReadOnly(true);
    setUndoRedoEnabled(false);
    setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    setLineWrapMode(NoWrap);
    setFont(Theme::codeFont());
    setTabStopDistance(4 * QFontMetricsF(Theme::codeFont()).horizontalAdvance(' '));
    document()->setDocumentMargin(8);

    m_gutter->installEventFilter(this);
    connect(this, &QPlainTextEdit::blockCountChanged, this, &CodeView::fitGutter);
    connect(this, &QPlainTextEdit::updateRequest, m_gutter, qOverload<>(&QWidget::update));
}

void CodeView::allowEditing()
{
    setReadOnly(false);
    setUndoRedoEnabled(true);
}

void CodeView::showCode(const QString &text, const std::string &fileName, std::uint64_t firstLine)
{
    m_firstLine = firstLine;
    m_highlighter->setLanguage(languageOf(fileName, text));
    setPlainText(text);
    fitGutter();
}

void CodeView::goToLine(std::uint64_t line)
{
    const auto place = std::min<std::uint64_t>(line - std::min(line, m_firstLine), blockCount() - 1);
    QTextCursor cursor(document()->findBlockByNumber(static_cast<int>(place)));
    cursor.movePosition(QTextCursor::EndOfBlock);
    cursor.movePosition(QTextCursor::StartOfBlock, isReadOnly() ? QTextCursor::KeepAnchor : QTextCursor::MoveAnchor);
    setTextCursor(cursor);
    centerCursor();
}

QString CodeView::exactText() const
{
    return document()->toRawText().replace(QChar::ParagraphSeparator, '\n');
}

QString CodeView::numberOf(int line) const
{
    return m_firstLine > 0 ? QString::number(m_firstLine + line) : QString();
}

void CodeView::fitGutter()
{
    const QString widest = numberOf(blockCount() - 1);
    const int width = widest.isEmpty() ? 0 : fontMetrics().horizontalAdvance(widest.rightJustified(3)) + gutterPadding;
    setViewportMargins(width, 0, 0, 0);
    m_gutter->setGeometry(0, 0, width, height());
}

void CodeView::paintGutter()
{
    QPainter painter(m_gutter);
    painter.setFont(font());
    painter.fillRect(m_gutter->rect(), Theme::colours().page);
    painter.setPen(Theme::colours().muted);
    for (QTextBlock line = firstVisibleBlock(); line.isValid(); line = line.next()) {
        const QRect place = blockBoundingGeometry(line).translated(contentOffset()).toRect();
        if (place.top() > viewport()->height())
            break;
        painter.drawText(QRect(0, place.top(), m_gutter->width() - gutterGap, place.height()),
                         Qt::AlignRight | Qt::AlignTop, numberOf(line.blockNumber()));
    }
}

void CodeView::resizeEvent(QResizeEvent *event)
{
    QPlainTextEdit::resizeEvent(event);
    fitGutter();
}

void CodeView::changeEvent(QEvent *event)
{
    QPlainTextEdit::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        m_highlighter->followTheme();
}

void CodeView::keyPressEvent(QKeyEvent *event)
{
    // With Shift, Qt would put U+2028 into the file, which looks like the end of a line and is none.
    if (event->matches(QKeySequence::InsertLineSeparator) && !isReadOnly())
        insertPlainText("\n");
    else
        QPlainTextEdit::keyPressEvent(event);
}

bool CodeView::eventFilter(QObject *watched, QEvent *event)
{
    if (event->type() != QEvent::Paint || watched != m_gutter)
        return QPlainTextEdit::eventFilter(watched, event);
    paintGutter();
    return true;
}

} // namespace sandpiper
