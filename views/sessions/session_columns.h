#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/list_model.h"

#include <QCoreApplication>

namespace sandpiper {

/// One column of the sessions table, and what a session has in it.
struct SessionColumn
{
    Q_DECLARE_TR_FUNCTIONS(SessionColumn)

public:
    enum Id {
        Name,
        State,
        Agent,
        Project,
        Host,
        Tool,
        Runtime,
        Tenant,
        LastCommand,
        Changes,
        Cpu,
        Memory,
        Disk,
        Processes,
        Idle,
        Closes,
        Count
    };

    Id id;
    const char *storedName;
    const char *untranslatedTitle;
    int width;
    int narrowestWidth;
    const char *unit = nullptr; ///< For a number, what follows its name in an export.

    [[nodiscard]] static const SessionColumn &at(int id);
    [[nodiscard]] static std::optional<Id> storedAs(std::string_view name);

    [[nodiscard]] QString title() const { return tr(untranslatedTitle); }
    [[nodiscard]] bool isNumber() const { return unit != nullptr; }
    [[nodiscard]] Qt::Alignment alignment() const;

    /// Returns the session's cell as it is shown.
    [[nodiscard]] Cell cell(const SessionRow &row, const LiveFleet &live) const;

    // These return the raw value, for sorting and exporting. A column has either text or a number.
    [[nodiscard]] std::string text(const SessionRow &row) const;
    [[nodiscard]] std::optional<double> number(const SessionRow &row, Timestamp at) const;
};

} // namespace sandpiper
