#pragma once

#include "views/changes/review_state.h"

#include <QComboBox>

namespace sandpiper {

/// Chooses among states of a workspace, or among parts of its work.
class VersionChoice : public QComboBox
{
    Q_OBJECT

public:
    struct Entry
    {
        QString title;
        ReviewScope scope;
    };

    VersionChoice(const QString &name, const QString &description);

    /// Offers the entries, and selects the first whose scope is `chosen`, or else the first of all.
    void fill(std::vector<Entry> entries, const ReviewScope &chosen);

    [[nodiscard]] ReviewScope scope() const;
    [[nodiscard]] QSize sizeHint() const override;
    [[nodiscard]] QSize minimumSizeHint() const override;

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    std::vector<Entry> m_entries;
};

/// Returns an entry for each checkpoint, newest first, as the earlier side. Each title is `wording` with its own.
[[nodiscard]] std::vector<VersionChoice::Entry> entriesOf(const std::vector<Checkpoint> &checkpoints,
                                                          const QString &wording);

} // namespace sandpiper
