#pragma once

#include "views/changes/version_choice.h"

namespace sandpiper {

/// Chooses what a review shows: since when, and all of the work or one part of it.
class ScopeBar : public QWidget
{
    Q_OBJECT

public:
    explicit ScopeBar(ReviewState &review);

private:
    void fill();
    void chooseBaseline();
    void askForName();
    [[nodiscard]] std::vector<VersionChoice::Entry> baselines() const;
    [[nodiscard]] std::vector<VersionChoice::Entry> parts() const;

    ReviewState &m_review;
    VersionChoice *m_since;
    VersionChoice *m_part;
};

} // namespace sandpiper
