#pragma once

#include "views/files/editor_opener.h"
#include "views/workspace/fact_section.h"

namespace sandpiper {

/// Shows which agent works on which project in a session, what it is doing and has changed, and the ways to reach that
/// work.
class WorkSection : public QWidget
{
    Q_OBJECT

public:
    WorkSection(LiveFleet &live, SessionKey key);

private:
    void refresh();
    void keepLogin();

    LiveFleet &m_live;
    SessionKey m_key;
    Banner *m_report;
    EditorOpener *m_editor;
    QPushButton *m_open;
    QPushButton *m_keepLogin;
    FactSection *m_facts = nullptr;
    std::set<std::string> m_agentsWithLogin;
    Job m_keeping;
};

} // namespace sandpiper
