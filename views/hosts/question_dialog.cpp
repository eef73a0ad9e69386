#include "views/hosts/question_dialog.h"

#include "core/base/text.h"
#include "views/common/words.h"

namespace sandpiper {

QuestionDialog::QuestionDialog(const Question &question, QWidget *parent)
    : FormDialog(shown(question.title), question.kind == Question::Kind::Trust ? tr("Trust") : tr("Continue"), parent)
    , m_answer(makeField("answer", tr("Answer")))
{
    using enum Question::Kind;
    // A server chooses the text, and must not be able to push the buttons off the screen.
    constexpr size_t maxLines = 12;
    constexpr size_t maxLineLength = 300;
    setObjectName("questionDialog");
    std::vector<std::string> lines = split(question.text, '\n');
    lines.erase(lines.begin(), lines.end() - std::min(lines.size(), maxLines));
    for (const std::string &line : lines) {
        const bool isFingerprint = line.starts_with("SHA256:");
        QLabel *paragraph = makeParagraph(shown(firstBytes(line, maxLineLength)));
        if (isFingerprint)
            paragraph->setFont(Theme::codeFont());
        paragraph->setObjectName(isFingerprint ? "fingerprint" : "question");
        addWideField(paragraph);
    }

    m_answer->setEchoMode(question.kind == Secret ? QLineEdit::Password : QLineEdit::Normal);
    addWideField(m_answer);
    m_answer->setVisible(question.kind == Secret || question.kind == Text);
    m_answer->setFocus();
    // The dialog may appear while the operator is typing elsewhere, and their next Enter must not trust anything.
    if (question.kind == Trust || question.kind == Notice)
        preferCancel();
}

} // namespace sandpiper
