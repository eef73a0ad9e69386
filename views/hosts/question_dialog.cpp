#include "views/hosts/question_dialog.h"

#include "core/base/text.h"
#include "views/common/words.h"

#include <QPlainTextEdit>
#include <QRegularExpression>

namespace sandpiper {
namespace {

/// A notice may hold a long address, which must be seen and copied whole.
QWidget *makeNotice(const std::string &text)
{
    QStringList lines;
    for (const std::string &line : split(text, '\n'))
        lines << shown(line);
    QPlainTextEdit *pane = makeTextPane("notice", QuestionDialog::tr("What to do"));
    pane->setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    pane->setPlainText(lines.join('\n'));
    pane->moveCursor(QTextCursor::End);
    pane->document()->setDocumentMargin(0);
    pane->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    pane->setFixedHeight(10 * pane->fontMetrics().lineSpacing());
    return pane;
}

QWidgetList makeQuestion(const std::string &text)
{
    // A server chooses the text, and must not be able to push the buttons off the screen.
    constexpr size_t maxLines = 12;
    constexpr size_t maxLineLength = 300;
    static const QRegularExpression fingerprintAtEnd(R"( (SHA256:\S{43})\.?$)");
    std::vector<std::string> lines = split(text, '\n');
    lines.erase(lines.begin(), lines.end() - std::min(lines.size(), maxLines));
    QWidgetList paragraphs;
    for (const std::string &line : lines) {
        QString words = shown(firstBytes(line, maxLineLength)) + (line.size() > maxLineLength ? "…" : "");
        for (const QString &part : words.replace(fingerprintAtEnd, "\n\\1").split('\n')) {
            const bool isFingerprint = part.startsWith("SHA256:");
            paragraphs << makeParagraph(part);
            paragraphs.last()->setObjectName(isFingerprint ? "fingerprint" : "question");
            if (isFingerprint)
                paragraphs.last()->setFont(Theme::codeFont());
        }
    }
    return paragraphs;
}

} // namespace

QuestionDialog::QuestionDialog(const Question &question, QWidget *parent)
    : FormDialog(shown(question.title), question.kind == Question::Kind::Trust ? tr("Trust") : tr("Continue"), parent)
    , m_answer(makeField("answer", tr("Answer")))
{
    using enum Question::Kind;
    setObjectName("questionDialog");
    for (QWidget *part : question.kind == Notice ? QWidgetList{makeNotice(question.text)} : makeQuestion(question.text))
        addWideField(part);

    m_answer->setEchoMode(question.kind == Secret ? QLineEdit::Password : QLineEdit::Normal);
    addWideField(m_answer);
    m_answer->setVisible(question.kind == Secret || question.kind == Text);
    m_answer->setFocus();
    // The dialog may appear while the operator is typing elsewhere, and their next Enter must not trust anything.
    if (question.kind == Trust || question.kind == Notice)
        preferCancel();
}

} // namespace sandpiper
