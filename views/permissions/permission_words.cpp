#include "views/permissions/permission_words.h"

#include "views/common/widgets/widgets.h"

#include <QComboBox>

namespace sandpiper {

QString titleOf(Permission permission)
{
    const std::array titles = {QObject::tr("Allow"), QObject::tr("Deny"), QObject::tr("Ask")};
    return titles.at(static_cast<size_t>(permission));
}

Tone toneOf(Permission permission)
{
    constexpr std::array tones = {Tone::Good, Tone::Bad, Tone::Warning};
    return tones.at(static_cast<size_t>(permission));
}

Cell cellOf(Permission permission, const QString &toolTip)
{
    return {titleOf(permission), toolTip, toneOf(permission)};
}

QComboBox *makePermissionChoice(const QString &name, const QString &description)
{
    QComboBox *choice = makeChoice(name, description);
    for (const Permission permission : {Permission::Allow, Permission::Deny, Permission::Ask})
        choice->addItem(titleOf(permission));
    return choice;
}

} // namespace sandpiper
