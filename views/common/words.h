#pragma once

#include "core/base/result.h"
#include "core/model/alert.h"
#include "core/model/hosts/host_config.h"
#include "core/monitor/session_row.h"
#include "core/workspace/omission.h"
#include "views/common/theme.h"

#include <QStringList>

/// Formats the core's values for display.
namespace sandpiper {

/// Stands for what is not known.
inline const QString unknownMark = QStringLiteral("–");

/// Returns untrusted bytes as one line of text.
[[nodiscard]] QString shown(std::string_view bytes);
[[nodiscard]] QString shown(const Error &error);

/// Returns the error's text, or an empty string for a success.
template <typename T>
[[nodiscard]] QString problemIn(const Result<T> &outcome)
{
    return outcome ? QString() : shown(outcome.error());
}

/// Makes a tooltip plain text, since Qt treats one that looks like HTML as rich text.
[[nodiscard]] QString plainToolTip(const QString &text);

/// Escapes "&", which menus and buttons would take for a mnemonic.
[[nodiscard]] QString withoutMnemonic(QString text);

[[nodiscard]] QString exactSize(std::uint64_t bytes);

/// Returns the time of day if it is today, else with the date.
[[nodiscard]] QString shortTime(Timestamp time);

/// Returns the mode in octal, such as "0644", or an empty string if it is unknown.
[[nodiscard]] QString modeText(std::optional<unsigned> permissions);

/// Returns the first few of some lines, then how many more there are.
[[nodiscard]] QString firstFew(QStringList lines, qsizetype maximum = 5);

/// Returns a line for each omission, with its path and its reason.
[[nodiscard]] QStringList linesOf(const std::vector<Omission> &omissions);

struct StateLook
{
    QString mark;
    QString words;
    Tone tone = Tone::Plain;

    [[nodiscard]] QString text() const { return mark + ' ' + words; }
};

[[nodiscard]] StateLook lookOf(const SessionRow &row);

/// Returns any details of the session's state: the exit code, the limit that was hit, why it is stale.
[[nodiscard]] QString explainState(const SessionRow &row);

/// Returns why a running session needs attention, or an empty string if it does not.
[[nodiscard]] QString explainConcern(const SessionRow &row);

/// Returns the time until the host closes the session: "9 min", "a moment" once that is due, or an empty string if
/// never.
[[nodiscard]] QString timeLeftOf(const SessionRow &row);

[[nodiscard]] QString titleOf(Alert::Kind kind);

/// Returns the text of an action's button, such as "Wake" or "Hibernate".
[[nodiscard]] QString titleOf(Ability action, const SessionInfo &session);

/// Returns text with its first letter in upper case.
[[nodiscard]] QString capitalised(QString text);
/// These return unknownMark for what was not measured.
[[nodiscard]] QString sizeText(std::optional<std::uint64_t> bytes);
[[nodiscard]] QString cpuTimeText(std::optional<double> seconds);
/// Returns text such as "6 files +140 −12".
[[nodiscard]] QString changesText(const ChangeCount &changes);
/// Returns a command without the shell that most agents wrap it in, and with how long it has run or been over.
[[nodiscard]] QString commandText(const ActivityEvent &command);

[[nodiscard]] QIcon iconOf(const HostConfig &host);
[[nodiscard]] QIcon iconOf(Ability action);
/// Returns whether the action's button is set apart from the others.
[[nodiscard]] bool destroysSession(Ability action);

} // namespace sandpiper
