#pragma once

#include "core/store/journal.h"

#include <QWidget>

class QBoxLayout;
class QComboBox;
class QLineEdit;
class QPushButton;

namespace sandpiper {

/// The controls that narrow Activity down.
class ActivityFilters : public QWidget
{
    Q_OBJECT

public:
    ActivityFilters();

    /// Returns a query for every session, without a limit of its own.
    [[nodiscard]] ActivityQuery query() const;
    [[nodiscard]] bool isNarrowed() const;
    void clear();
    /// A session's own timeline is searched more deeply, and has no tenants to choose from.
    void setScope(bool isOneSession, const std::vector<std::string> &tenants);

    [[nodiscard]] QSize minimumSizeHint() const override;

Q_SIGNALS:
    void changed();

protected:
    void resizeEvent(QResizeEvent *event) override;

private:
    void showPlaceholder();

    QLineEdit *m_search;
    QPushButton *m_failures;
    QPushButton *m_changes;
    QPushButton *m_network;
    QComboBox *m_time;
    QComboBox *m_actor;
    QComboBox *m_source;
    QComboBox *m_tenant;
    QBoxLayout *m_lines = nullptr;
};

} // namespace sandpiper
