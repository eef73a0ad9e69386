#pragma once

#include "core/model/session_info.h"

#include <QWidget>

namespace sandpiper {

/// The configuration that gives an MCP client tools for one session.
class AgentSection : public QWidget
{
    Q_OBJECT

public:
    explicit AgentSection(const SessionInfo &session);
};

} // namespace sandpiper
