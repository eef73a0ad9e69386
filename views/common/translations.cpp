#include "views/common/translations.h"

#include <QCoreApplication>
#include <QLibraryInfo>
#include <QLocale>
#include <QTranslator>

#include <algorithm>

namespace sandpiper {
namespace {

/// Qt would need a whole catalogue for these.
class EnglishPlurals final : public QTranslator
{
public:
    using QTranslator::QTranslator;

    [[nodiscard]] bool isEmpty() const override { return false; }

    QString translate(const char *, const char *text, const char *, int count) const override
    {
        return count < 0 ? QString() : QString(text).replace("(s)", count == 1 ? "" : "s");
    }
};

void installCatalogue(const QString &name, const QStringList &folders)
{
    auto *catalogue = new QTranslator(QCoreApplication::instance());
    if (std::ranges::any_of(folders,
                            [&](const QString &folder) { return catalogue->load(QLocale(), name, "_", folder); }))
        QCoreApplication::installTranslator(catalogue);
}

} // namespace

void installTranslations(const QStringList &folders)
{
    // The last to be installed is asked first.
    QCoreApplication::installTranslator(new EnglishPlurals(QCoreApplication::instance()));
    installCatalogue("qtbase", {QLibraryInfo::path(QLibraryInfo::TranslationsPath)});
    installCatalogue("sandpiper", folders);
}

} // namespace sandpiper
