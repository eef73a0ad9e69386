#pragma once

#include "core/model/hosts/connection_step.h"

#include <QWidget>

class QGridLayout;

namespace sandpiper {

/// How far a test of a connection has got: a line for each step, with the way out of one that failed.
class StepList : public QWidget
{
    Q_OBJECT

public:
    StepList();

    void add(const ConnectionStep &step);
    void clear();

    /// Whether a step has already shown this.
    [[nodiscard]] bool shows(const Error &problem) const { return m_lastProblem == problem; }

private:
    QGridLayout *m_grid;
    int m_count = 0;
    std::optional<Error> m_lastProblem;
};

} // namespace sandpiper
