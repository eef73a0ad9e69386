#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Edits a runtime, or creates one if none is given.
class RuntimeDialog : public FormDialog
{
    Q_OBJECT

public:
    RuntimeDialog(LiveFleet &live, std::optional<Runtime> seen, QWidget *parent);

    [[nodiscard]] Runtime typed() const;

private:
    void submit() override;
    QLineEdit *addLine(const QString &name, const QString &label, const QString &hint, const std::string &text);

    RuntimeStore m_store;
    std::optional<Runtime> m_seen;
    QLineEdit *m_name;
    QLineEdit *m_description;
    QLineEdit *m_base;
    QLineEdit *m_system;
    QLineEdit *m_pip;
    QLineEdit *m_npm;
    Job m_saving;
};

} // namespace sandpiper
