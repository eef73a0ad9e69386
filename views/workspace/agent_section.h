#pragma once

#include "core/model/sessions/session_info.h"

#include <QWidget>

namespace sandpiper {

/// Shows the configuration that gives an MCP client tools for one session.
class AgentSection : public QWidget
{
    Q_OBJECT

public:
    /// `tokenVariable` is where its host's token comes from, if from a variable.
    AgentSection(const SessionInfo &session, const QString &tokenVariable);
};

} // namespace sandpiper
