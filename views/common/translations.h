#pragma once

#include <QStringList>

namespace sandpiper {

/// Loads Qt's own texts and sandpiper_LANGUAGE.qm, from the first of the folders that has one for the user's language.
/// Texts with no translation stay English, with "%n file(s)" in the form that fits the number.
void installTranslations(const QStringList &folders);

} // namespace sandpiper
