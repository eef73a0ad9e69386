#include "views/files/conflict_dialog.h"

#include "core/base/path.h"
#include "views/code/diff_view.h"
#include "views/common/widgets/notices.h"
#include "views/common/words.h"

namespace sandpiper {

ConflictDialog::ConflictDialog(Workers &workers, const std::string &file, const std::optional<std::string> &theirs,
                               const std::string &mine, QWidget *parent)
    : QDialog(parent)
    , m_comparing(workers)
{
    const QString title =
        (theirs ? tr("%1 changed while you were editing") : tr("%1 was deleted while you were editing"))
            .arg(shown(path::name(file)));
    setObjectName("conflictDialog");
    setWindowTitle(tr("Not saved yet"));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(900, 560);

    auto *diff = new DiffView;
    diff->setSideBySide(theirs.has_value());
    auto *pane = new StatePane("conflictPane", diff);
    QPushButton *cancel = makeButton("cancel", tr("Keep editing"));
    QPushButton *copy = makeButton("saveCopy", tr("Save mine as a copy"));
    QPushButton *replace =
        makeButton("replace", theirs ? tr("Save mine, and keep theirs as a copy") : tr("Recreate the file"), "primary");
    const QString explanation =
        theirs ? tr("Nothing has been saved. On the left is the file as it is now, and on the right your version.")
               : tr("Nothing has been saved. This is your version.");
    setLayout(makeColumn({makeParagraph(title, "title"), makeParagraph(explanation), makeRule(), Grow{pane}, makeRule(),
                          makeRow({cancel, Stretch(), copy, replace})},
                         {pageMargin, pageMargin, pageMargin, pageMargin}, 12));
    copy->setVisible(theirs.has_value());
    cancel->setDefault(true);
    cancel->setFocus();

    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(copy, &QPushButton::clicked, this, &ConflictDialog::copyOfMineWanted);
    connect(replace, &QPushButton::clicked, this, &ConflictDialog::replacingWanted);
    for (const QPushButton *way : {copy, replace})
        connect(way, &QPushButton::clicked, this, &QDialog::accept);
    m_comparing.start(
        {}, [file, theirs, mine](const Call &) { return DiffDocument::between(theirs.value_or(""), mine, file); },
        [diff, pane](const Result<std::shared_ptr<const DiffDocument>> &document) {
            if (!document)
                pane->showError(document.error());
            else if (!*document)
                pane->showMessage(tr("The file is no longer text"));
            else
                diff->showDocument(*document);
        });
}

} // namespace sandpiper
