#pragma once

#include "core/workspace/history/workspace.h"

#include <QComboBox>

namespace sandpiper {

/// Chooses one end of a comparison: a checkpoint, or else git's HEAD for its start and the present for its end.
class VersionChoice : public QComboBox
{
    Q_OBJECT

public:
    enum class End { Since, Until };

    explicit VersionChoice(End end);

    void fill(const std::vector<Checkpoint> &checkpoints, Version chosen);

    /// Returns the selected version, or the latest checkpoint if there is nothing to choose.
    [[nodiscard]] Version version() const;
    [[nodiscard]] QSize sizeHint() const override;
    [[nodiscard]] QSize minimumSizeHint() const override;

private:
    End m_end;
    std::vector<Version> m_versions;
};

} // namespace sandpiper
