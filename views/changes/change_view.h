#pragma once

#include "views/changes/review_state.h"
#include "views/code/diff_view.h"
#include "views/common/widgets/picture.h"

namespace sandpiper {

/// Shows one change as a difference or as two pictures, or else a list of paths.
class ChangeView : public QWidget
{
    Q_OBJECT

public:
    explicit ChangeView(Workers &workers);

    void showChange(const std::shared_ptr<const Comparison> &comparison, const Change &change);
    void showList(const QStringList &lines, const QString &explanation = {});
    void showMessage(const QString &title, const QString &explanation = {});

    /// Returns the view of differences, whether or not it is shown.
    [[nodiscard]] DiffView &diff() const { return *m_diff; }

    /// Returns whether that has the differences of the change that was last asked for.
    [[nodiscard]] bool showsDiff() const { return m_showsDiff; }

Q_SIGNALS:
    void diffShown();

private:
    struct Loaded;

    void clear();
    void showLoaded(const Result<Loaded> &loaded, const Change &change, bool keepsPlace);
    void showForm(QWidget *form);

    std::string m_file;
    std::string m_mark; ///< Of the change that is shown or being loaded.
    bool m_showsDiff = false;
    Banner *m_risks;
    Banner *m_facts;
    DiffView *m_diff;
    QWidget *m_pictures;
    std::array<QLabel *, 2> m_captions;
    std::array<PictureView *, 2> m_pictureViews;
    QPlainTextEdit *m_list;
    QStackedWidget *m_forms;
    StatePane *m_pane;
    Job m_loading;
};

} // namespace sandpiper
