#pragma once

#include <QTextEdit>

namespace sandpiper {

/// An agent's Markdown, laid out. Its HTML stays text, its pictures are named and never loaded, and its links only show
/// where they lead.
class MarkdownView : public QTextEdit
{
    Q_OBJECT

public:
    MarkdownView();

    /// Returns whether laying out this Markdown would be quick enough for the GUI thread.
    [[nodiscard]] static bool canLayOut(std::string_view markdown);

    void showMarkdown(const QString &markdown);

protected:
    void changeEvent(QEvent *event) override;

private:
    void layOut();

    QString m_markdown;
};

} // namespace sandpiper
