#pragma once

#include "core/base/result.h"
#include "core/model/alert.h"
#include "core/monitor/session_row.h"
#include "core/workspace/omission.h"
#include "views/common/theme.h"

#include <QStringList>

/// How values of the core read on screen.
namespace sandpiper {

/// Stands for what is not known.
inline const QString unknownMark = QStringLiteral("–");

/// Untrusted bytes as one line of text.
[[nodiscard]] QString shown(std::string_view bytes);
[[nodiscard]] QString shown(const Error &error);

/// Empty for a success.
template <typename T>
[[nodiscard]] QString problemIn(const Result<T> &outcome)
{
    return outcome ? QString() : shown(outcome.error());
}

/// Qt takes a tooltip for rich text if it looks like any; this keeps it plain.
[[nodiscard]] QString plainToolTip(const QString &text);

/// Menus and buttons take "&" for the mark of a shortcut.
[[nodiscard]] QString withoutMnemonic(QString text);

[[nodiscard]] QString exactSize(std::uint64_t bytes);

/// The time of day if it is today, else with the date.
[[nodiscard]] QString shortTime(Timestamp time);

/// In octal: "0644". Empty if it is unknown.
[[nodiscard]] QString modeText(std::optional<unsigned> permissions);

/// The first few of some lines, then how many more there are.
[[nodiscard]] QString firstFew(QStringList lines, qsizetype maximum = 5);

/// A line for each, with its path and its reason.
[[nodiscard]] QStringList linesOf(const std::vector<Omission> &omissions);

struct StateLook
{
    QString mark;
    QString words;
    Tone tone = Tone::Plain;

    [[nodiscard]] QString text() const { return mark + ' ' + words; }
};

[[nodiscard]] StateLook lookOf(const SessionRow &row);

/// More about the state, if there is more: the exit code, the limit that was hit, why it is stale.
[[nodiscard]] QString explainState(const SessionRow &row);

/// Why a session that runs needs attention. Empty if it does not.
[[nodiscard]] QString explainConcern(const SessionRow &row);

/// "9 min", or "a moment" once it is due. Empty if its host does not close it.
[[nodiscard]] QString timeLeftOf(const SessionRow &row);

[[nodiscard]] QString titleOf(Alert::Kind kind);

/// What its button says: "Wake", "Hibernate".
[[nodiscard]] QString titleOf(Ability action, const SessionInfo &session);

} // namespace sandpiper
