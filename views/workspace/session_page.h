#pragma once

#include "views/sessions/session_actions.h"

class QTabBar;

namespace sandpiper {

/// An open session: its state, what can be done to it, and its tabs. It stays open after the session is removed.
class SessionPage : public QWidget
{
    Q_OBJECT

public:
    enum Tab { Overview, Files, Changes, Terminal, Activity, Logs };

    /// `name` is for a session that is already gone.
    SessionPage(LiveFleet &live, SessionKey key, const std::string &name = {});

    [[nodiscard]] const SessionKey &key() const { return m_key; }

    /// Returns the session's row as it was last seen.
    [[nodiscard]] const SessionRow &row() const { return m_row; }

    /// Both change the tab, and the second also gives it the focus.
    void selectTab(Tab tab);
    void showTab(Tab tab);
    [[nodiscard]] Tab currentTab() const { return static_cast<Tab>(m_tabs->currentIndex()); }
    void showFile(const std::string &file, std::uint64_t line);
    void askToFork() { m_fork->click(); }

    /// Returns what closing the page would lose, as sentences.
    [[nodiscard]] QStringList losses() const;

Q_SIGNALS:
    void closeRequested();
    void approvalsRequested();
    void openRequested(const sandpiper::SessionKey &key);
    void forked(const sandpiper::SessionKey &key);

private:
    void addTab(const QString &title, QWidget *tab);
    void addFileTabs();
    void showState();

    LiveFleet &m_live;
    SessionKey m_key;
    SessionRow m_row;
    ElidedLabel *m_name;
    QLabel *m_state;
    ElidedLabel *m_facts;
    std::map<Ability, QPushButton *> m_buttons;
    QPushButton *m_export;
    QPushButton *m_fork;
    QTabBar *m_tabBar;
    Banner *m_status;
    Banner *m_manager;
    Banner *m_report;
    QStackedWidget *m_tabs;
    SessionActions *m_actions;
    QTimer m_clock;
};

} // namespace sandpiper
