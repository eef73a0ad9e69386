#pragma once

#include "core/model/hosts/connection_step.h"

#include <QWidget>

class QGridLayout;

namespace sandpiper {

/// Shows the progress of a connection test: a line for each step, with the remedy for one that failed.
class StepList : public QWidget
{
    Q_OBJECT

public:
    StepList();

    void add(const ConnectionStep &step);
    void clear();

    /// Returns whether a step already shows this problem.
    [[nodiscard]] bool shows(const Error &problem) const { return m_lastProblem == problem; }

private:
    QGridLayout *m_grid;
    int m_count = 0;
    std::optional<Error> m_lastProblem;
};

} // namespace sandpiper
