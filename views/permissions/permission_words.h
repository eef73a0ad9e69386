#pragma once

#include "core/permissions/ruleset.h"
#include "views/common/widgets/list_model.h"

class QComboBox;

namespace sandpiper {

/// Returns "Allow", "Deny" or "Ask".
[[nodiscard]] QString titleOf(Permission permission);
[[nodiscard]] Tone toneOf(Permission permission);
[[nodiscard]] Cell cellOf(Permission permission, const QString &toolTip = {});

/// Makes a combo box whose index is the Permission.
[[nodiscard]] QComboBox *makePermissionChoice(const QString &name, const QString &description);

} // namespace sandpiper
