#pragma once

#include <QStackedWidget>

class QLineEdit;

namespace sandpiper {

/// Shows a folder's path as a button for each step, which turns into a field for typing one.
class PathBar : public QStackedWidget
{
    Q_OBJECT

public:
    PathBar();

    void setFolder(const std::string &folder);
    void startTyping();

Q_SIGNALS:
    void folderChosen(const std::string &folder);

    /// The path is resolved, but it may name a file or not exist.
    void pathTyped(const std::string &file);
    void typingEnded();

protected:
    void resizeEvent(QResizeEvent *event) override;
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    void layOutCrumbs();

    std::string m_folder;
    QWidget *m_crumbs;
    QLineEdit *m_field;
};

} // namespace sandpiper
