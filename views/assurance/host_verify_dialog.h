#pragma once

#include "views/assurance/verify_dialog.h"

class QTableView;

namespace sandpiper {

/// Verifies each agent sandbox of a host in turn, those with a way out first, and leads to each one's findings.
class HostVerifyDialog : public ToolDialog
{
    Q_OBJECT

public:
    HostVerifyDialog(LiveFleet &live, const std::string &host, QWidget *parent);

private:
    struct Sandbox
    {
        SessionInfo info;
        std::optional<Result<std::vector<Finding>>> findings; ///< Unset until this sandbox has been verified.
    };

    [[nodiscard]] std::vector<ListModel<Sandbox>::Column> columns() const;
    [[nodiscard]] Cell outcomeCell(const Sandbox &sandbox) const;
    [[nodiscard]] static Cell shortfallsCell(const Sandbox &sandbox);
    [[nodiscard]] const Sandbox *next() const;
    void measureNext();
    void keep(const std::string &id, const Result<std::vector<Finding>> &findings);
    void showVerdict();
    void openChosen();

    LiveFleet &m_live;
    QLabel *m_verdict;
    QTableView *m_table;
    ListModel<Sandbox> *m_model;
    QPushButton *m_open;
    Job m_measuring;
};

} // namespace sandpiper
