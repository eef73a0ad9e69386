#pragma once

#include "views/code/code_view.h"
#include "views/common/widgets/find_bar.h"

namespace sandpiper {

/// Finds text in a CodeView, from its cursor on, and marks every match.
class CodeSearch : public FindBar
{
    Q_OBJECT

public:
    explicit CodeSearch(CodeView *view);

    void open();

private:
    void startOver() override;
    void step(int by) override;
    void dismiss() override;

    void search();
    void showMatches();

    CodeView *m_view;
    std::vector<int> m_matches; ///< Where each starts.
};

} // namespace sandpiper
