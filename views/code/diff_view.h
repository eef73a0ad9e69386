#pragma once

#include "core/base/result.h"
#include "views/code/code_view.h"

#include <QWidget>

namespace sandpiper {

/// The difference between two texts, laid out both ways. Make it off the GUI thread.
struct LaidOutDiff
{
    static constexpr size_t maxLines = 10'000;

    struct Column
    {
        QStringList lines;
        std::vector<CodeView::Margin> margins;
    };

    Column unified;
    Column left;
    Column right;
    bool isTruncated = false;

    /// Compares two files' bytes, in any encodings. Returns nullopt if either is not text.
    [[nodiscard]] static Result<std::optional<LaidOutDiff>> between(std::string_view before, std::string_view after);
};

/// Shows a difference in one column, or in two that scroll together.
class DiffView : public QWidget
{
    Q_OBJECT

public:
    DiffView();

    void showDiff(LaidOutDiff diff);
    void setSideBySide(bool isSideBySide);

private:
    void fill();

    LaidOutDiff m_diff;
    CodeView *m_main; ///< The unified column, or the left one.
    QWidget *m_divider;
    CodeView *m_right;
};

} // namespace sandpiper
