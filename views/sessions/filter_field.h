#pragma once

#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"

#include <QLineEdit>

namespace sandpiper {

/// The field for the table's filter, with a menu of the saved ones.
class FilterField : public QLineEdit
{
    Q_OBJECT

public:
    explicit FilterField(LiveFleet &live);

Q_SIGNALS:
    void failed(const QString &why);

private:
    void showSaved();
    void remove(const std::string &name);

    LiveFleet &m_live;
    Job m_removing;
};

} // namespace sandpiper
