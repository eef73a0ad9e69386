#pragma once

#include "views/changes/change_list.h"
#include "views/code/diff_view.h"
#include "views/common/widgets/picture.h"

namespace sandpiper {

/// Shows what one row of the list of changes stands for: a difference, two pictures, or a list of paths.
class ChangeView : public QWidget
{
    Q_OBJECT

public:
    explicit ChangeView(Workers &workers);

    /// Shows a row, or only a hint if `row` is null.
    void showRow(const std::shared_ptr<const ReviewState::Findings> &findings, const ChangeRow *row);
    void setSideBySide(bool isSideBySide) { m_diff->setSideBySide(isSideBySide); }

private:
    struct Loaded;

    void showChange(const std::shared_ptr<const ReviewState::Findings> &findings, const Change &change);
    void showLoaded(Result<Loaded> loaded, const Change &change);
    void showForm(QWidget *form);
    void showList(const QStringList &lines);

    const Change *m_shown = nullptr;
    std::shared_ptr<const ReviewState::Findings> m_findings;
    Banner *m_risks;
    Banner *m_facts;
    DiffView *m_diff;
    QWidget *m_pictures;
    std::array<QLabel *, 2> m_captions;
    std::array<PictureView *, 2> m_keysByServiceSession;
    QPlainTextEdit *m_list;
    QStackedWidget *m_forms;
    StatePane *m_pane;
    Job m_loading;
};

} // namespace sandpiper
