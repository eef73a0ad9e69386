#pragma once

#include "views/team/team_link.h"

#include <QLabel>

namespace sandpiper {

/// Says in the status line whether the team's recorder is being followed. Hidden for a user who has none.
class TeamStatusLabel : public QLabel
{
    Q_OBJECT

public:
    explicit TeamStatusLabel(const TeamLink &link);

private:
    void showStatus();

    const TeamLink &m_link;
};

} // namespace sandpiper
